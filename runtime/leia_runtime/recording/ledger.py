"""Which entries of a recording have been used, and which one a lane must ask for next."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice

from ..host.lanes import Lane
from .drift import differences
from .masking import GAP, Masks, stands_for
from .matching import Compared, Matcher, side_by_side
from .records import INSTANT, UNFINISHED, Record, Records

# How many unused entries are searched for the one that a changed request most resembles.
_NEARBY = 64


class Ledger:
    """An entry is known by its place in `entries`. The caller holds a lock."""

    def __init__(self, records: Records, any_order: bool) -> None:
        self.entries, self._is_new = records.entries, records.covers_effects
        self._any_order, self._others_seen = any_order, False
        # The kinds that must come in the recorded order, and must all be asked for.
        self.required = {"model", *["mcp", "network", "command"] * records.covers_effects}
        # How many more times each can be used, and how many model requests have been.
        self.left = [1 if isinstance(each, Record) else each.times for each in self.entries]
        self.cursor = 0
        # How far each lane has come in the entries of each recorded task.
        self._reached: dict[tuple[object, str], int] = {}
        # The recorded task that each Python thread is taken for.
        self._taken_for: dict[Lane, str] = {}
        tasks = dict.fromkeys(each.task for each in self.entries)
        self._threads = (task for task in tasks if task.startswith("thread"))
        self.unfinished = {each.task for each in self.entries if each.kind == UNFINISHED}
        # The places in their order of arrival, and each one's rank in that.
        waited = [at for at, each in enumerate(self.entries) if each.kind not in INSTANT]
        order = sorted((rank + self.entries[at].arrived, at) for rank, at in enumerate(waited))
        self._arrivals = [at for _, at in order]
        self.ranks = {at: rank for rank, at in enumerate(self._arrivals)}
        self._skipped: set[int] = set()
        # Whether a recorded text that has gaps matches the one that was sent.
        self.fills: Callable[[str, str], bool] = stands_for
        self.index(())

    def index(self, masks: Masks) -> None:
        self.matcher = Matcher(masks, is_old=not self._is_new)
        self.compared = [
            self.matcher.recorded(
                each.exchange.request if isinstance(each, Record) else each, each.task
            )
            for each in self.entries
        ]
        # Places, last first, by (a key, or a kind for any of that kind; the task, or None for any).
        # Most hold one place, for which a deque would take ten times the memory.
        self._queues: dict[tuple[Hashable, str | None], list[int]] = {}
        # The places of equal requests, by the task that made them.
        self._copies: dict[Hashable, dict[str, list[int]]] = {}
        for at, (entry, compared) in enumerate(zip(self.entries, self.compared, strict=True)):
            self._copies.setdefault(compared.body, {}).setdefault(entry.task, []).append(at)
            for key in (entry.kind, *compared.keys):
                for task in (None, entry.task):
                    self._queues.setdefault((key, task), []).append(at)
        for queue in self._queues.values():
            queue.reverse()

    def first(self, keys: Iterable[Hashable], task: str | None = None) -> int | None:
        """The first unused entry under any of the keys or kinds."""
        heads = []
        for key in keys:
            queue = self._queues.get((key, task))
            while queue and not self.left[queue[-1]]:
                queue.pop()
            if queue:
                heads.append(queue[-1])
        return min(heads, default=None)

    def equal(self, sent: Compared, lane: Lane) -> int | None:
        """The unused entry that matches, by preference one of the lane's own."""
        self._others_seen |= not lane.leads
        tasks = self._task_of(lane, sent.kind), None
        for task in tasks:
            if (at := self.first(sent.keys, task)) is not None:
                return at
        nearby = (at for task in tasks for at in self._unused_nearby(sent.kind, task))
        return next((at for at in nearby if self._differs_in_gaps(at, sent)), None)

    def in_order(self, at: int, lane: Lane) -> bool:
        """A lane's requests must be a subsequence of each recorded task's.

        It may draw on several, since the workers of a pool share out its jobs anew on each run.
        """
        task, copies = self.entries[at].task, self._copies[self.compared[at].body]
        if self.entries[at].kind not in self.required:
            return True
        if not task and self._is_strict(lane) and at != self.first(self.required, task):
            return False
        if self._any_order or len(copies) > 1:  # Any of several tasks' records may be meant.
            return True
        if not (lane.leads or lane.task_name):
            self._taken_for[lane] = task
        # An asyncio task goes on from one Host to the next. A pool's thread starts a new job.
        caller = (lane.leads and lane.asyncio_task) or lane
        later = bisect_right(copies[task], self._reached.get((caller, task), -1))
        if later == len(copies[task]):
            return False
        self._reached[caller, task] = copies[task][later]
        return True

    def take(self, at: int | None, lane: Lane) -> bool:
        """Use the entry, if there is one and the lane may have it now."""
        if at is None or not self.in_order(at, lane):
            return False
        self.use(at)
        return True

    def is_cut_off(self, lane: Lane, equal: int | None) -> bool:
        """Whether a task has come to the wait that the recorded run's end left it in.

        An `equal` entry of another task is then for that task.
        """
        task = lane.task_name
        if (
            not (lane.task and task in self.unfinished)
            or self.first(self.required, task) is not None
        ):
            return False
        return equal is None or self.entries[equal].task != task

    def expected(self, sent: Compared, lane: Lane, equal: int | None) -> int | None:
        """The entry of its kind that a request which matches none was most likely meant for."""
        strict = self._is_strict(lane)
        if equal is not None and not strict:
            return equal
        own = self.first([sent.kind], lane.task_name) if strict or lane.task else None
        if own is not None or lane.is_named:
            return own
        text = sent.summary()
        nearby = self._unused_nearby(sent.kind, None)
        return max(
            nearby, key=lambda at: _likeness(text, self.compared[at].summary()), default=None
        )

    def passed_over(self, lane: Lane) -> int | None:
        """The entry that the lane had to ask for before any other."""
        return self.first(self.required, lane.task_name) if self._is_strict(lane) else None

    def use(self, at: int) -> None:
        self.left[at] -= 1
        self.cursor += self.entries[at].kind == "model"

    def skip_within(self, outer: int) -> list[int]:
        """Use up what happened within an effect, since that does not run. Gives their places."""
        end, depth = outer + 1, self.entries[outer].depth
        while end < len(self.entries) and self.entries[end].depth > depth:
            end += 1
        inner = [at for at in range(outer + 1, end) if self.left[at]]
        for at in inner:
            self.use(at)
            self.left[at] = 0
        self._skipped.update(inner)
        return inner

    def is_early(self, passed: int, rank: int) -> bool:
        """Whether something is yet to arrive whose rank lies between these."""
        return any(self._arrivals[each] not in self._skipped for each in range(passed + 1, rank))

    def _task_of(self, lane: Lane, kind: str) -> str:
        """A thread has no name that lasts, and a reading of the clock does not say whose it is."""
        if lane.leads or lane.task_name or kind in self.required:
            return lane.task_name
        if lane not in self._taken_for:
            self._taken_for[lane] = next(self._threads, "")
        return self._taken_for[lane]

    def _is_strict(self, lane: Lane) -> bool:
        """Whether a record that the lane skips cannot be for someone else."""
        return lane.is_alone and not (self._any_order or self._others_seen)

    def _unused_nearby(self, kind: str, task: str | None) -> Iterator[int]:
        self.first([kind], task)
        queue = self._queues.get((kind, task), [])
        return (at for at in islice(reversed(queue), _NEARBY) if self.left[at])

    def _differs_in_gaps(self, at: int, sent: Compared) -> bool:
        recorded = self.compared[at]
        if len(recorded.messages) != len(sent.messages):
            return False
        texts = (str(recorded.rest), *recorded.messages, *recorded.tools)
        if not any(re.search(GAP, text) for text in texts):
            return False
        return all(
            isinstance(old, str) and isinstance(new, str) and self.fills(old, new)
            for _, old, new in differences(*side_by_side(recorded, sent))
        )


def _likeness(one: str, other: str) -> int:
    """How much two texts share at their starts and ends."""
    shared = os.path.commonprefix
    return len(shared([one, other])) + len(shared([one[::-1], other[::-1]]))
