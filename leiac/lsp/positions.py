"""Offsets in a source, to and from the editor's lines and columns."""

from lsprotocol.types import Position, Range

from ..source import SourceFile

# The protocol's encodings, with Python's name for each and the bytes in one of its units.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """`has_bom` says that the editor's text starts with a byte order mark, which it counts."""

    def __init__(self, source: SourceFile, encoding: str, has_bom: bool) -> None:
        self._source = source
        self._codec, self._unit = _CODECS[encoding]
        self._bom = self.width("\ufeff") if has_bom else 0

    def width(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def position(self, offset: int) -> Position:
        line = self._source.line_of(offset)
        before = self._source.text[self._source.start_of(line) : offset]
        return Position(line - 1, self.width(before) + (self._bom if line == 1 else 0))

    def range(self, start: int, end: int) -> Range:
        return Range(self.position(start), self.position(end))

    def offset(self, position: Position) -> int:
        """A position past the end of its line or of the text stands for that end."""
        if position.line >= len(self._source.lines):
            return len(self._source.text)
        offset = self._source.start_of(position.line + 1)
        units = position.character - (self._bom if position.line == 0 else 0)
        for character in self._source.lines[position.line]:
            units -= self.width(character)
            if units < 0:
                break
            offset += 1
        return offset
