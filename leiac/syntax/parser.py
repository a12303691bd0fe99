"""Leia source to its syntax tree."""

import re
from collections.abc import Iterator

from ..diagnostics import CompileError, Diagnostic
from ..limits import MAX_DIAGNOSTICS, compiling
from ..source import SourceFile
from . import tree
from .habits import as_habit
from .mistakes import next_statement
from .problem import Problem
from .rereading import StatementCache
from .statements import Builder
from .tokens import Parsed, skip_gap
from .typed_agents import scope_parameters

# Surrogates that stand for no byte, which only text from JSON or from Python can hold.
_NOT_TEXT = re.compile("[\ud800-\udc7f\udd00-\udfff]")


class _FileReader:
    """Matches one top-level statement at a time, which keeps the parse tree small."""

    def __init__(self, text: str, position: int) -> None:
        self.builder = Builder(text)
        self.position = position

    def block(self, cache: StatementCache | None) -> tree.Block:
        """All from the position on. If it raises Problem, the position is that statement's."""
        text = self.builder.text
        if cache is None:
            statements, below = self.builder.sequence(self._matches(), self.position, len(text))
            return tree.Block(statements, below, end=len(text))
        block = tree.Block([], end=len(text))
        while self._advance():
            read, self.position = cache.read(text, self.position, self.builder.problems)
            block.statements += read
        return block

    def _matches(self) -> Iterator[Parsed]:
        while self._advance():
            node = self.builder.read("statement", self.position)
            yield node
            self.position = node.end

    def _advance(self) -> bool:
        self.position = statement_start(self.builder.text, self.position)
        return self.position < len(self.builder.text)


def statement_start(text: str, position: int) -> int:
    """The place of the next token that is no semicolon."""
    while text.startswith(";", position := skip_gap(text, position)):
        position += 1
    return position


def _parse_text(text: str, cache: StatementCache | None) -> tuple[tree.Block, list[Problem]]:
    problems: list[Problem] = []
    position = 0
    while len(problems) < MAX_DIAGNOSTICS:
        reader = _FileReader(text, position)
        try:
            block = reader.block(cache)
        except Problem as problem:
            problems += reader.builder.problems
            # After an error, a closing bracket may belong to the part that was skipped.
            if not (position and problem.code == "stray-bracket"):
                problems.append(as_habit(text, problem))
            position = next_statement(text, reader.position, problem.start)
        else:
            return block, problems + reader.builder.problems
    return tree.Block([]), problems


def parse(source: SourceFile, cache: StatementCache | None = None) -> tree.Block:
    """The tree of a whole file. Raises CompileError with its first syntax errors.

    With a `cache` it is quicker after an edit, and lacks the comments of the top level.
    """
    with compiling(source):
        if broken := _NOT_TEXT.search(source.text):
            message = f"U+{ord(broken[0]):04X} is half of a surrogate pair, not a character"
            raise CompileError([Diagnostic("bad-character", message, source, *broken.span())])
        block, problems = _parse_text(source.text, cache)
        scope_parameters(block, source.text)
    if problems:
        raise CompileError(each.diagnostic(source) for each in problems[:MAX_DIAGNOSTICS])
    return block
