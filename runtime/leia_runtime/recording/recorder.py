"""Keeping what a run takes from outside, and saving it without ever spoiling a good file."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from time import perf_counter
from typing import Any, TypeVar, cast

from ..host.active import current_host
from ..host.effects import Effect, variables_used
from ..host.lanes import Lane, current_lane
from ..host.protocol import Exchange, Message, Tool
from ..locks import mutex
from ..program.output import complain
from ..values.errors import RecordingError
from .arrivals import Arrivals
from .histories import Histories
from .masking import Secrets
from .matching import changed_message, changed_tool, masked_fields, text_of
from .records import (
    WITHOUT_TEXT,
    EffectRecord,
    Entry,
    Record,
    Records,
    as_recorded,
    message_fields,
    tool_fields,
)
from .timeline import Made, Timeline, Within
from .writer import RecordFile

Item = TypeVar("Item")


class Recorder:
    """Give one to several Hosts to make a single recording. With no path it stays in memory."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = None if path is None else os.fspath(path)
        # Is told when the file is left alone.
        self.warn: Callable[[str], object] = lambda message: complain(f"note: {message}")
        self.arrivals, self.timeline, self.secrets = Arrivals(), Timeline(), Secrets()
        self.secrets.add_environment()
        self._target = None if path is None else _writable(os.fspath(path))
        self._lock, self._saving = mutex(), mutex()
        # The files that have been written, by path, and the entries that they hold the start of.
        self._files: dict[str, RecordFile] = {}
        self._saved: Sequence[Entry] = ()
        self._messages, self._tools = Histories(self._message), Histories(self._tool)
        self._copies: dict[str, Any] = {}
        # What was hidden from the latest request.
        self._hiding: object = None

    @property
    def records(self) -> Records:
        """In call order, except that tasks which ran together stand in the order of their `go`."""
        with self._lock:
            return Records(self.timeline.entries(), covers_effects=True)

    def add(self, exchange: Exchange, started: float, within: Within = ()) -> None:
        """Keeps a copy, which stays as it is when the caller goes on to extend its history."""
        request, lane = exchange.request, current_lane() or Lane()
        with self._lock:
            if self._hiding != (hiding := (self.secrets.count, current_host().masks)):
                self._hiding = hiding
                self._messages.forget_contents()
                self._tools.forget_contents()
            request = request._replace(
                messages=self._messages.of(request.messages, lane),
                tools=self._tools.of(request.tools, lane),
                response_format=as_recorded(request.response_format),
                **self._hidden(masked_fields(request)),
            )
            exchange = self.secrets.from_reply(exchange, current_host().masks)
            self.timeline.add(
                Made(Record(exchange._replace(request=request)), lane, started, within)
            )

    def add_key(self, key: str) -> None:
        """A key is learnt at its first request, so the effects that led up to that lose it now."""
        with self._lock:
            if self.secrets.add_key(key):
                self.timeline.change_latest_effects(self._without_secrets)

    def add_effect(
        self,
        effect: Effect,
        outcome: Any,
        error: tuple[str, str] | None,
        place: tuple[Lane, float, Within, object],
    ) -> None:
        with self._lock:
            entry = EffectRecord(effect.kind, effect.request, json.dumps(outcome), error)
            if effect.kind not in WITHOUT_TEXT:
                self.secrets.add_environment()
                self.secrets.add_variables(variables_used(effect.kind, outcome))
                self.secrets.add_sent(effect.sent)
                entry = self._without_secrets(entry)
            self.timeline.add(Made(entry, *place))

    def add_copies(self, entries: Iterable[Entry], within: Within) -> None:
        """Keep what another recording has within the effect that is under way."""
        lane = current_lane() or Lane()
        outer: dict[int, Within] = {}
        with self._lock:
            for entry in entries:
                around = outer.setdefault(entry.depth, within)
                outer[entry.depth + 1] = (*around, name := object())
                self.timeline.add(Made(entry, lane, perf_counter(), around, name))

    def save(self, complete: bool = True, records: Iterable[Record] | None = None) -> str | None:
        """Write the file, and give the path that was written. `records` replace its own.

        If the run was not `complete`, or got no reply, a file that is there is left alone, and
        what was recorded goes beside it, as `NAME.partial.json`.
        """
        if self.path is None or self._target is None:
            return None
        with self._saving:
            given = None if records is None else Records.of(records)
            with self._lock:
                entries = self.timeline.settle() if given is None else given.entries
            shown, target = self.path, self._target
            is_own = complete and target in self._files  # It holds an earlier part of this run.
            if reason := not is_own and _reason_to_keep(target, entries, complete):
                if not entries:
                    self.warn(f"{shown} is unchanged, as the run made no model call")
                    return None
                shown, target = partial_path(shown), partial_path(target)
            if entries is not self._saved:
                self._saved, self._files = entries, {}
            if target not in self._files:
                self._files[target] = RecordFile(target, given is None or given.covers_effects)
            try:
                self._files[target].save(entries)
            except OSError as error:
                raise _unwritable(shown, error) from None
        if reason:
            self.warn(f"{self.path} is unchanged, as {reason}. What it recorded is in {shown}")
        return shown

    def _without_secrets(self, entry: EffectRecord) -> EffectRecord:
        outcome = self.secrets.from_outcome(json.loads(entry.outcome), current_host().masks)
        return entry._replace(
            outcome=json.dumps(outcome),
            request=self._hidden(entry.request),
            error=entry.error and (entry.error[0], self._hidden(entry.error[1])),
        )

    def _hidden(self, data: Any) -> Any:
        return self.secrets.from_request(data, current_host().masks)

    def _message(self, message: Message) -> Message:
        return self._copy(
            changed_message(message, self._hidden), partial(message_fields, null_fields=True)
        )

    def _tool(self, tool: Tool) -> Tool:
        return self._copy(changed_tool(tool, self._hidden), tool_fields)

    def _copy(self, item: Item, fields: Callable[[Item], object]) -> Item:
        """The first that was equal to it."""
        return cast(Item, self._copies.setdefault(text_of(fields(item)), item))


def _reason_to_keep(path: str, entries: Sequence[Entry], complete: bool) -> str | None:
    if not (os.path.exists(path) and os.path.getsize(path)):
        return None
    if not complete:
        return "the run did not finish"
    if _has_reply(entries):
        return None
    from .reader import read_records

    try:
        if not _has_reply(read_records(path)):
            return None
    except RecordingError:
        return None if entries else "the run made no model call"
    has_call = any(isinstance(each, Record) for each in entries)
    return "every model call of the run failed" if has_call else "the run made no model call"


def _has_reply(entries: Sequence[Entry]) -> bool:
    return any(isinstance(each, Record) and each.exchange.error is None for each in entries)


def partial_path(path: str) -> str:
    return path.removesuffix(".json") + ".partial.json"


def _writable(path: str) -> str:
    """The absolute path. A wrong one is refused now, before any token is spent."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if os.path.exists(target) and not os.path.isfile(target):
        raise RecordingError(f"{path}: cannot write the recording: this is not a regular file")
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        code = errno.EACCES if os.path.isdir(folder) else errno.ENOTDIR
        raise _unwritable(path, OSError(code, os.strerror(code)))
    return target


def _unwritable(path: str, error: OSError) -> RecordingError:
    return RecordingError(f"{path}: cannot write the recording: {error.strerror}")
