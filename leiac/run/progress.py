"""Standard error during a long job. On a terminal, its last line says how far the job is."""

import io
import shutil
import sys
from contextlib import suppress
from threading import Lock

_BAR_WIDTH = 20
_ERASE = "\r\x1b[K"


class ProgressLine(io.TextIOBase):
    """Text that is written here, from any thread, appears above the bar."""

    def __init__(self) -> None:
        self._stream = sys.stderr
        self.is_live = self._stream.isatty()
        self._lock = Lock()
        self._bar = ""
        self._is_drawn = self._is_mid_line = False

    def show(self, done: int, total: int, status: str) -> None:
        if self.is_live and total:
            line = f"[{'#' * (_BAR_WIDTH * done // total):-<{_BAR_WIDTH}}] {status}"
            self._bar = line[1 - shutil.get_terminal_size().columns :]
            self.write("")

    def hide(self) -> None:
        self._bar = ""
        self.write("\n" * self._is_mid_line)

    def write(self, text: str) -> int:
        with self._lock, suppress(OSError):  # A job outlives whoever was watching it.
            if text:
                self._is_mid_line = not text.endswith("\n")
            erase, bar = _ERASE * self._is_drawn, "" if self._is_mid_line else self._bar
            self._is_drawn = bool(bar)
            self._stream.write(erase + text + bar)
            self._stream.flush()
        return len(text)
