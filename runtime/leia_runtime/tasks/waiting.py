"""Blocking a thread until another wakes it: what channels, locks and sleeps are built on."""

from __future__ import annotations

from _thread import TIMEOUT_MAX, allocate_lock, get_ident
from collections import OrderedDict
from time import monotonic
from typing import Any, TypeAlias

from ..program.program import Program
from ..shared import shared_variable
from ..values.text import INFINITY
from .tasks import Abandoned, Family, current_family, current_task, running_script

# How often code outside any task looks up from a wait, for a deadlock or a task's `os.exit`.
WATCH_SECONDS = 0.1

# Guards every channel, lock and queue, so that a `select` sees them all at one moment.
guard = allocate_lock()

# Who waits, first come first, each with a note for whoever wakes it.
Queue: TypeAlias = "OrderedDict[Waiter, Any]"

# The waits that are under way, by thread.
waiters: dict[int, Waiter] = {}

# The application's time limits and cancellations, each a Deadline of the host.
_deadlines = shared_variable("deadlines", ())


class Waiter:
    """One wait of one thread. `action` completes "waits to ..." in a report of deadlock."""

    __slots__ = ("_deadlines", "_gate", "_queues", "_task", "action", "due", "outcome")

    def __init__(self, action: str, due: float = INFINITY) -> None:
        self.action = action
        self.due = due  # When the wait ends by itself, on the monotonic clock.
        self.outcome: Any = None
        self._queues: list[Queue] = []
        self._task = current_task.get()
        self._deadlines = _deadlines.get()
        self._gate = allocate_lock()
        self._gate.acquire()

    def join(self, queue: Queue, note: Any = None) -> None:
        """Stand in line. Needs the guard."""
        queue.setdefault(self, note)
        self._queues.append(queue)

    def wake(self, outcome: Any = True) -> None:
        """End the wait with a result, or with an exception to raise. Needs the guard."""
        if self.outcome is not None:
            return
        self.outcome = outcome
        for queue in self._queues:
            queue.pop(self, None)
        # Each woken task lets the next one go: thousands at once would fight over the GIL.
        if self._task is not None:
            self._task.family.woken[self] = None
        if self._task is None or len(self._task.family.woken) == 1:
            self._gate.release()

    def wait(self) -> Any:
        """The outcome, or False if the wait fell due first. Call it without the guard."""
        thread, task = get_ident(), self._task
        waiters[thread] = self
        try:
            if task is not None and task.family.stopped:
                raise Abandoned
            if self._deadlines:
                self._heed_deadlines()
            longest = WATCH_SECONDS if task is None else TIMEOUT_MAX
            while not self._gate.acquire(True, max(0, min(longest, self.due - monotonic()))):
                if monotonic() >= self.due:
                    break
                self._watch()
        finally:
            del waiters[thread]
            with guard:
                if self.outcome is None:
                    self.wake(False)
                if task is not None:
                    woken = task.family.woken
                    was_first = next(iter(woken)) is self
                    del woken[self]
                    if was_first and woken:
                        next(iter(woken))._gate.release()
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        return self.outcome

    def _heed_deadlines(self) -> None:
        """All waits under a deadline fail at once, so that none takes another's end for success."""
        for deadline in self._deadlines:
            if not deadline.for_models_only and deadline.error():
                with guard:
                    for waiter in waiters.copy().values():
                        if deadline in waiter._deadlines:
                            waiter.wake(deadline.error())

    def _watch(self) -> None:
        family = current_family()
        if family.ending is not None:
            raise family.ending
        self._heed_deadlines()
        if self.due == INFINITY:
            from .deadlock import raise_on_deadlock

            raise_on_deadlock(family, running_script())


def wake_all(queue: Queue) -> None:
    """Needs the guard."""
    for waiter in list(queue):
        waiter.wake()


def sleep(seconds: float) -> None:
    Waiter("sleep", monotonic() + seconds).wait()


def waiter_of(thread: int | None) -> Waiter | None:
    """The wait that holds a thread up, perhaps by way of a coroutine that it resumed."""
    from .threads import waiting_for

    while thread is not None and thread not in waiters:
        thread = waiting_for.get(thread)
    return waiters.get(thread) if thread is not None else None


def stop_tasks(program: Program) -> None:
    """Free the threads of a finished program, in a process that lives on.

    Its suspended coroutines end now, and each task at its next wait.
    """
    family = program.state(Family)
    family.stopped = True
    with guard:
        for task in list(family.tasks):
            if waiter := waiter_of(task.thread):
                waiter.wake(Abandoned())
        for abandon in family.coroutines.copy():
            abandon()
