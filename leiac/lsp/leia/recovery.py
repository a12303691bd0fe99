"""A tree for a file that is half typed. Repairs move nothing, so the offsets are the file's own."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from ...syntax import tree
from ...syntax.mistakes import next_statement
from ...syntax.parser import statement_start
from ...syntax.problem import Problem
from ...syntax.tokens import COMMENT, QUOTED, RAW
from ...syntax.typed_agents import scope_parameters
from ..workspace import STATEMENTS

# The name that stands for the word at the cursor.
MARK = "__cursor__"
# What lets it be an expression, a key, a statement, or the end of an open `${`.
_AFTER_MARK = ("", ": 0", "()", "}")
_MOST_REPAIRS = 20
_MOST_FAILURES = 500

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LEXEME = re.compile(rf"""{COMMENT}|{QUOTED}|{RAW}|(?P<open>`(?s:.*)|["'].*)|[()\[\]{{}}]""")
_OPEN_HOLE = re.compile(r"\$\{[^{}]*\Z")
_DECLARING = re.compile(r"[ \t]*\w+(?:, *\w+)* *:=(?=.)")


class Recovered(NamedTuple):
    block: tree.Block
    # Where each top-level statement starts, whether or not it could be read.
    starts: list[int]
    is_whole: bool


def recover(text: str) -> Recovered:
    statements: list[tree.Statement] = []
    starts: list[int] = []
    position = failures = 0
    while (start := statement_start(text, position)) < len(text) and failures < _MOST_FAILURES:
        starts.append(start)
        try:
            read, position, is_clean = _statement(text, start)
            failures += not is_clean
        except Problem:
            failures += 1
            position = next_statement(text, start, start)
            read = _repaired(text[:position], start) if failures <= _MOST_REPAIRS else []
        statements += read
    block = tree.Block(statements, end=len(text))
    scope_parameters(block, text)
    return Recovered(block, starts, not failures)


def marked(text: str, starts: list[int], start: int, end: int) -> str | None:
    """The text with MARK for a word, and with what its statement then lacks. None in a comment."""
    first = starts[place - 1] if (place := bisect_right(starts, start)) else start
    head, line_end = text[:start] + MARK, _line_end(text, end)
    line_start = max(first, text.rfind("\n", 0, start) + 1)
    on_line, in_all = closers(head, line_start), closers(head, first)
    rest = "\n" + text[next_statement(text, first, start) :]
    tails = [
        text[end:],
        *(each + text[line_end:] for each in _with_bodies(on_line)),
        *(each + rest for each in _with_bodies(in_all)),
    ]
    candidates = (head + after + tail for tail in tails for after in _AFTER_MARK)
    return next((each for each in candidates if _reads_mark(each, first, start)), None)


def is_mark(node: tree.Node) -> bool:
    match node:
        case tree.Name(word) | tree.MethodCall(_, word) | tree.Constant(str(word)):
            return MARK in word
    return False


def closers(text: str, start: int) -> str:
    """What closes the string and the brackets that are open from `start` to the end."""
    wanted: list[str] = []
    for found in _LEXEME.finditer(text, start):
        piece = found[0]
        if piece in _CLOSERS:
            wanted.append(_CLOSERS[piece])
        elif wanted[-1:] == [piece]:
            wanted.pop()
        elif found["open"] and found.end() == len(text):
            hole = _OPEN_HOLE.search(piece)
            wanted.append((closers(hole[0], 0) if hole else "") + piece[0])
    return "".join(reversed(wanted))


def _with_bodies(closing: str) -> list[str]:
    """The closers, and the same with the body that the head of an `if`, `for` or `func` needs."""
    inner, brace, outer = closing.partition("}")
    return [closing, f"{inner} {{}}{brace}{outer}"]


def _reads_mark(text: str, position: int, mark: int) -> bool:
    try:
        while (start := statement_start(text, position)) <= mark:
            read, position, _ = _statement(text, start)
            if position > mark:
                return any(is_mark(node) for each in read for node in tree.walk(each))
    except Problem:
        pass
    return False


def _line_end(text: str, place: int) -> int:
    end = text.find("\n", place)
    return len(text) if end < 0 else end


def _statement(text: str, start: int) -> tuple[list[tree.Statement], int, bool]:
    """What one top-level statement gives, where it ends, and whether it has no fault at all."""
    problems: list[Problem] = []
    return *STATEMENTS.read(text, start, problems), not problems


def _repaired(text: str, start: int) -> list[tree.Statement]:
    """The statement that ends the text: closed, or less a faulty line, or cut short before one."""
    text = text.rstrip()
    try:
        return _statement(text, start)[0]
    except Problem as problem:
        candidates = _repairs(text, start, min(problem.start, len(text)))
    for candidate in candidates:
        for closing in _with_bodies(closers(candidate, start)):
            try:
                return _statement(candidate + closing, start)[0]
            except Problem:
                continue
    return []


def _repairs(text: str, start: int, fault: int) -> Iterator[str]:
    yield text
    line = max(start, text.rfind("\n", 0, fault) + 1)
    # A line that stops short is noticed only on the next, and an open bracket on none.
    before = max(start, text.rfind("\n", 0, len(text[:line].rstrip())) + 1)
    last = max(start, text.rfind("\n") + 1)
    for first in dict.fromkeys([line, before, last]):
        end = _line_end(text, first)
        kept = found[0] + "0" if (found := _DECLARING.match(text, first, end)) else ""
        yield text[:first] + kept.ljust(end - first) + text[end:]
    yield text[:line]
    yield text[:before]
    if found := _DECLARING.match(text + " ", start):
        yield text[: found.end()] + "0"
