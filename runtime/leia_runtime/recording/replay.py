"""Answering requests from a recording, and noticing when they have drifted from it."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ..host.lanes import Lane, current_lane
from ..host.protocol import Exchange, Request
from ..locks import mutex
from ..shared import shared_class
from ..values.errors import LeiaError, ProviderError
from .matching import body_of, comparable, recorded_keys, wanted_keys
from .reader import read_records
from .records import Record, request_fields, result_fields

# How many unused records are searched for the one that a changed request most resembles.
_NEARBY = 64


class ReplayFault(NamedTuple):
    """`kind` is "mismatch", "exhausted" or "unconsumed". `turn` counts records from 0."""

    kind: str
    turn: int
    message: str
    expected: Request | None = None
    actual: Request | None = None
    # Where the source made the request, as FILE:LINE, if that is known.
    place: str = ""


@shared_class
class ReplayError(LeiaError):
    """A run did not match its recording."""

    kind = "replay"

    def __init__(self, faults: list[ReplayFault], advice: str) -> None:
        first = faults[0]
        lines = [first.message, *[f"at {first.place}"] * bool(first.place)]
        if len(faults) > 1:
            lines.append(f"{len(faults) - 1} more replay fault(s) followed.")
        super().__init__("\n".join([*lines, advice]))
        self.faults, self.advice = faults, advice

    def note_for(self, raised: BaseException) -> str:
        """What to add to the error that ended the run, which may be the first fault itself."""
        return self.advice if str(raised) == self.faults[0].message else str(self)


class Replay:
    """A recording being replayed. Give one to several Hosts to let them share its cursor.

    lenient: a changed request is still a fault, but gets the reply that was recorded in its place.
    any_order: records may be asked for in any order, even by one thread.
    first_turn: the number of the first record, if these are part of a longer recording.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | Iterable[Record],
        *,
        lenient: bool = False,
        any_order: bool = False,
        first_turn: int = 0,
    ) -> None:
        if isinstance(source, (str, os.PathLike)):
            self.path, self.records = os.fspath(source), read_records(source)
        else:
            self.path, self.records = "", list(source)
        # Every mismatch and exhaustion so far.
        self.faults: list[ReplayFault] = []
        # How many records have been used, matched or not.
        self.cursor = 0
        self.first_turn = first_turn
        # Gives the command that makes the recording again.
        self.command: Callable[[], str] | None = None
        self._lenient, self._any_order = lenient, any_order
        self._lock = mutex()
        self._used = [False] * len(self.records)
        self._others_seen = False
        # How far each lane has come in the records of each recorded task.
        self._reached: dict[tuple[object, str], int] = {}
        # Turns, by (what the request is, or None for any; its task, or None for any).
        self._queues: dict[tuple[Hashable, str | None], deque[int]] = {}
        self._bodies = [body_of(record.exchange.request) for record in self.records]
        # The turns of equal requests, by the task that made them.
        self._copies: dict[str, dict[str, list[int]]] = {}
        for turn, (record, body) in enumerate(zip(self.records, self._bodies, strict=True)):
            self._copies.setdefault(body, {}).setdefault(record.task, []).append(turn)
            for key in (None, *recorded_keys(record.exchange.request, body)):
                for task in (None, record.task):
                    self._queues.setdefault((key, task), deque()).append(turn)

    @property
    def remaining(self) -> int:
        return len(self.records) - self.cursor

    def take(self, request: Request) -> tuple[Exchange, Callable[[], dict[str, Any]]]:
        """Use up the record for a request. Raises ProviderError if there is none."""
        body, lane = body_of(request), current_lane() or Lane()
        keys = wanted_keys(request, body)
        with self._lock:
            self._others_seen |= not lane.leads
            equal = self._first(keys, lane.task_name)
            if equal is None:
                equal = self._first(keys, None)
            if equal is not None and self._in_order(equal, lane):
                return self._use(equal)
            if self.remaining:
                turn = self._expected(body, lane, equal)
                fault = self._mismatch(turn, request, equal)
                match = self._use(equal if self._lenient and equal is not None else turn)
            else:
                turn = self.first_turn + self.cursor
                message = f"llm replay exhausted at turn {turn}"
                fault, match = ReplayFault("exhausted", turn, message, None, request), None
            self.faults.append(fault._replace(place=_source_place()))
        if match is not None and self._lenient:
            return match
        raise ProviderError("provider", fault.message)

    def leftovers(self) -> ReplayFault | None:
        """The fault for the records that are still unused, if there are any."""
        with self._lock:
            if (turn := self._first([None], None)) is None:
                return None
            message = f"llm replay left {self.remaining} unconsumed turn(s)"
            request = self.records[turn].exchange.request
            return ReplayFault("unconsumed", self.first_turn + turn, message, request)

    def failure(self, finished: bool = True) -> ReplayError | None:
        """What `check` would raise. Unless the run has `finished`, leftovers are no fault."""
        leftovers = self.leftovers() if finished else None
        if not (faults := self.faults + ([leftovers] if leftovers else [])):
            return None
        how = self.command() if self.command else f"Host(record={self.path or '...'!r})"
        return ReplayError(faults, f"If the change is intended, record again: {how}")

    def check(self) -> None:
        """Raise ReplayError if there was a mismatch or exhaustion, or records are left over."""
        if failure := self.failure():
            raise failure

    def _first(self, keys: Iterable[Hashable], task: str | None) -> int | None:
        """The first unused record under any of the keys."""
        heads = []
        for key in keys:
            queue = self._queues.get((key, task))
            while queue and self._used[queue[0]]:
                queue.popleft()
            if queue:
                heads.append(queue[0])
        return min(heads, default=None)

    def _is_strict(self, lane: Lane) -> bool:
        """Whether a record that the lane skips cannot be for someone else."""
        return lane.is_alone and not (self._any_order or self._others_seen)

    def _in_order(self, turn: int, lane: Lane) -> bool:
        """A lane's requests must be a subsequence of each recorded task's.

        It may draw on several, since the workers of a pool share out its jobs anew on each run.
        """
        task, copies = self.records[turn].task, self._copies[self._bodies[turn]]
        if not task and self._is_strict(lane) and turn != self._first([None], task):
            return False
        if self._any_order or len(copies) > 1:  # Any of several tasks' records may be meant.
            return True
        # An asyncio task goes on from one Host to the next. A pool's thread starts a new job.
        caller = (lane.leads and lane.asyncio_task) or lane
        later = bisect_right(copies[task], self._reached.get((caller, task), -1))
        if later == len(copies[task]):
            return False
        self._reached[caller, task] = copies[task][later]
        return True

    def _expected(self, body: str, lane: Lane, equal: int | None) -> int:
        """The record that a request which matches none was most likely meant for."""
        strict = self._is_strict(lane)
        if equal is not None and not strict:
            return equal
        own = self._first([None], lane.task_name) if strict or lane.task else None
        if own is not None:
            return own
        return max(self._unused_nearby(), key=lambda turn: _likeness(body, self._bodies[turn]))

    def _unused_nearby(self) -> Iterator[int]:
        self._first([None], None)
        return (turn for turn in islice(self._queues[None, None], _NEARBY) if not self._used[turn])

    def _mismatch(self, turn: int, request: Request, equal: int | None) -> ReplayFault:
        from .drift import first_difference

        recorded = self.records[turn].exchange.request
        old, new = comparable(recorded, request)
        difference = first_difference(old, new)
        turn += self.first_turn
        message = f"llm replay request mismatch at turn {turn}: "
        message += difference or "it was recorded before a request that has already been made"
        if difference and equal is not None:
            equal += self.first_turn
            message += f"\nThe request is that of turn {equal}, so the order has changed."
        return ReplayFault("mismatch", turn, message, recorded, request)

    def _use(self, turn: int) -> tuple[Exchange, Callable[[], dict[str, Any]]]:
        self._used[turn] = True
        self.cursor += 1
        return self.records[turn].exchange, partial(self._identity, turn)

    def _identity(self, turn: int) -> dict[str, Any]:
        """The fields by which a trace names a record."""
        exchange = self.records[turn].exchange
        given = exchange.request.metadata or {}
        key = given.get("replay_key") or f"turn:{self.first_turn + turn}"
        return {
            "replay_key": key,
            "request_hash": given.get("request_hash") or _hash(request_fields(exchange.request)),
            "response_hash": given.get("response_hash") or _hash(result_fields(exchange.result)),
            "replay_mode": given.get("replay_mode") or "fixture_replay",
            "provider_free": True,
            "turn_id": key,
            "replay_session_id": f"llm-replay:{_sha256(os.fsencode(self.path))[:16]}",
        }


def _hash(fields: dict[str, Any]) -> str:
    from ..values.jsontext import dumps

    return f"sha256:{_sha256(dumps(fields, sort_keys=False).encode())}"


def _sha256(data: bytes) -> str:
    from hashlib import sha256

    return sha256(data).hexdigest()


def _likeness(one: str, other: str) -> int:
    """How much two texts share at their starts and ends."""
    shared = os.path.commonprefix
    return len(shared([one, other])) + len(shared([one[::-1], other[::-1]]))


def _source_place() -> str:
    from ..report.stack import live_stack

    return str(next(live_stack(), ""))
