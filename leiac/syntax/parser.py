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

    def __iter__(self) -> Iterator[Parsed]:
        text = self.builder.text
        while (start := skip_gap(text, self.position)) < len(text):
            if text[start] == ";":
                self.position = start + 1
                continue
            self.position = start
            node = self.builder.read("statement", start)
            yield node
            self.position = node.end


def _parse_text(text: str) -> tuple[tree.Block, list[Problem]]:
    problems: list[Problem] = []
    position = 0
    while len(problems) < MAX_DIAGNOSTICS:
        reader = _FileReader(text, position)
        try:
            statements, below = reader.builder.sequence(reader, position, len(text))
        except Problem as problem:
            problems += reader.builder.problems
            # After an error, a closing bracket may belong to the part that was skipped.
            if not (position and problem.code == "stray-bracket"):
                problems.append(as_habit(text, problem))
            position = next_statement(text, reader.position, problem.start)
        else:
            return tree.Block(statements, below, end=len(text)), problems + reader.builder.problems
    return tree.Block([]), problems


def parse(source: SourceFile) -> tree.Block:
    """The tree of a whole file. Raises CompileError with its first syntax errors."""
    with compiling(source):
        if broken := _NOT_TEXT.search(source.text):
            message = f"U+{ord(broken[0]):04X} is half of a surrogate pair, not a character"
            raise CompileError([Diagnostic("bad-character", message, source, *broken.span())])
        block, problems = _parse_text(source.text)
        scope_parameters(block, source.text)
    if problems:
        raise CompileError(each.diagnostic(source) for each in problems[:MAX_DIAGNOSTICS])
    return block
