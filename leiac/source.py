"""The text of one source file, and positions in it."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

MAX_SOURCE_CHARACTERS = 2_000_000


class SourceFile:
    """`path` is the name shown to people. `text` has no byte order mark, and LF line ends."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @property
    def is_lmai(self) -> bool:
        return self.path.lower().endswith(".lmai")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def shown_lines(self) -> list[str]:
        """The lines as an error may show them, with stars for whatever may be a key."""
        from .keys import Mask

        return Mask(self.text).text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines[:-1]), initial=0))

    def line_of(self, offset: int) -> int:
        """The line that holds an offset, counted from 1."""
        return bisect_right(self._line_starts, offset)

    def start_of(self, line: int) -> int:
        return self._line_starts[line - 1]

    def column_of(self, offset: int) -> int:
        """The column of an offset in characters, counted from 1."""
        return offset - self._line_starts[self.line_of(offset) - 1] + 1
