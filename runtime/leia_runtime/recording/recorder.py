"""Keeping the exchanges of a run, and saving them without ever spoiling a good file."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from itertools import groupby

from ..host.lanes import Lane, current_lane
from ..host.protocol import Exchange
from ..locks import mutex
from ..program.output import complain
from ..values.errors import RecordingError
from .records import Record, as_recorded, write_records


class Recorder:
    """Give one to several Hosts to make a single recording. With no path it stays in memory."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = None if path is None else os.fspath(path)
        # Is told when the file is left alone.
        self.warn: Callable[[str], object] = lambda message: complain(f"note: {message}")
        self._target = None if path is None else _writable(os.fspath(path))
        self._saving = mutex()
        self._made: list[tuple[Exchange, Lane, float]] = []

    def add(self, exchange: Exchange, started: float) -> None:
        """A stream's callback can make a request that starts later, but is added first."""
        self._made.append((_snapshot(exchange), current_lane() or Lane(), started))

    @property
    def records(self) -> list[Record]:
        """In call order, except that tasks which ran together stand in the order of their `go`."""
        made = sorted(self._made, key=lambda entry: entry[2])
        names = _thread_names([lane for _, lane, _ in made if not lane.task])
        return [
            Record(exchange, names.get(lane, lane.task_name))
            for _, together in groupby(made, key=lambda entry: bool(entry[1].task))
            for exchange, lane, _ in sorted(together, key=lambda entry: entry[1].task)
        ]

    def save(self, complete: bool = True) -> str | None:
        """Write the file, and give the path that was written.

        If the run was not `complete`, or got no reply, a file that is there is left alone, and
        what was recorded goes beside it, as `NAME.partial.json`.
        """
        if self.path is None or self._target is None:
            return None
        with self._saving:
            records = self.records
            shown, target = self.path, self._target
            if reason := _reason_to_keep(target, records, complete):
                if not records:
                    self.warn(f"{shown} is unchanged, as the run made no model call")
                    return None
                shown, target = _beside(shown), _beside(target)
            try:
                write_records(target, records)
            except OSError as error:
                raise _unwritable(shown, error) from None
        if reason:
            self.warn(f"{self.path} is unchanged, as {reason}. What it recorded is in {shown}")
        return shown


def _thread_names(lanes: list[Lane]) -> dict[Lane, str]:
    """For asyncio tasks and threads. The only one, or the only one that leads, needs no name."""
    # A thread that enters one Host after another has a lane in each.
    callers = {lane: lane.owner if lane.leads else lane for lane in lanes}
    main = {lane.owner for lane in lanes if lane.leads} or set(lanes)
    named = dict.fromkeys(each for each in callers.values() if {each} != main)
    names = {caller: f"thread {number}" for number, caller in enumerate(named, 1)}
    return {lane: names.get(caller, "") for lane, caller in callers.items()}


def _reason_to_keep(path: str, records: list[Record], complete: bool) -> str | None:
    if not (os.path.exists(path) and os.path.getsize(path)):
        return None
    if not complete or not records:
        return "the run did not finish"
    if not _has_reply(records):
        from .reader import read_records

        try:
            return "every model call of the run failed" if _has_reply(read_records(path)) else None
        except RecordingError:
            pass
    return None


def _has_reply(records: list[Record]) -> bool:
    return any(record.exchange.error is None for record in records)


def _beside(path: str) -> str:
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


def _snapshot(exchange: Exchange) -> Exchange:
    """A copy that stays as it is when the caller goes on to extend its history."""
    request, result = exchange.request, exchange.result
    request = request._replace(
        messages=tuple(request.messages),
        tools=tuple(request.tools),
        stop=tuple(request.stop),
        metadata=request.metadata and dict(request.metadata),
        response_format=as_recorded(request.response_format),
    )
    if result.calls:
        from copy import deepcopy

        result = result._replace(calls=deepcopy(result.calls))
    return exchange._replace(request=request, result=result)
