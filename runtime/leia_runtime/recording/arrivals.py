"""Letting replies and outcomes reach a run's lanes one at a time, so that their order repeats.

The next one is let in when every lane is at rest: blocked, ended, or waiting for a reply itself.
A task that starts or is woken waits in the same way, ahead of any reply, so no two lanes race.
A recorder notes that order, and a replay follows it. If the program has drifted, and all are at
rest with the expected request not made, the earliest of those that were made goes first.
"""

from __future__ import annotations

from _thread import LockType, allocate_lock
from collections import Counter
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from time import monotonic, process_time
from typing import NamedTuple, TypeAlias
from weakref import WeakSet

from ..host.lanes import Lane
from ..locks import mutex

# How long a lane that runs can hold up the others. It may be blocked where we cannot see.
_TASK_SECONDS = 0.25
# The same for a Python thread, which never says that it is at rest.
_THREAD_SECONDS = 0.005
# How long a replay waits for a tool or command that runs again, and that ended earlier.
_LIVE_SECONDS = 5.0
# A process that gets less than this share of a processor is taken to be blocked.
_BUSY_SHARE = 0.05
# The rank of a lane that has nothing to wait for but its turn.
_READY = -1
# Stands for the Python code that starts threads, which has no lane that we could see running.
_STARTER = object()

# A place in line: its rank, its number, and the lock on which its lane sleeps.
Ticket: TypeAlias = tuple[int, int, LockType]


class _Hold(NamedTuple):
    """It lasts for `seconds` of processor time, so that a loaded machine keeps the order.

    It also ends if as many seconds pass on the clock with the process idle.
    """

    seconds: float
    # When to look at it again, by the clock.
    due: float
    # The processor time at its start, and at the last look.
    began: float
    seen: float

    def renewed(self, now: float) -> _Hold | None:
        if now < self.due:
            return self
        used = process_time()
        if used - self.began >= self.seconds or used - self.seen < self.seconds * _BUSY_SHARE:
            return None
        return self._replace(due=now + self.seconds, seen=used)


def _hold(seconds: float) -> _Hold:
    return _Hold(seconds, monotonic() + seconds, used := process_time(), used)


class Arrivals:
    """`is_early(passed, rank)` tells if a replay still expects one whose rank lies between.

    If `has_threads`, that may come from a Python thread or asyncio task that is yet to be seen.
    """

    def __init__(
        self, is_early: Callable[[int, int], bool] = lambda *_: False, has_threads: bool = False
    ) -> None:
        self._is_early, self._has_threads = is_early, has_threads
        self._lock, self._tickets = mutex(), count()
        # The lanes that run, and for those that still hold up the others, for how long.
        self._running: set[object] = set()
        self._holding: dict[object, _Hold] = {}
        # Those that start or wait for Leia tasks, or are one, and so say when they are at rest.
        self._in_leia: set[object] = set()
        self._outside: Counter[object] = Counter()
        self._threads: WeakSet[object] = WeakSet()
        self._waiting: list[Ticket] = []  # A heap.
        self._stirred = 0.0
        # The highest rank that was let in. Those below it are no longer waited for.
        self._passed = -1

    def run(self, lane: Lane) -> None:
        with self._lock:
            self._in_leia.add(lane.runner)
            self._run(lane)

    def rest(self, lane: Lane) -> None:
        with self._lock:
            self._rest(lane)

    def go_outside(self, lane: Lane, step: int = 1) -> None:
        """The lane begins a live request or effect. With a `step` of -1 it has ended that."""
        with self._lock:
            self._outside[lane.runner] += step
            if self._outside[lane.runner] <= 0:
                del self._outside[lane.runner]
            if step > 0:
                self._rest(lane)
            else:
                self._run(lane)

    def is_still(self) -> bool:
        return not (self._running or self._outside or self._waiting)

    def enter(self, lane: Lane, rank: int = 0) -> None:
        """Wait for the lane's turn. Those of one rank go in the order in which they came."""
        if not (lane.leads or lane.task or lane.asyncio_task):
            with self._lock:
                if lane.runner not in self._threads:
                    # Whoever started it may be starting more, and not yet waiting for results.
                    self._threads.add(lane.runner)
                    self._holding[_STARTER] = _hold(_THREAD_SECONDS)
        self.await_turn(lane, self._line_up(rank))

    def make_ready(self, lane: Lane) -> Ticket:
        """For whoever starts or wakes the lane. Its thread must then `await_turn`."""
        with self._lock:
            self._in_leia.add(lane.runner)
        return self._line_up(_READY)

    def withdraw(self, ticket: Ticket) -> None:
        with self._lock:
            self._waiting[:] = sorted(each for each in self._waiting if each is not ticket)
            self._wake_first()

    def _line_up(self, rank: int) -> Ticket:
        signal = allocate_lock()
        signal.acquire()
        with self._lock:
            heappush(self._waiting, ticket := (rank, next(self._tickets), signal))
        return ticket

    def await_turn(self, lane: Lane, own: Ticket) -> None:
        rank, _, signal = own
        with self._lock:
            self._rest(lane)
        try:
            while True:
                with self._lock:
                    delay = self._delay(lane, rank) if self._waiting[0] is own else -1
                    if not delay:
                        heappop(self._waiting)
                        self._passed = max(self._passed, rank)
                        self._run(lane)
                        return self._wake_first()
                signal.acquire(timeout=delay)
        except BaseException:
            self.withdraw(own)
            raise

    # The rest needs the lock.

    def _run(self, lane: Lane) -> None:
        self._stirred = monotonic()
        self._running.add(lane.runner)
        is_seen = lane.runner in self._in_leia or lane.asyncio_task and not lane.leads
        self._holding[lane.runner] = _hold(_TASK_SECONDS if is_seen else _THREAD_SECONDS)

    def _rest(self, lane: Lane) -> None:
        self._stirred = monotonic()
        self._running.discard(lane.runner)
        self._holding.pop(lane.runner, None)
        if not self._holding:
            self._wake_first()

    def _wake_first(self) -> None:
        if self._waiting and self._waiting[0][2].locked():
            self._waiting[0][2].release()

    def _delay(self, lane: Lane, rank: int) -> float:
        """How long the first in line must wait before it looks again."""
        now = monotonic()
        holds = ((runner, hold.renewed(now)) for runner, hold in self._holding.items())
        self._holding = {runner: hold for runner, hold in holds if hold}
        if self._holding:
            return min(hold.due for hold in self._holding.values()) - now
        if not self._is_early(self._passed, rank):
            return 0
        patience = _TASK_SECONDS * self._has_threads
        if self._outside:
            # A tool that runs live may be waiting, unseen, for the Python code that this holds up.
            is_reader = lane.runner is lane  # It has lent its own lane to a stream.
            is_application = (lane.leads or is_reader) and lane.runner not in self._in_leia
            holds_python = is_application or lane.runner in self._outside
            patience = _TASK_SECONDS if holds_python else _LIVE_SECONDS
        if (left := self._stirred + patience - now) > 0:
            return left
        self._has_threads = False  # They have another order in this run, so do not wait again.
        return 0
