"""Answering requests from a recording, and noticing when they have drifted from it."""

from __future__ import annotations

import json
import os
import re
from _thread import allocate_lock
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from ..host.lanes import Lane, current_lane
from ..host.protocol import Request
from ..shared import shared_class
from ..values.errors import LeiaError, ProviderError
from .reader import read_records
from .records import Record, normalised, request_fields, request_hash, response_hash
from .upstream import may_stand_for_an_output, without_extras

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
# How many unused records are searched for the one that a changed request most resembles.
_NEARBY = 64
# In a key, in place of an output shape: the request must have one, whichever it is.
_ANY_SHAPE = "*"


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


class Match(NamedTuple):
    replay: Replay
    turn: int

    @property
    def record(self) -> Record:
        return self.replay.records[self.turn]

    def identity(self) -> dict[str, Any]:
        """The fields by which a trace names this record."""
        request, result = self.record.exchange[:2]
        given = request.metadata or {}
        key = given.get("replay_key") or f"turn:{self.replay.first_turn + self.turn}"
        return {
            "replay_key": key,
            "request_hash": given.get("request_hash") or request_hash(request),
            "response_hash": given.get("response_hash") or response_hash(result),
            "replay_mode": given.get("replay_mode") or "fixture_replay",
            "provider_free": True,
            "turn_id": key,
            "replay_session_id": self.replay.session_id,
        }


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
        self._lock = allocate_lock()
        self._used = [False] * len(self.records)
        self._others_seen = False
        # How far each lane has come in the records of each recorded task.
        self._reached: dict[tuple[Lane, str], int] = {}
        # Turns, by (what the request is, or None for any; its task, or None for any).
        self._queues: dict[tuple[Hashable, str | None], deque[int]] = {}
        self._bodies = [_body(record.exchange.request) for record in self.records]
        # The turns of equal requests, by the task that made them.
        self._copies: dict[str, dict[str, list[int]]] = {}
        for turn, (record, body) in enumerate(zip(self.records, self._bodies, strict=True)):
            self._copies.setdefault(body, {}).setdefault(record.task, []).append(turn)
            for key in (None, *_recorded_keys(record.exchange.request, body)):
                for task in (None, record.task):
                    self._queues.setdefault((key, task), deque()).append(turn)

    @property
    def remaining(self) -> int:
        return len(self.records) - self.cursor

    @property
    def session_id(self) -> str:
        from hashlib import sha256

        return "llm-replay:" + sha256(os.fsencode(self.path)).hexdigest()[:16]

    def take(self, request: Request) -> Match:
        """Use up the record for a request. Raises ProviderError if there is none."""
        body, lane = _body(request), current_lane() or Lane()
        keys = _wanted_keys(request, body)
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
        """The fault that it would be to stop now."""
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
        later = bisect_right(copies[task], self._reached.get((lane, task), -1))
        if later == len(copies[task]):
            return False
        self._reached[lane, task] = copies[task][later]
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
        old, new = _comparable(recorded, request)
        difference = first_difference(old, new)
        turn += self.first_turn
        message = f"llm replay request mismatch at turn {turn}: "
        message += difference or "it was recorded before a request that has already been made"
        if difference and equal is not None:
            equal += self.first_turn
            message += f"\nThe request is that of turn {equal}, so the order has changed."
        return ReplayFault("mismatch", turn, message, recorded, request)

    def _use(self, turn: int) -> Match:
        self._used[turn] = True
        self.cursor += 1
        return Match(self, turn)


def _text_of(data: Any) -> str:
    """Equal for data that a file cannot tell apart. There, an invalid byte becomes U+FFFD."""
    text = _encode(data)
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _body(request: Request) -> str:
    """All that is compared but the model and the output shape."""
    return _text_of([*request_fields(request).values()][1:])


def _shape(request: Request) -> str | None:
    return None if request.output_shape is None else _text_of(normalised(request.output_shape))


def _model(request: Request) -> str:
    return request.model or request.default_model


def _unresolved_name(request: Request) -> str:
    """The alias that the request stopped at, supposing that it found no provider model."""
    return _model(request) or request.alias or "default"


def _recorded_keys(request: Request, body: str) -> list[Hashable]:
    names = [("model", _model(request)), *[("alias", request.alias)] * bool(request.alias)]
    shape, plain = _shape(request), without_extras(request)
    forms = [(body, shape)]
    if (plain.messages, plain.tools) != (list(request.messages), list(request.tools)):
        forms.append((_body(plain), shape))
    if may_stand_for_an_output(request):
        forms.append((_body(plain._replace(response_format=None)), _ANY_SHAPE))
    return [(*form, name) for form in forms for name in names]


def _wanted_keys(request: Request, body: str) -> list[Hashable]:
    names = {("model", request.model), ("model", _model(request))}
    names.add(("alias", _unresolved_name(request)))
    shapes = [None] if request.output_shape is None else [None, _ANY_SHAPE, _shape(request)]
    return [(body, shape, name) for shape in shapes for name in names]


def _comparable(recorded: Request, sent: Request) -> list[dict[str, Any]]:
    """The two requests, with just the fields that decide whether they match."""
    if recorded.default_model:
        recorded, sent = (each._replace(model=_model(each)) for each in (recorded, sent))
    if recorded.alias == _unresolved_name(sent) or recorded.model == _model(sent):
        sent = sent._replace(model=recorded.model)
    both = []
    for request in (recorded, sent):
        fields = request_fields(request)
        if recorded.output_shape is not None:
            fields["OutputShape"] = normalised(request.output_shape)
        both.append(json.loads(_text_of(fields)))
    return both


def _likeness(one: str, other: str) -> int:
    """How much two texts share at their starts and ends."""
    shared = os.path.commonprefix
    return len(shared([one, other])) + len(shared([one[::-1], other[::-1]]))


def _source_place() -> str:
    from ..report.stack import live_stack

    return str(next(live_stack(), ""))
