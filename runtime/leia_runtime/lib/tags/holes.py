"""Filling `${}` so that a value cannot change the structure of rows, pairs or a pattern."""

import re
from collections.abc import Callable

from ...values.errors import LeiaError
from ...values.results import Results, Value
from ...values.table import Table, entries_of
from ...values.text import as_text, mend

_MARK = "\uffff"  # Unicode sets it aside for a program's own use.
_HOLE = f"{_MARK}([0-9]+){_MARK}"
_HOLE_OR_ESCAPE = rf"(\\?){_HOLE}|\\."
_PATTERN_PART = (
    r"(?s)(?P<quoted>\\Q.*?(?:\\E|\Z))|(?P<set>\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\])"
    rf"|(?P<repeated>{_HOLE}(?=[*+?{{]))|{_HOLE_OR_ESCAPE}"
)


def _marked(texts: list[str]) -> str:
    """The text with a numbered mark at each hole."""
    if any(_MARK in text for text in texts):
        raise LeiaError("a tagged string with holes cannot hold the character U+FFFF")
    return texts[0] + "".join(f"{_MARK}{at}{_MARK}{text}" for at, text in enumerate(texts[1:]))


def stands_alone(texts: list[str]) -> bool:
    """Whether the body is one hole and nothing else."""
    return len(texts) == 2 and not "".join(texts).strip()


def parse_then_fill(
    parse: Callable[[str], Results], texts: list[str], values: list[Value]
) -> Results:
    """Parse the text with a placeholder at each hole, then put the values into the result."""
    words = [as_text(value) for value in values]

    def filled(parsed: Value) -> Value:
        if type(parsed) is str:
            return mend(re.sub(_HOLE, lambda hole: words[int(hole[1])], parsed))
        if type(parsed) is tuple:
            return tuple(map(filled, parsed))
        if not isinstance(parsed, Table):
            return parsed
        made = type(parsed)()
        for key, item in entries_of(parsed):
            made[filled(key)] = filled(item)
        return made

    return filled(parse(_marked(texts)))


def fill_pattern(texts: list[str], values: list[Value]) -> str:
    """In a regular expression a value matches itself. In a set, it adds its characters."""
    words = [re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", as_text(value)) for value in values]

    def literal(part: re.Match[str], if_empty: str) -> str:
        backslash, hole = part.groups()[-2:]
        return part[0] if hole is None else backslash * 2 + (words[int(hole)] or if_empty)

    def fill(part: re.Match[str]) -> str:
        if part["quoted"]:
            return re.sub(_HOLE, lambda hole: rf"\E{words[int(hole[1])]}\Q", part[0])
        if part["set"]:  # An empty value must not bring its neighbours together, as in `[]`.
            return re.sub(_HOLE_OR_ESCAPE, lambda member: literal(member, r"\P{Any}"), part[0])
        if part["repeated"]:
            return f"(?:{words[int(part[0].strip(_MARK))]})"
        return literal(part, "")

    return re.sub(_PATTERN_PART, fill, _marked(texts))


def fill_glob(texts: list[str], values: list[Value]) -> str:
    """A value is part of a path, with no wildcards, unless it is the whole pattern."""
    words = [as_text(value) for value in values]
    if stands_alone(texts):
        return words[0]
    if any("\n" in word for word in words):
        raise LeiaError("glob dialect: a value cannot hold a line break")
    escaped = [re.sub(r"[*?\[\]\\]|(?<!\S)!", r"\\\g<0>", word) for word in words]
    return "".join(text + word for text, word in zip(texts, [*escaped, ""], strict=True))
