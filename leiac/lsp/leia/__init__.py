"""The editor's features for Leia."""

import re

from ...syntax import tree
from ...syntax.tokens import RESERVED, WORD
from ..answers import Choices, Heading, Hover, Occurrence, Signature, Symbol
from ..workspace import Workspace
from . import completion, hover, occurrences, outline, renaming
from .program import Program


class Leia:
    def __init__(self, workspace: Workspace) -> None:
        self._program = Program(workspace)
        self._file = self._program.file
        self._occurrences: dict[str, list[Occurrence]] = {}

    def completions(self, path: str, offset: int) -> Choices | None:
        return completion.completions(self._program, self._file(path), offset)

    def hover(self, path: str, offset: int) -> Hover | None:
        return hover.hover(self._program, self._file(path), offset)

    def signature(self, path: str, offset: int) -> Signature | None:
        return hover.signature(self._program, self._file(path), offset)

    def outline(self, path: str) -> list[Heading]:
        return [*outline.outline(self._file(path))]

    def occurrences(self, path: str) -> list[Occurrence]:
        if path not in self._occurrences:
            self._occurrences[path] = occurrences.occurrences(self._program, self._file(path))
        return self._occurrences[path]

    def reach(self, symbol: Symbol) -> list[str]:
        if not symbol.path:
            return []
        names = self._file(symbol.path).subject.all(tree.Name)
        if symbol.name and any(each.start == symbol.start for each in names):
            return [symbol.path]
        return [each.path for each in self._program.related(self._file(symbol.path))]

    def check_renamable(self, symbol: Symbol) -> None:
        renaming.check_renamable(self._program, symbol)

    def is_name(self, text: str) -> bool:
        """A call that is spelled `spread(...)` expands, whatever that name is bound to."""
        return bool(re.fullmatch(WORD, text, re.ASCII)) and text not in {*RESERVED, "_", "spread"}

    def respelt(self, path: str, occurrence: Occurrence, new: str) -> str:
        """A key may be in quotes, and an import may take its name from its path."""
        file = self._file(path)
        written = file.source.text[occurrence.start : occurrence.end]
        if written[0] not in "\"'`":
            return new
        if any(each.name.start == occurrence.start for each in file.subject.all(tree.Import)):
            return f"{new} {written}"
        return written[0] + new + written[0]
