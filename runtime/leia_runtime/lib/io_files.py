"""The files that `io` opens, and the standard streams."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable, Iterator
from typing import IO, TextIO

from ..values.arguments import bad_argument, need_integer, need_string
from ..values.errors import LeiaError
from ..values.iteration import Stepper
from ..values.kinds import is_number
from ..values.numbers import to_number
from ..values.results import Results, Value
from ..values.table import Table
from ..values.text import from_bytes, plain_text, to_bytes
from .host_access import reason_of

_WHENCE = {"set": os.SEEK_SET, "cur": os.SEEK_CUR, "end": os.SEEK_END}
_PIECE_BYTES = 1 << 20


class Stream:
    """What a file value reads or writes. Each operation fails unless a subclass supports it."""

    closed = False

    def __init__(self, name: str) -> None:
        self.name = name

    def reader(self) -> IO[bytes]:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))

    def write(self, text: str) -> None:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))

    def seek(self, offset: int, whence: int) -> int:
        raise OSError(errno.ESPIPE, os.strerror(errno.ESPIPE))

    def flush(self) -> None:
        """Only the standard streams buffer their output."""

    def close(self) -> None:
        """The standard streams stay open, since the whole process shares them."""


class StandardInput(Stream):
    def reader(self) -> IO[bytes]:
        return super().reader() if sys.stdin is None else sys.stdin.buffer


class StandardOutput(Stream):
    def __init__(self, name: str, current: Callable[[], TextIO]) -> None:
        super().__init__(name)
        self._current = current

    def write(self, text: str) -> None:
        self._current().write(text)

    def flush(self) -> None:
        self._current().flush()


class DiskStream(Stream):
    def __init__(self, name: str, file: IO[bytes]) -> None:
        super().__init__(name)
        self._file = file

    def reader(self) -> IO[bytes]:
        return self._file if self._file.readable() else super().reader()

    def write(self, text: str) -> None:
        if not self._file.writable():
            super().write(text)
        self._file.write(to_bytes(text))
        self._file.flush()

    def seek(self, offset: int, whence: int) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        self.closed = True
        self._file.close()


class File(Table):
    __slots__ = ("_stream",)
    _stream: Stream

    def __init__(self, stream: Stream) -> None:
        super().__init__(read=read, write=write, lines=lines, seek=seek, flush=flush, close=close)
        self._stream = stream


def is_closed(file: File) -> bool:
    return file._stream.closed


def _attempt(file: Value, method: str, action: Callable[[Stream], Results]) -> Results:
    if not isinstance(file, File):
        raise bad_argument(f"file:{method}", 1, "file expected: call the method with a colon")
    stream = file._stream
    if stream.closed:
        return None, "file is already closed" if method == "close" else "file is closed"
    try:
        outcome = action(stream)
    except (OSError, ValueError) as error:
        return None, f"{method} {stream.name}: {reason_of(error)}"
    return True if outcome is None else outcome


def _read_bytes(source: IO[bytes], count: int) -> str | None:
    """In pieces, so that a huge count reserves no memory."""
    data = bytearray()
    while len(data) < count and (piece := source.read(min(count - len(data), _PIECE_BYTES))):
        data += piece
    return from_bytes(bytes(data)) if data or count == 0 else None


def _read_one(source: IO[bytes], wanted: Value, position: int) -> Value:
    if is_number(wanted) and wanted >= 0:
        return _read_bytes(source, need_integer(wanted, "read", position))
    form = wanted.removeprefix("*")[:1] if type(wanted) is str else None
    if form == "a":
        return from_bytes(source.read())
    if form not in ("l", "L", "n"):
        raise bad_argument("read", position, "invalid format")
    line = from_bytes(source.readline())
    if form == "n":
        return to_number(line)
    if form == "L" or not line.endswith("\n"):
        return line or None
    return line[:-1].removesuffix("\r")


def read(file: Value = None, *formats: Value) -> Results:
    def read_each(stream: Stream) -> Results:
        wanted = enumerate(formats or ["l"], 1)
        return tuple(_read_one(stream.reader(), form, position) for position, form in wanted)

    return _attempt(file, "read", read_each)


def write(file: Value = None, *values: Value) -> Results:
    def write_all(stream: Stream) -> Value:
        stream.write("".join(map(plain_text, values)))
        return file

    return _attempt(file, "write", write_all)


def each_line(file: Value, then_close: bool = False) -> Iterator[tuple[Value, ...]]:
    """A loop cannot receive a returned error, so a failed read raises."""
    while (outcome := read(file))[0] is not None:
        yield outcome
    if len(outcome) > 1:
        raise LeiaError(outcome[1])
    if then_close:
        close(file)


def lines(file: Value = None, *_: Value) -> Results:
    return _attempt(file, "lines", lambda _stream: Stepper(each_line(file)))


def seek(file: Value = None, whence: Value = None, offset: Value = None, *_: Value) -> Results:
    start = "cur" if whence is None else need_string(whence, "file:seek", 1)
    distance = 0 if offset is None else need_integer(offset, "file:seek", 2)
    if start not in _WHENCE:
        return None, f"invalid whence: {start}"
    return _attempt(file, "seek", lambda stream: stream.seek(distance, _WHENCE[start]))


def flush(file: Value = None, *_: Value) -> Results:
    return _attempt(file, "flush", lambda stream: stream.flush())


def close(file: Value = None, *_: Value) -> Results:
    return _attempt(file, "close", lambda stream: stream.close())
