"""A job's results as lines of JSON, which are also its record of progress.

A line is appended as each row finishes. A row that is run again keeps its failure until a later
line replaces it. `tidy` leaves one line for each row, in order.
"""

import json
import os
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from time import monotonic

from leia_runtime.tooling import write_atomically

from . import BatchError
from .jobfile import JobFile
from .records import (
    PRIVATE,
    Record,
    append,
    has_input,
    is_paused,
    line_of,
    mode_to_keep,
    open_to_append,
    with_input,
)
from .rows import Row

_SYNC_SECONDS = 1.0
_UNFINISHED, _DONE, _FAILED, _PAUSED = range(4)


class Results:
    """The counts cover earlier runs too. `failed` leaves out the rows that are `paused`."""

    def __init__(self, path: str, rows: int, job: JobFile) -> None:
        self.path, self.rows, self.job = path, rows, job
        self._states = bytearray(rows + 1)
        self.done = self.failed = self.paused = self.dearest = self._tokens = 0
        self.cost: float | None = 0.0
        self.has_answer, self._is_tidy = False, True
        self._synced = monotonic()
        self._file = open_to_append(path)
        try:
            self._count()
        except BaseException:
            self._file.close()
            raise

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())

    @property
    def tokens(self) -> int:
        return self._tokens + self.job.discarded_tokens

    def is_to_run(self, number: int, retry_failed: bool) -> bool:
        state = self._states[number]
        return state == _UNFINISHED or (retry_failed and state == _FAILED)

    def add(self, record: Record) -> None:
        """Once this returns, killing the process cannot lose the row."""
        append(self._file, line_of(record))
        self._note(record)
        if monotonic() - self._synced > _SYNC_SECONDS:
            self.job.sync()
            os.fsync(self._file.fileno())
            self._synced = monotonic()

    def discard(self, tokens: int) -> None:
        """Count tokens that led to no result here."""
        if tokens:
            self.job.note(discarded_tokens=tokens)

    def records(self) -> Iterator[Record]:
        return (record for _, record in self._read())

    def tidy(self, rows: Iterable[Row] | None) -> None:
        """Sort by an index that is kept on disk. With `rows`, each `input` is written afresh."""
        if self._is_tidy:
            return
        folder, kept_tokens = os.path.dirname(os.path.realpath(self.path)), 0
        with TemporaryFile(dir=folder) as index, open(self.path, "rb") as unsorted:
            offset = 0
            for line, record in self._read():
                index.seek(8 * (record["row"] - 1))
                index.write(offset.to_bytes(8))
                offset += len(line)

            def lines() -> Iterator[bytes]:
                nonlocal kept_tokens
                index.seek(0)
                unread = iter(rows or ())
                for state in self._states[1:]:
                    entry, row = index.read(8), next(unread, None)
                    if state != _UNFINISHED:
                        unsorted.seek(int.from_bytes(entry))
                        record = json.loads(line := unsorted.readline())
                        kept_tokens += record["usage"]["tokens"]
                        if row and not has_input(record, row.fields):
                            line = line_of(with_input(record, row.fields))
                        yield line
                unsorted.close()

            self._rewrite(lines())
        self.discard(self._tokens - kept_tokens)
        self._tokens, self._is_tidy = kept_tokens, True

    def _count(self) -> None:
        length = 0
        for line, record in self._read():
            if not self.is_to_run(record["row"], retry_failed=True):
                raise BatchError(f"{self.path} has row {record['row']} twice: delete one of them")
            self._note(record)
            length += len(line)
        if length != os.path.getsize(self.path):
            self._mend_last_line(length)
        self._is_tidy = not self.done  # The rows' other fields may have been edited since.

    def _mend_last_line(self, length: int) -> None:
        """A kill may have cut it short, or an editor may have dropped its line end."""
        with open(self.path, "rb") as file:
            file.seek(length)
            record = self._parse(file.read())
        self._file.truncate(length)
        if record and self.is_to_run(record["row"], retry_failed=True):
            self.add(record)

    def _note(self, record: Record) -> None:
        number, usage = record["row"], record["usage"]
        state = _PAUSED if is_paused(record) else _FAILED if "error" in record else _DONE
        is_new = self._states[number] == _UNFINISHED
        self._states[number] = state
        self.done += is_new
        self.failed += (state == _FAILED) - (not is_new)
        self.paused += state == _PAUSED
        self.has_answer |= state != _FAILED
        self._tokens += usage["tokens"]
        cost = usage.get("cost")  # An older version's rows have none.
        self.cost = self.cost + cost if self.cost is not None and type(cost) is float else None
        self.dearest = max(self.dearest, usage["tokens"])
        self._is_tidy &= is_new and number == self.done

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
        mode = mode_to_keep(self.path)
        self._file.close()
        try:
            write_atomically(self.path, lines, PRIVATE, durable=True)
            os.chmod(self.path, mode)
        finally:
            self._file = open_to_append(self.path)
