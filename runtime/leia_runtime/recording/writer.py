"""Writing a recording. A record refers to the messages and tools that an earlier one holds."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any
from weakref import finalize

from ..files import write_atomically
from ..values.jsontext import dumps, replace_invalid_bytes
from .histories import Histories, Prefix, common_length
from .matching import text_of
from .records import (
    VERSION,
    Entry,
    Fields,
    Record,
    Records,
    entry_fields,
    message_fields,
    tool_fields,
)

# Fewer characters than this are repeated, which reads better than a reference.
_WORTH_A_REFERENCE = 400
# Up to this many bytes, writing the whole file again costs no more than adding to it.
_SMALL = 1 << 17
_END = b"\n]\n"


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Replace the file atomically. Only its owner can read it, as it holds prompts."""
    whole = Records.of(records)
    RecordFile(os.path.realpath(path), whole.covers_effects).save(whole.entries)


class RecordFile:
    """A file that can be saved again and again, each time for the cost of what is new.

    Every save renames a whole file into place. When it is large, the one that it replaces is kept
    under a hidden name for as long as this object lives, and the next save adds to that.
    """

    def __init__(self, path: str, covers_effects: bool = True) -> None:
        self._path = path
        self._head: Fields = {"Version": VERSION, "CoversEffects": covers_effects}
        self._messages = _References(partial(message_fields, null_fields=True))
        self._tools = _References(tool_fields)
        self._text, self._count = bytearray(), 0
        folder, name = os.path.split(path)
        self._spare = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.tmp")
        # What `_stamp` gave for the file and for the spare, when they were written.
        self._stamps: tuple[Any, Any] = None, None

    def save(self, entries: Sequence[Entry]) -> None:
        """`entries` must begin with those of the last save."""
        for entry in entries[self._count :]:
            self._text += (b"," if self._text else b"[") + self._written(entry)
            self._count += 1
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        if len(self._text) <= _SMALL or not self._swap():
            text = self._text or b"[" + _indented(json.dumps(self._head))
            write_atomically(self._path, [bytes(text), _END], 0o600)
            self._stamps = _stamp(self._path), None

    def _swap(self) -> bool:
        """Bring the spare up to date, and exchange it with the file."""
        (own, spare), path = self._stamps, self._path
        if own is None or own != _stamp(path):
            return False
        start = spare[0] - len(_END) if spare and spare == _stamp(self._spare) else 0
        if spare is None:
            finalize(self, _remove, self._spare)
        try:
            with open(os.open(self._spare, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(start)
                file.write(self._text[start:] + _END)
                file.truncate()
            os.link(path, held := f"{self._spare}.tmp")
            os.replace(self._spare, path)
            os.replace(held, self._spare)
        except OSError:  # Not every file system has links.
            _remove(self._spare)
            return False
        self._stamps = _stamp(path), own
        return True

    def _written(self, entry: Entry) -> bytes:
        head = {} if self._text else self._head
        if not isinstance(entry, Record):
            return _indented(json.dumps(head | entry_fields(entry), indent=2, ensure_ascii=False))
        request = entry.exchange.request
        bare = entry.exchange._replace(request=request._replace(messages=(), tools=()))
        fields = entry_fields(entry._replace(exchange=bare))
        fields["Request"]["Messages"] = self._messages.written(request.messages, entry.task)
        fields["Request"]["Tools"] = self._tools.written(request.tools, entry.task)
        return _indented(dumps(head | fields, 2, sort_keys=False))


class _References:
    """Writes the messages, or the tools, of one request after another."""

    def __init__(self, fields: Callable[[Any], Fields]) -> None:
        self._fields = fields
        self._texts = Histories[Any, str](lambda item: text_of(fields(item)))
        self._requests: list[Prefix[str]] = []
        # A recent request that has each item, and its place there.
        self._seen: dict[str, tuple[int, int]] = {}
        # The latest request of each task, and of each conversation in it.
        self._latest: dict[Hashable, int] = {}

    def written(self, items: Sequence[Any], task: str) -> list[Fields] | None:
        texts, number = self._texts.of(items, task), len(self._requests)
        owners = (task, *texts[:1]), task
        recent = [self._latest[owner] for owner in owners if owner in self._latest]
        written, places, at = [], {}, 0
        while at < len(texts):
            places[texts[at]] = number, at
            length, source, skip = self._longest_run(texts, at, recent)
            # Each item has more than 40 characters of field names.
            if sum(map(len, texts[at : at + min(length, 10)])) < _WORTH_A_REFERENCE:
                written.append(self._fields(items[at]))
                at += 1
                continue
            take = length if skip + length < len(self._requests[source]) else 0
            reference = {"Earlier": number - source, "Skip": skip, "Take": take}
            written.append({name: value for name, value in reference.items() if value})
            at += length
        self._requests.append(texts)
        self._seen.update(places)
        self._latest.update(dict.fromkeys(owners, number))
        return written or None

    def _longest_run(self, texts: Prefix[str], at: int, recent: list[int]) -> tuple[int, int, int]:
        """How many of the items from `at` on stand together in an earlier request, and where."""
        if (seen := self._seen.get(texts[at])) is None:
            return 0, 0, 0
        starts = [seen]
        for source in recent:
            earlier = self._requests[source]
            with suppress(ValueError):
                starts.append((source, earlier.shared.index(texts[at], 0, len(earlier))))
        return max(
            (_run_length(texts, at, self._requests[source], skip), source, skip)
            for source, skip in starts
        )


def _run_length(one: Prefix[str], at: int, other: Prefix[str], skip: int) -> int:
    if at == skip == 0:
        return common_length(one, other)
    return common_length(one.shared[at : len(one)], list(islice(other, skip, None)))


def _indented(text: str) -> bytes:
    return replace_invalid_bytes(f"\n{text}", "\ufffd").replace("\n", "\n  ").encode()


def _stamp(path: str) -> tuple[int, int, int] | None:
    """Its size comes first. It changes if anyone else writes or replaces the file."""
    with suppress(OSError):
        status = os.stat(path)
        return status.st_size, status.st_ino, status.st_mtime_ns
    return None


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
