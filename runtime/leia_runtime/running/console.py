"""The standard streams of a process that runs a script."""

from __future__ import annotations

import io
import sys
from contextlib import suppress
from typing import Any, NoReturn


class OutputFailed(BaseException):
    """Standard output takes no more. `pcall` cannot catch this, or a loop might print for ever."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


class _Output(io.FileIO):
    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            while (written := super().write(data)) is None:
                from select import select

                select([], [self], [])  # The parent process left a pipe non-blocking.
            return written
        except OSError as error:
            self.failure = error
            raise OutputFailed(error) from None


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


def flush_output() -> OSError | None:
    """Why not everything that was printed could be written, if so."""
    with suppress(OutputFailed, ValueError):
        if sys.stdout is not None:
            sys.stdout.flush()
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if not isinstance(raw, _Output) or raw.failure is None:
        return None
    failure, raw.failure = raw.failure, None
    _discard(raw.fileno())
    return failure


def end_process(status: int) -> NoReturn:
    """Exit, even though tasks may still be printing."""
    from threading import active_count

    if active_count() > 1 and sys.stderr is sys.__stderr__:
        # Python aborts if it stops a thread that holds a stream's lock. Nor may one be freed.
        _kept.extend([sys.stdout, sys.stderr])
        sys.stdout = sys.stderr = io.TextIOWrapper(_Nowhere(), "utf-8", "ignore")
        for stream in filter(None, _kept):
            with suppress(OutputFailed, OSError, ValueError):
                stream.flush()
    sys.exit(status)


_kept: list[Any] = []


class _Nowhere(io.BytesIO):
    def write(self, data: Any) -> int:
        return len(data)


def _discard(descriptor: int) -> None:
    """Let what is still buffered go nowhere, so that Python's last flush says nothing."""
    import os

    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
