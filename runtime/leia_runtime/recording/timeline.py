"""Putting what a recorder has noted into an order that does not depend on how tasks were run."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from itertools import count
from time import perf_counter
from typing import NamedTuple, TypeAlias

from ..host.lanes import Lane
from .records import INSTANT, UNFINISHED, WITHOUT_TEXT, EffectRecord, Entry

# The effects that are under way, outermost first. Each is known by an object of its own.
Within: TypeAlias = tuple[object, ...]

# After so many readings of the clock in a row, a lane is taken to be polling it.
_POLLING = 100
# A reading is then given again for this share of the time spent polling, within these seconds.
_HELD_SHARE, _SHORTEST_HOLD, _LONGEST_HOLD = 0.02, 0.002, 0.1


class Made(NamedTuple):
    """An entry, with when and where it was made. `name` is what those within it know it by."""

    entry: Entry
    lane: Lane
    started: float
    within: Within = ()
    name: object = None


class _Streak:
    """A lane's readings of the clock and sleeps, with nothing else between them."""

    def __init__(self, within: Within) -> None:
        self.within, self.started, self.readings = within, perf_counter(), 0
        # Where the latest of each request is in the list of those made.
        self.latest: dict[str, int] = {}


class Timeline:
    """Takes entries in their order of arrival. The caller holds a lock."""

    def __init__(self) -> None:
        self._made: list[Made] = []
        # The entries that have been saved, which keep their order. They are of the first `_done`.
        self._settled: list[Entry] = []
        self._done = 0
        self._names = _Names()
        self._streaks: dict[Lane, _Streak] = {}
        self._last_arrival = -1
        # For each request and effect that is under way in a Leia task, its lane.
        self.waiting: dict[object, Lane] = {}
        # By task. A replay needs stand-ins for those of a request that was never answered too.
        self.latest_variables: dict[str, tuple[str, ...]] = {}

    def add(self, made: Made) -> None:
        entry, lane = made.entry, made.lane
        if not (isinstance(entry, EffectRecord) and entry.kind in ("clock", "sleep")):
            self._streaks.pop(lane, None)
        else:
            streak = self._streaks.get(lane)
            if streak is None or streak.within != made.within:
                streak = self._streaks[lane] = _Streak(made.within)
            streak.readings += entry.kind == "clock"
            request = f"{entry.kind} {entry.request}"
            at = streak.latest.get(request, -1)
            # Sleeps with another lane's arrival between them each need their own place.
            is_next = entry.kind == "clock" or at == self._last_arrival
            if at >= 0 and is_next and self._made[at].entry[:4] == entry[:4]:
                return self._repeat(at)
            streak.latest[request] = len(self._made)
        if entry.kind not in INSTANT:
            self._last_arrival = len(self._made)
        if self._names.add(lane):
            self._settled, self._done = [], 0
        self._made.append(made)

    def held_reading(self, lane: Lane, request: object) -> str | None:
        """What a lane that polls the clock is to read again, so that the file stays small."""
        streak = self._streaks.get(lane)
        if not (streak and streak.readings >= _POLLING):
            return None
        if (at := streak.latest.get(f"clock {request}")) is None:
            return None
        entry, _, taken, *_ = self._made[at]
        hold = min(max(_HELD_SHARE * (taken - streak.started), _SHORTEST_HOLD), _LONGEST_HOLD)
        return (
            entry.outcome
            if isinstance(entry, EffectRecord) and perf_counter() - taken < hold
            else None
        )

    def change_latest_effects(self, change: Callable[[EffectRecord], EffectRecord]) -> None:
        """Those since the last model request or save."""
        for at in reversed(range(self._done, len(self._made))):
            if not isinstance(entry := self._made[at].entry, EffectRecord):
                break
            if entry.kind not in WITHOUT_TEXT:
                self._made[at] = self._made[at]._replace(entry=change(entry))

    def entries(self) -> list[Entry]:
        return [*self._settled, *self._fresh()]

    def settle(self) -> list[Entry]:
        """All the entries. While this gives the same list, that has only grown."""
        self._settled += self._fresh()
        self._done = len(self._made)
        self._streaks.clear()
        return self._settled

    def _repeat(self, at: int) -> None:
        made = self._made[at]
        assert isinstance(made.entry, EffectRecord)
        self._made[at] = made._replace(entry=made.entry._replace(times=made.entry.times + 1))

    def _fresh(self) -> Iterator[Entry]:
        made = self._made[self._done :]
        names = {each.name for each in made} - {None}
        inner: dict[object, list[int]] = {}
        for at, each in enumerate(made):
            outer = next((name for name in reversed(each.within) if name in names), None)
            inner.setdefault(outer, []).append(at)

        def listed(outer: object, depth: int) -> Iterator[tuple[int, int]]:
            for at in _in_order(made, inner[outer]):
                yield at, depth
                if made[at].name is not None and made[at].name in inner:
                    yield from listed(made[at].name, depth + 1)

        waited = (at for at, each in enumerate(made) if each.entry.kind not in INSTANT)
        ranks, places = {at: rank for rank, at in enumerate(waited)}, count()
        for at, depth in listed(None, 0) if made else ():
            arrived = ranks[at] - next(places) if at in ranks else 0
            task = self._names.of(made[at].lane)
            yield made[at].entry._replace(task=task, depth=depth, arrived=arrived)
        for task in sorted({lane.task_name for lane in self.waiting.copy().values()}):
            used = self.latest_variables.get(task)
            yield EffectRecord(UNFINISHED, {}, json.dumps(used and {"variables": used}), task=task)


def _in_order(made: list[Made], places: list[int]) -> list[int]:
    """By their starts. Between two model requests from outside any task, by their tasks."""
    order = sorted(places, key=lambda at: made[at].started)
    slots, keys, group = [], {}, 0
    for slot, at in enumerate(order):
        if made[at].lane.task:
            slots.append(slot)
            keys[at] = group, made[at].lane.task
        else:
            group += made[at].entry.kind == "model"
    for slot, at in zip(slots, sorted(keys, key=keys.__getitem__), strict=True):
        order[slot] = at
    return order


class _Names:
    """For asyncio tasks and threads. The only one, or the only one that leads, needs no name."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._leaders: set[object] = set()
        self._main: object = None

    def add(self, lane: Lane) -> bool:
        """Whether that changes the names of earlier lanes."""
        if lane.task:
            return False
        self._numbers.setdefault(_caller(lane), len(self._numbers) + 1)
        if lane.leads:
            self._leaders.add(lane.owner)
        choice = self._leaders or self._numbers
        before, self._main = self._main, next(iter(choice)) if len(choice) == 1 else None
        return self._main is not before

    def of(self, lane: Lane) -> str:
        if lane.task:
            return lane.task_name
        if (caller := _caller(lane)) is self._main:
            return ""
        number = self._numbers[caller]
        return (
            lane.task_name or f"thread {number - (number > self._numbers.get(self._main, number))}"
        )


def _caller(lane: Lane) -> object:
    """A thread that enters one Host after another has a lane in each."""
    return lane.owner if lane.leads else lane
