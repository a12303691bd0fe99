"""Standard error during a run: what the cases print and, on a terminal, how far they are."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import TextIO, cast

from leia_runtime.program.run import Settings, Using

_BAR_WIDTH = 20
_ERASE = "\r\x1b[K"


class Progress(io.TextIOBase):
    """Text that is written here appears above the bar."""

    def __init__(self) -> None:
        self._stream = sys.stderr
        self._is_live = self._stream.isatty()
        self._lock = Lock()
        self._total = self._done = self._failed = 0
        self._has_bar = self._is_mid_line = False

    @contextmanager
    def showing(self, total: int) -> Iterator[None]:
        self._total = total
        self.write("")
        try:
            with Using(Settings(output=cast(TextIO, self))):
                yield
        finally:
            self._total = 0
            self.write("\n" * self._is_mid_line)

    def advance(self, failed: bool) -> None:
        self._done += 1
        self._failed += failed
        if self._is_live:
            self.write("")

    def write(self, text: str) -> int:
        with self._lock:
            if text:
                self._is_mid_line = not text.endswith("\n")
            erase = _ERASE * self._has_bar
            self._has_bar = self._is_live and self._total > 0 and not self._is_mid_line
            self._stream.write(erase + text + (self._bar() if self._has_bar else ""))
            self._stream.flush()
        return len(text)

    def _bar(self) -> str:
        filled = "#" * (_BAR_WIDTH * self._done // self._total)
        return f"[{filled:-<{_BAR_WIDTH}}] {self._done}/{self._total} cases, {self._failed} failed"
