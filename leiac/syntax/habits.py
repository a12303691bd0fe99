"""Syntax errors that are good Go, told apart by the text around them."""

import re

from .problem import Problem
from .tokens import COMMENT, QUOTED, RAW

# How far from an error a habit may start or end.
_REACH = 400
_NOT_CODE = re.compile(f"{COMMENT}|{QUOTED}|{RAW}")
_TYPE = r"(?:\*|\[\d*\]|map\[\w+\]|chan )*[A-Za-z_][\w.]*"
_LITERALS = "a list is `[1, 2]`, and a map or a struct is `{a: 1}`"
_RECORDS = (
    'a record is a table such as `{name: "Ada"}`, and a model\'s answer has a type from '
    '`Person := shape {name: "string"}`'
)

# A pattern whose match holds the error, what Leia lacks, and what to write. The first match counts.
_HABITS = [
    (r"^\s*package \w+", "`package` clause", "remove it: a file runs from its first line"),
    (r"^\s*type \w+ .*|\bstruct *\{.*", "type declarations", _RECORDS),
    (r"(?:^|;)\s*switch *\{.*", "`switch`", "write `if ... { } else if ... { }`"),
    (
        r"\bif [\w, ]+:?=(?!=).*;",
        "statement before an `if`'s condition",
        "declare the variable on the line before, as in `x, ok := f()` and then `if ok {`",
    ),
    (
        rf"\bfunc *\(\w+ {_TYPE}\) *(?!func\b)\w+\(",
        "methods on types",
        "write `T.name = func(self) { ... }`, and call it as `value:name()`",
    ),
    (r"\bfunc \w+\[", "type parameters", "leave them out: a function takes any value"),
    (
        r"\bfunc\b *\w*\((?:\w+, *)*\w+ *\.\.\. *\w",
        "types on parameters",
        "write `func(rest...)`, which makes `rest` a list",
    ),
    (
        rf"\bfunc\b *\w*\((?:\w+, *)*\w+(?: +|: *){_TYPE}",
        "types on parameters",
        "write the names alone, with commas between them, as in `func add(a, b) {`",
    ),
    (
        rf"\bfunc\b *\w*\([\w, .]*\) *(?:{_TYPE}|\([^()]*\)) *\{{",
        "types on results",
        "leave them out: a function returns any number of values",
    ),
    (r"\bmake\(chan +\w", "types on channels", "write `make(chan)`, or `make(chan, capacity)`"),
    (rf"\bmake\((?=\[|map\[){_TYPE}", "`make` for lists and maps", "write `[]` or `{}`"),
    (rf"(?<![\w\])])(?=\[\d*\]|map\[){_TYPE} *\{{.*", "typed literals", _LITERALS),
    (r"^\s*const *\(", "group of constants", "write `const A, B = 1, 2`, or a line for each"),
    (rf"^\s*const \w+ {_TYPE} *=", "types on constants", "write `const name = value`"),
    (r"\bfor range\b", "`range` without a variable", "write `for i := 1; i <= n; i++`"),
    (
        r"\b(?:break|continue) +\w+",
        "label on `break` or `continue`",
        "write `goto name`, with `name: ;` where it should arrive",
    ),
    (r"\.\([\w.*\[\]]+\)", "type assertions", 'test `type(value) == "string"`'),
    (r"(?:[=(,]|\breturn) *[&*]\w", "pointers", "leave it out: a table is always shared"),
    (r"(?<=[\w\])])\[[^\[\]:]*:[^\[\]:]*\]", "slices", "write `table.slice` or `string.sub`"),
    (r"\bsync\.[A-Z]\w+\{\}", "struct literals", "write `sync.waitgroup()` or `sync.mutex()`"),
    (r"(?:(?<![=!<>])=|[(,]|\breturn) *(?:\w+\.)?[A-Z]\w*\{.*", "struct literals", _RECORDS),
]


def as_habit(text: str, problem: Problem) -> Problem:
    """The same error in terms of the Go that causes it, if any does."""
    if problem.code not in ("unexpected-token", "unused-value"):
        return problem
    start = max(0, problem.start - _REACH)
    if start:  # Not in the middle of a string.
        start = text.find("\n", start, problem.start) + 1 or start
    code = _NOT_CODE.sub(lambda found: '"' * len(found[0]), text[start : problem.start + _REACH])
    # The items of a literal and the cases of a `switch` fail below the line that opens them.
    opened: list[int] = []
    for brace in re.finditer("[{}]", code[: problem.start - start]):
        opened = [*opened, brace.start()] if brace[0] == "{" else opened[:-1]
    for place in (problem.start - start, *opened[-1:]):
        if habit := _habit_at(code, place):
            lacking, hint = habit
            return Problem("not-leia", f"Leia has no {lacking}", problem.start, problem.end, hint)
    return problem


def _habit_at(code: str, place: int) -> tuple[str, str] | None:
    start = code.rfind("\n", 0, place) + 1
    line = code[start:].partition("\n")[0]
    for pattern, lacking, hint in _HABITS:
        if any(each.start() <= place - start < each.end() for each in re.finditer(pattern, line)):
            return lacking, hint
    return None
