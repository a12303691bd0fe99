"""The output file, which is also the job's record of progress, and the `.job` file beside it.

The output has one JSON object a line, appended as each row finishes. The `.job` file says which
program and inputs those came from: its first line is `{"version": 1, "program": …, "inputs": …}`,
and each later one is `{"discarded_tokens": n}`, for rows that were dropped to be run again.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from time import monotonic
from typing import Any, BinaryIO

from leia_runtime.tooling import well_formed, write_atomically

from . import BatchError

VERSION = 1
_SYNC_SECONDS = 1.0
_RESTART = "Choose another file with -o, or pass --restart to discard it."

Record = dict[str, Any]


def _line(record: Record) -> bytes:
    text = well_formed(json.dumps(record, ensure_ascii=False, allow_nan=False))
    # Some readers take these for line ends.
    for character in "\x85\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return f"{text}\n".encode()


class Results:
    """Open inside `with`. `done`, `failed`, `tokens` and `dearest` count earlier runs too."""

    def __init__(self, path: str, rows: int, *, program: str, inputs: str, restart: bool) -> None:
        self.path, self.rows = path, rows
        self._identity = {"version": VERSION, "program": program, "inputs": inputs}
        self._restart = restart
        self._discarded_tokens = 0
        self._synced = monotonic()

    def __enter__(self) -> "Results":
        if os.path.exists(self.path) and not os.path.isfile(self.path):
            raise BatchError(f"{self.path} must be an ordinary file, so that the job can resume")
        is_new = not os.path.exists(self.path)
        with ExitStack() as files:
            self._file: BinaryIO = open(self.path, "ab", buffering=0)
            files.callback(lambda: self._file.close())
            if not os.path.exists(f"{self.path}.job") and self._file.tell() and not self._restart:
                raise BatchError(f"{self.path} exists, with no {self.path}.job. {_RESTART}")
            self._job = files.enter_context(open(f"{self.path}.job", "a+b", buffering=0))
            self._lock()
            self._reopen()  # A job that was ending meanwhile may have replaced it.
            # With no results, a job may still have spent tokens that its budget must count.
            if self._restart or is_new or not (self._file.tell() or self._is_same_job()):
                self._begin()
            else:
                self._check_identity()
            self._count()
            self._files = files.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._files:
            os.fsync(self._file.fileno())

    def __contains__(self, number: int) -> bool:
        return bool(self._finished[number >> 3] & 1 << (number & 7))

    def add(self, record: Record) -> None:
        """Once this returns, killing the process cannot lose the row."""
        _append(self._file, _line(record))
        self._note(record)
        if monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = monotonic()

    def drop_failures(self) -> None:
        tokens = sum(record["usage"]["tokens"] for _, record in self._read() if "error" in record)
        self._rewrite(line for line, record in self._read() if "error" not in record)
        self.discard(tokens)
        self._count()

    def discard(self, tokens: int) -> None:
        """Count tokens that led to no result here."""
        _append(self._job, _line({"discarded_tokens": tokens}))
        self._discarded_tokens += tokens
        self.tokens += tokens

    def sort(self) -> None:
        """Put a finished job's rows in order, by an index that is kept on disk."""
        if self._in_order:
            return
        folder = os.path.dirname(os.path.realpath(self.path))
        with TemporaryFile(dir=folder) as index, open(self.path, "rb") as unsorted:
            offset = 0
            for line, record in self._read():
                index.seek(8 * (record["row"] - 1))
                index.write(offset.to_bytes(8))
                offset += len(line)

            def lines() -> Iterator[bytes]:
                index.seek(0)
                while entry := index.read(8):
                    unsorted.seek(int.from_bytes(entry))
                    yield unsorted.readline()
                unsorted.close()

            self._rewrite(lines())

    def _lock(self) -> None:
        """The system lets go of the lock when this process ends, however it ends."""
        try:
            if sys.platform == "win32":
                import msvcrt

                self._job.seek(0)
                msvcrt.locking(self._job.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(self._job, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise BatchError(f"another `leiac batch` is writing {self.path}") from None

    def _reopen(self) -> None:
        self._file.close()
        self._file = open(self.path, "ab", buffering=0)  # noqa: SIM115

    def _begin(self) -> None:
        for file in (self._file, self._job):
            file.truncate(0)
            os.fsync(file.fileno())
        _append(self._job, _line(self._identity))
        os.fsync(self._job.fileno())

    def _is_same_job(self) -> bool:
        self._job.seek(0)
        return self._job.readline() == _line(self._identity)

    def _check_identity(self) -> None:
        self._job.seek(0)
        try:
            identity, *notes = map(json.loads, self._job.read().splitlines())
            if identity["version"] > VERSION:
                raise BatchError(f"a later leiac wrote {self.path}: upgrade to resume it")
            changed = [
                what for what in ("program", "inputs") if identity[what] != self._identity[what]
            ]
            self._discarded_tokens = sum(note["discarded_tokens"] for note in notes)
        except (ValueError, LookupError, TypeError):
            raise BatchError(
                f"{self.path}.job is damaged, so {self.path} cannot be resumed. {_RESTART}"
            ) from None
        if changed:
            raise BatchError(f"the {changed[0]} changed since {self.path} was started. {_RESTART}")

    def _count(self) -> None:
        self._finished = bytearray(self.rows // 8 + 1)
        self.done, self.failed, self.tokens = 0, 0, self._discarded_tokens
        self.cost: float | None = 0.0
        self._in_order, self.dearest, length = True, 0, 0
        for line, record in self._read():
            if record["row"] in self:
                raise BatchError(f"{self.path} has row {record['row']} twice: delete one of them")
            self._note(record)
            length += len(line)
        if length != os.path.getsize(self.path):
            self._mend_last_line(length)

    def _mend_last_line(self, length: int) -> None:
        """A kill may have cut it short, or an editor may have dropped its line end."""
        with open(self.path, "rb") as file:
            file.seek(length)
            record = self._parse(file.read())
        self._file.truncate(length)
        if record and record["row"] not in self:
            self.add(record)

    def _note(self, record: Record) -> None:
        number = record["row"]
        self._finished[number >> 3] |= 1 << (number & 7)
        self.done += 1
        self.failed += "error" in record
        self.tokens += record["usage"]["tokens"]
        cost = record["usage"].get("cost")  # An older version's rows have none.
        self.cost = self.cost + cost if self.cost is not None and type(cost) is float else None
        self.dearest = max(self.dearest, record["usage"]["tokens"])
        self._in_order &= number == self.done

    def _read(self) -> Iterator[tuple[bytes, Record]]:
        """Each whole line, and its record."""
        with open(self.path, "rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    return
                if (record := self._parse(line)) is None:
                    message = "this is not a result: delete the line, and its row is run again"
                    raise BatchError(f"{self.path}:{number}: {message}")
                yield line, record

    def _parse(self, line: bytes) -> Record | None:
        try:
            record: Record = json.loads(line)
            whole = type(record["row"]) is type(record["usage"]["tokens"]) is int
        except (ValueError, LookupError, TypeError):
            return None
        return record if whole and 0 < record["row"] <= self.rows else None

    def _rewrite(self, lines: Iterable[bytes]) -> None:
        mode = os.stat(self.path).st_mode
        self._file.close()
        try:
            write_atomically(self.path, lines, 0o600, durable=True)
            os.chmod(self.path, mode)
        finally:
            self._reopen()


def _append(file: BinaryIO, data: bytes) -> None:
    try:
        while data:
            data = data[file.write(data) :]
    except OSError as error:
        error.filename = file.name
        raise
