"""Blocking a thread until another wakes it: what channels, locks and sleeps are built on."""

from __future__ import annotations

import sys
from _thread import TIMEOUT_MAX, allocate_lock, get_ident
from collections import OrderedDict
from time import monotonic
from types import FrameType
from typing import Any, TypeAlias

from ..host.active import current_host
from ..host.effects import Effect, handlers, perform
from ..host.lanes import current_lane
from ..locks import after_fork, mutex
from ..program.program import Program
from ..program.run import current_run
from ..shared import shared_variable
from ..values.text import INFINITY
from .deadlock import deadlock
from .family import Abandoned, Family, current_family, current_task

# How often code outside any task looks up from a wait, for a deadlock or a task's `os.exit`.
WATCH_SECONDS = 0.1

# Guards every channel, lock and queue, so that a `select` sees them all at one moment.
guard = mutex()

# Who waits, first come first, each with a note for whoever wakes it.
Queue: TypeAlias = "OrderedDict[Waiter, Any]"

# The waits that are under way, by thread. A thread is here for as long as its waiter may stand in
# a queue, and is not interrupted meanwhile: those behind it in `_woken` would wait for ever.
waiters: dict[int, Waiter] = {}

# Woken tasks that are yet to run. Each lets the next go: thousands would fight over the GIL.
_woken: OrderedDict[Waiter, None] = OrderedDict()

# The application's time limits and cancellations, each a Deadline of the host.
_deadlines = shared_variable("deadlines", ())


class Waiter:
    """One wait of one thread. `action` completes "waits to ..." in a report of deadlock."""

    __slots__ = (
        *("_deadlines", "_gate", "_woken", "_arrivals", "_lane", "_ticket"),
        *("action", "due", "frame", "outcome", "queues", "task"),
    )

    def __init__(self, action: str, due: float = INFINITY) -> None:
        self.action = action
        self.due = due  # When the wait ends by itself, on the monotonic clock.
        self.outcome: Any = None
        self.queues: list[Queue] = []
        self.task = current_task.get()
        self.frame: FrameType | None = None  # That of the caller of `wait`, while it lasts.
        self._deadlines, self._woken = _deadlines.get(), _woken
        # A recording lets a reply in only while no lane runs, so it hears of every wait.
        self._arrivals: Any = (session := current_host().session) and session.arrivals
        self._lane = self._arrivals and current_lane()
        self._ticket = None
        self._gate = allocate_lock()
        self._gate.acquire()

    def join(self, queue: Queue, note: Any = None) -> None:
        """Stand in line. Needs the guard."""
        queue.setdefault(self, note)
        self.queues.append(queue)
        waiters[get_ident()] = self

    def wake(self, outcome: Any = True) -> None:
        """End the wait with a result, or with an exception to raise. Needs the guard."""
        if self.outcome is not None:
            return
        self.outcome = outcome
        if self._lane and outcome and not isinstance(outcome, BaseException):
            self._ticket = self._arrivals.make_ready(self._lane)
        elif self._lane:
            self._arrivals.run(self._lane)
        for queue in self.queues:
            queue.pop(self, None)
        if self.task is not None:
            self._woken[self] = None
        if self.task is None or len(self._woken) == 1:
            self._gate.release()

    def wait(self) -> Any:
        """The outcome, or False if the wait fell due first. Call it without the guard."""
        thread, task = get_ident(), self.task
        self.frame = sys._getframe(1)
        try:
            waiters[thread] = self
            if task is not None and task.family.stopped:
                raise Abandoned
            if self._deadlines:
                self._heed_deadlines()
            if self._lane:
                with guard:
                    if self.outcome is None:
                        self._arrivals.rest(self._lane)
            longest, times = WATCH_SECONDS if task is None else TIMEOUT_MAX, 0
            while not self._gate.acquire(True, max(0, min(longest, self.due - monotonic()))):
                if monotonic() >= self.due:
                    break
                self._watch(times := times + 1)
        finally:
            with guard:
                waiters.pop(thread, None)
                self.frame = None
                if self.outcome is None:
                    self.wake(False)
                if task is not None:
                    woken = self._woken
                    was_first = next(iter(woken)) is self
                    del woken[self]
                    if was_first and woken:
                        next(iter(woken))._gate.release()
            if self._ticket:
                self._arrivals.await_turn(self._lane, self._ticket)
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        return self.outcome

    def abandon(self) -> None:
        """End a task that is blocked for ever. Live tasks must not queue behind it."""
        self._woken = OrderedDict()
        self.wake(Abandoned(self.action))

    def is_stuck(self) -> bool:
        """Whether it lasts until another thread ends it."""
        return self.outcome is None and self.due == INFINITY and self.frame is not None

    def can_be_interrupted(self) -> bool:
        return any(each.open_blocks and not each.for_models_only for each in self._deadlines)

    def _heed_deadlines(self) -> None:
        """All waits under a deadline fail at once, so that none takes another's end for success."""
        for deadline in self._deadlines:
            if not deadline.for_models_only and deadline.error():
                with guard:
                    for waiter in waiters.copy().values():
                        if deadline in waiter._deadlines:
                            waiter.wake(deadline.error())

    def _watch(self, times: int) -> None:
        """`times` counts the calls during this wait."""
        family = current_family()
        if family.ending is not None:
            raise family.ending
        self._heed_deadlines()
        if current_run():  # Outside a run, a thread of the application might end the wait.
            _raise_on_deadlock(family, self)


def _raise_on_deadlock(family: Family, own: Waiter) -> None:
    with guard:  # While it is held, no wait can end.
        tasks = family.tasks.copy()
        waits = [own, *(each for each in waiters.copy().values() if each.task in tasks)]
        if len(waits) > len(tasks) and family.tasks == tasks and all(map(Waiter.is_stuck, waits)):
            raise deadlock(family, {each.task: (each.frame, each.action) for each in waits})


def refuse_if_late() -> None:
    """Call it on finding a channel closed or a group finished: a deadline may have ended them."""
    for deadline in _deadlines.get():
        if not deadline.for_models_only and (error := deadline.error()):
            raise error


def wake_all(queue: Queue) -> None:
    """Needs the guard."""
    for waiter in list(queue):
        waiter.wake()


def sleep(seconds: float) -> None:
    if handlers.get():
        request = {"seconds": seconds if seconds < INFINITY else None}
        perform(Effect("sleep", request), lambda: pause(seconds))
    else:
        pause(seconds)


def pause(seconds: float) -> None:
    """A sleep that no recording holds."""
    Waiter("sleep", monotonic() + seconds).wait()


def stop_tasks(program: Program) -> None:
    """Free the threads of a finished program, in a process that lives on.

    Its suspended coroutines end now, and each task at its next wait.
    """
    family = program.state(Family)
    family.stopped = True
    with guard:
        for waiter in waiters.copy().values():
            if waiter.task in family.tasks:
                waiter.wake(Abandoned())
        for abandon in family.coroutines.copy():
            abandon()


@after_fork
def _forget_waits() -> None:
    """The parent's waiters keep the old `_woken`, where no task of the child stands behind them."""
    global _woken
    _woken = OrderedDict()
    waiters.clear()
