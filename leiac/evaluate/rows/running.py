"""The rows of one running case, and what each of them has done."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Lock
from time import monotonic, time

from leia_runtime import LeiaError
from leia_runtime.tooling import (
    Event,
    Exchange,
    Message,
    Results,
    Value,
    adopt,
    change_lane,
    current_host,
    current_lane,
    dumps,
    error_text,
    loads,
    without_content,
)

from .. import Fields
from ..schema import now
from .steps import Caller, Timeline, note_result, spent

# A recording names the lane of a row `[ID]`.
_LANE = "["
_UNFINISHED = {
    "kind": "runtime_error",
    "severity": "error",
    "message": "the case ended while this subcase was running",
}


@dataclass(eq=False)
class Row:
    id: str
    input: object
    parent: Row | None
    # The positions of its outermost row and of itself, so that nested rows follow their parent.
    order: tuple[int, int]
    # The name under which a recording has its requests, if it has one of its own.
    lane: str
    status: str = "running"
    has_children: bool = False
    times: Fields = field(default_factory=dict)
    metrics: list[Fields] = field(default_factory=list)
    diagnostics: list[Fields] = field(default_factory=list)
    timeline: Timeline = field(default_factory=Timeline)

    @property
    def parents(self) -> list[str]:
        return [*self.parent.parents, self.parent.id] if self.parent else []


# Each task has its own, so that rows which run side by side are kept apart.
current_row: ContextVar[Row | None] = ContextVar("row", default=None)
_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def milliseconds_since(start: float) -> int:
    return int((monotonic() - start) * 1000)


class Rows:
    """`diagnose` turns an exception into a diagnostic."""

    def __init__(
        self, trace_ref: str, diagnose: Callable[[Exception], Fields], keeps_events: bool
    ) -> None:
        self.events: list[Event] = []
        self.has_trace, self._keeps_events = False, keeps_events
        self.outside = Timeline()
        # The row that made each request which failed, by the request's identity.
        self._failures: dict[int, tuple[Exchange, Row | None]] = {}
        # The kind of each replay fault so far, likewise.
        self._faults: dict[int, str] = {}
        self._faults_seen = 0
        self._rows: list[Row] = []
        self._lane_names: Counter[str] = Counter()
        self._has_lanes: bool | None = None
        self._trace_ref, self._diagnose = trace_ref, diagnose
        self._start, self._lock = monotonic(), Lock()

    @property
    def has_lanes(self) -> bool:
        """Rows get lanes of their own, unless the recording to replay was made without them."""
        if self._has_lanes is None:
            records = getattr(current_host().replay, "records", ())
            self._has_lanes = not records or any(each.task.startswith(_LANE) for each in records)
        return self._has_lanes

    def add(self, name: str, given: Value) -> Row:
        parent, lane = current_row.get(), current_lane()
        try:
            data = loads(dumps(given))
        except LeiaError as error:  # Such as a table that holds itself. The row can run anyway.
            data = f"({error})"
        with self._lock:
            position, lane_name = len(self._rows), ""
            # A nested row, or one on a task, keeps to the lane that it is in.
            if lane and not (parent or lane.task) and self.has_lanes:
                self._lane_names[name] += 1
                repeat = f" #{count}" if (count := self._lane_names[name]) > 1 else ""
                lane_name = f"{_LANE}{name}]{repeat}"
            if parent:
                parent.has_children = True
            order = parent.order[0] if parent else position, position
            self._rows.append(row := Row(name, data, parent, order, lane_name))
        return row

    def run(self, row: Row, function: Value) -> tuple[bool, Value]:
        row.times = {"started_at": now(), "start_ms": milliseconds_since(self._start)}
        row.timeline, lane = Timeline(row.id), current_lane()
        outer_row, outer_caller = current_row.set(row), _caller.set(None)
        if row.lane:
            change_lane((0, row.order[0]), row.lane)
        try:
            function()
        except Exception as error:
            if row.status != "skipped":
                row.status = "failed"
                row.diagnostics.append(self._diagnose(error))
            return False, error_text(error)
        finally:
            row.times["duration_ms"] = milliseconds_since(row.timeline.start)
            adopt(lane)
            _caller.reset(outer_caller)
            current_row.reset(outer_row)
        if row.status != "skipped":
            row.status = "passed"
        return True, None

    def hear(self, event: Event) -> None:
        timeline, caller = self._place()
        row = current_row.get()
        with self._lock:
            self.has_trace = True
            timeline.hear(event, caller)
            if not self._keeps_events:
                return
            number = len(self.events) + 1
            stamp = {
                "trace_id": self._trace_ref,
                "event_id": f"{self._trace_ref}:event:{number}",
                "sequence": number,
                "timestamp_ms": int(time() * 1000),
                "row": row and row.id,
                "agent": caller.name,
            }
            self.events.append(without_content(event) | stamp)

    def around_agent(self, name: str, call: Callable[[], Results]) -> Results:
        outer = _caller.set(Caller(name))
        try:
            return call()
        finally:
            _caller.reset(outer)

    def observe(self, exchange: Exchange) -> None:
        timeline, caller = self._place()
        with self._lock:
            timeline.observe(exchange, caller, self._drift(exchange) if exchange.error else "")

    def observe_tool(self, message: Message) -> None:
        with self._lock:
            note_result(message, self._place()[1])

    def _drift(self, exchange: Exchange) -> str:
        """Why a replay had no record for a request that failed, or "" if that was not the cause."""
        self._failures[id(exchange.request)] = exchange, current_row.get()
        for fault in getattr(current_host().replay, "faults", [])[self._faults_seen :]:
            self._faults[id(fault.actual)] = fault.kind
            self._faults_seen += 1
        return self._faults.get(id(exchange.request), "")

    def _place(self) -> tuple[Timeline, Caller]:
        timeline = row.timeline if (row := current_row.get()) else self.outside
        return timeline, _caller.get() or timeline.caller

    def _numbers(self) -> dict[Row, int]:
        """Each row's place in the report, from 1."""
        ordered = sorted(self._rows.copy(), key=lambda row: row.order)
        return {row: number for number, row in enumerate(ordered, 1)}

    def askers(self) -> dict[int | str, Fields]:
        """Which row made each request that failed, by its identity, and has each lane, by name."""
        numbers = self._numbers()
        owners: dict[int | str, Row | None] = {row.lane: row for row in numbers if row.lane}
        owners.update((request, row) for request, (_, row) in self._failures.copy().items())
        return {
            key: {"row": " / ".join([*row.parents, row.id]), "row_number": numbers[row]}
            for key, row in owners.items()
            if row and row in numbers
        }

    def entries(self) -> list[Fields]:
        """Copies, since a task that was left running may still add to a row."""
        numbers = self._numbers()
        with self._lock:
            return [_entry(row, numbers[row.parent] if row.parent else 0) for row in numbers]


def _entry(row: Row, parent: int) -> Fields:
    is_cut_off, usage = row.status == "running", row.timeline.usage
    return row.times | {
        "case_id": row.id,
        "status": "failed" if is_cut_off else row.status,
        "parent": parent,
        "parents": row.parents,
        "input": row.input,
        "metrics": row.metrics.copy(),
        "diagnostics": [_UNFINISHED] if is_cut_off else row.diagnostics.copy(),
        "llm": spent(usage) | {"errors": usage.errors} if usage.turns or usage.errors else None,
        "steps": [step.copy() for step in row.timeline.steps],
    }
