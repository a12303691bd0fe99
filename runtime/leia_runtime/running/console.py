"""The standard streams of a process that runs a script."""

import io
import os
import sys
from contextlib import suppress
from threading import active_count
from typing import Any, NoReturn

from ..program.run import Stop

_kept: list[Any] = []


class _Output(io.FileIO):
    failure: Stop | None = None

    def write(self, data: Any) -> int:
        try:
            while (written := super().write(data)) is None:
                from select import select

                select([], [self], [])  # The parent process left a pipe non-blocking.
            return written
        except OSError as error:
            # With a closed pipe the reader has all that it wants, as under `| head`.
            kind, status = ("pipe", 141) if isinstance(error, BrokenPipeError) else ("output", 1)
            message = f"cannot write the output: {error.strerror}"
            self.failure = self.failure or Stop(kind, message, status)
            raise self.failure from None


def prepare_streams() -> None:
    """Write UTF-8 whatever the locale, and a string's invalid bytes as they are."""
    original = sys.__stdout__
    if original is not None and sys.stdout is original:
        original.flush()
        sys.stdout = io.TextIOWrapper(
            io.BufferedWriter(_Output(original.fileno(), "w", closefd=False)),
            encoding="utf-8",
            errors="surrogateescape",
            newline="\n",
            line_buffering=original.line_buffering or original.write_through,
        )
    if isinstance(sys.stderr, io.TextIOWrapper) and sys.stderr is sys.__stderr__:
        sys.stderr.reconfigure(encoding="utf-8", errors="surrogateescape")


def flush_output() -> Stop | None:
    """Why not everything that was printed could be written, if so."""
    with suppress(Stop, ValueError):
        if sys.stdout is not None:
            sys.stdout.flush()
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if not isinstance(raw, _Output) or raw.failure is None:
        return None
    failure, raw.failure = raw.failure, None
    with open(os.devnull, "wb") as nowhere:  # So that Python's last flush says nothing.
        os.dup2(nowhere.fileno(), raw.fileno())
    return failure


def end_process(status: int) -> NoReturn:
    """Exit, even though tasks may still be printing."""
    if active_count() > 1 and sys.stderr is sys.__stderr__:
        # Python aborts if it stops a thread that holds a stream's lock. Nor may one be freed.
        _kept.extend([sys.stdout, sys.stderr])
        sys.stdout = sys.stderr = io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "ignore")
        for stream in filter(None, _kept):
            with suppress(Stop, OSError, ValueError):
                stream.flush()
    sys.exit(status)
