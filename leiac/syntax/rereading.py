"""Reading a text that is much like one read before, as an editor's is after a keystroke."""

import re
from typing import NamedTuple

from . import tree
from .problem import Problem
from .statements import Builder

# A word at the margin starts a new statement, whatever comes after it, unless it is one of these.
_FRESH_START = re.compile(r"(?<=\n)(?:(?!(?:else|elseif|as)\b)[A-Za-z_]|\Z)")
# Where these end depends on more than the next word.
_OPEN_ENDED = (tree.Return, tree.Label)
_FIRST_LINE = re.compile(".{0,200}")
_MOST_CHARACTERS = 1_000_000
_MOST_ALIKE = 8


class _Kept(NamedTuple):
    """A statement's text up to the next one, and its tree as if that text stood at offset 0."""

    text: str
    statements: list[tree.Statement]


class StatementCache:
    """The trees of top-level statements, by their text. They lack the comments between them."""

    def __init__(self) -> None:
        self._kept: dict[str, list[_Kept]] = {}
        self._size = 0

    def read(
        self, text: str, start: int, problems: list[Problem]
    ) -> tuple[list[tree.Statement], int]:
        """A new tree of the statement at `start`, and where the next starts. Raises Problem.

        The faults that parsing can go on from are added to `problems`.
        """
        key = line[0] if (line := _FIRST_LINE.match(text, start)) else ""
        for kept in self._kept.get(key, ()):
            end = start + len(kept.text)
            if text.startswith(kept.text, start) and _FRESH_START.match(text, end):
                return [tree.moved(each, start) for each in kept.statements], end
        builder = Builder(text)
        try:
            node = builder.read("statement", start)
            statements, _ = builder.sequence([node], start, start)
        finally:
            problems += builder.problems
        is_closed = _FRESH_START.match(text, node.end) and type(statements[0]) not in _OPEN_ENDED
        if is_closed and not builder.problems:
            copies = [tree.moved(each, -start) for each in statements]
            self._keep(key, _Kept(text[start : node.end], copies))
        return statements, node.end

    def _keep(self, key: str, kept: _Kept) -> None:
        if self._size > _MOST_CHARACTERS:
            self._kept, self._size = {}, 0
        self._kept[key] = [kept, *self._kept.get(key, [])[:_MOST_ALIKE]]
        self._size += len(kept.text)
