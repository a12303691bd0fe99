"""Running jobs side by side. As Leia tasks they can wait for each other, and a deadlock is seen."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Generic, TypeVar

from ..host.lanes import Lane, adopt, branch, current_lane
from ..values.errors import ModelError
from .reachability import Entry
from .tasks import start_task
from .waiting import Queue, Waiter, guard, wake_all

Outcome = TypeVar("Outcome")


class Together(Generic[Outcome]):
    """`failed` makes an outcome of what a job raises, and `stops` says whether one is the end."""

    def __init__(
        self, failed: Callable[[BaseException], Outcome], stops: Callable[[Outcome], object]
    ) -> None:
        self._failed, self._stops = failed, stops
        self._outcomes: dict[int, Outcome] = {}
        self._ended: SimpleQueue[Outcome] = SimpleQueue()
        self._waiters: Queue = OrderedDict()

    def run(self, jobs: Iterator[Callable[[], Outcome]], most: int, first: int) -> list[Outcome]:
        """The outcomes, in order. A job that has to wait for room is not taken after a stop.

        The jobs are numbered from `first`, which gives each the same lane on every run.
        """
        running = 0
        for number, job in enumerate(jobs, first):
            self._start(job, number)
            if running + 1 < most:
                running += 1
            elif self._stops(self._next_ended()):
                break
        for _ in range(running):
            self._next_ended()
        return [self._outcomes[number] for number in sorted(self._outcomes)]

    def _start(self, job: Callable[[], Outcome], number: int) -> None:
        # No task that `go` starts has a 0 in its path.
        lane = (own := current_lane()) and branch((*own.task, 0, number))
        try:
            start_task(Entry(self._perform, (job, number, lane)), lambda _: None)
        except Exception as refused:  # There is no thread to be had.
            self._end(number, self._failed(refused))

    def _perform(self, job: Callable[[], Outcome], number: int, lane: Lane | None) -> None:
        if lane and (started := current_lane()):
            lane.runner = started.runner
        adopt(lane)
        try:
            outcome = job()
        except BaseException as raised:
            outcome = self._failed(raised)
        self._end(number, outcome)

    def _end(self, number: int, outcome: Outcome) -> None:
        with guard:
            self._outcomes[number] = outcome
            self._ended.put(outcome)
            wake_all(self._waiters)

    def _next_ended(self) -> Outcome:
        waiter = None
        with guard:
            if self._ended.empty():
                waiter = Waiter("finish its tool calls")
                waiter.join(self._waiters)
        if waiter:
            # A cancellation ends the jobs' waits too. A job that runs on still has an outcome.
            with suppress(ModelError):
                waiter.wait()
        return self._ended.get()
