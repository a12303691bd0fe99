"""Strings that are used as in other languages: joined with `+`, or filled in backticks."""

import re
from collections.abc import Iterator

from leia_runtime.tooling import to_number

from ..diagnostics import Diagnostic, Fix
from ..syntax import tree
from .subject import Subject

_HOLE = re.compile(r"\$\{([A-Za-z_]\w*)[^{}\n]*\}")
# Functions that give `${name}` a meaning of their own.
_EXPANDERS = ("process.shell", "os.expand", "regexp.replaceAll")


def check(subject: Subject) -> Iterator[Diagnostic]:
    yield from _added(subject)
    yield from _unfilled(subject)


def _added(subject: Subject) -> Iterator[Diagnostic]:
    reported: set[tree.Expression] = set()
    for sum_ in sorted(subject.all(tree.Binary), key=lambda each: each.end):
        if sum_.operator != "+":
            continue
        if sum_.left in reported:
            reported.add(sum_)
        elif text := next(filter(_is_words, (sum_.left, sum_.right)), None):
            reported.add(sum_)
            message = "`+` adds numbers, and this text is no number"
            fault = subject.warning("added-text", message, text, "join strings with `..`")
            start, end = sum_.left.end, sum_.right.start
            is_plain = subject.source.text[start:end].strip() == "+"
            yield fault._replace(fix=Fix(start, end, " .. ")) if is_plain else fault


def _is_words(node: tree.Expression) -> bool:
    return type(node) is tree.Constant and type(node.value) is str and to_number(node.value) is None


def _unfilled(subject: Subject) -> Iterator[Diagnostic]:
    source = subject.source.text
    declared = {name.name for name in subject.scopes.variables}
    calls = subject.calls(*_EXPANDERS)
    expanded = {subject.value(each) for _, call in calls for each in call.arguments}
    for text in subject.all(tree.Constant):
        if not source.startswith("`", text.start) or text in expanded:
            continue
        holes = _HOLE.finditer(source, text.start, text.end)
        if hole := next((each for each in holes if each[1] in declared), None):
            message = f"`{hole[1]}` is not filled in: backticks with no tag keep `${{}}` as text"
            hint = "use double quotes, or for several lines the tag `prompt`, as in prompt`...`"
            place = tree.Node(start=hole.start(), end=hole.end())
            yield subject.warning("taken-as-text", message, place, hint)
