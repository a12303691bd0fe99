"""Tasks: the calls that `go` starts, each on a thread of its own."""

import sys
import time
from _thread import get_ident
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from ..host.active import current_host
from ..host.lanes import Lane, adopt, branch, current_lane, note_running
from ..program.program import Program, current_program
from ..program.run import current_run
from ..report.failure import failure_of
from ..report.stack import stack_of
from ..values.defer import unwinding
from ..values.errors import LeiaError
from ..values.faults import error_text
from ..values.kinds import type_name
from ..values.results import Value
from .family import Abandoned, Family, Task, current_family, current_task
from .reachability import Entry, Sleeper
from .reaper import unwatch, watch
from .threads import start_thread
from .waiting import waiters

# How long the end of a run waits for tasks that are in the middle of failing.
_UNWINDING_SECONDS = 1

# Called on a task's thread as it ends, with its error if it had one.
Collector: TypeAlias = Callable[[Exception | None], None]


class FirstTurn:
    """Under a recording, a new task runs until it waits, and only then does its starter go on."""

    def __init__(self, lane: Lane | None) -> None:
        session = lane and current_host().session
        self.lane, self._arrivals = lane, session.arrivals if session else None
        if self._arrivals:
            note_running(current_lane(), True)
            self._ticket = self._arrivals.make_ready(lane)

    def wait(self) -> None:
        if self._arrivals:
            self._arrivals.await_turn(self.lane, self._ticket)

    def make_way(self) -> None:
        """For the starter. Without a recording, too, a new thread mostly runs first."""
        if self._arrivals:
            starter = current_lane()
            self._arrivals.await_turn(starter, self._arrivals.make_ready(starter))

    def give_up(self) -> None:
        if self._arrivals:
            self._arrivals.withdraw(self._ticket)


def go(function: Value, /, *arguments: Value) -> tuple[()]:
    if not callable(function):
        raise LeiaError(f"attempt to call a {type_name(function)} value")
    start_task(Entry(function, arguments), _report_error)
    return ()


def start_task(entry: Entry, collect: Collector) -> None:
    task = Task()
    family = task.family
    if task.path == (1,) and (run := current_run()):
        run.finishers.append(partial(_raise_uncollected, family))
    lane = branch(task.path)
    turn = FirstTurn(lane)
    family.tasks.add(task)
    try:
        watch(task, partial(_asleep, task, entry))
        start_thread(task.context.run, _run, task, turn, current_program(), entry, collect)
    except Exception:
        _forget(task)
        turn.give_up()
        raise
    turn.make_way()


def note_failure(collector: object, error: Exception) -> None:
    """Make the run fail at its end, unless this key has left the family's `failures` by then."""
    if current_run():
        current_family().failures.setdefault(collector, error)


def _run(task: Task, turn: FirstTurn, program: Program, entry: Entry, collect: Collector) -> None:
    family, task.thread = task.family, get_ident()
    current_task.set(task)
    unwinding.set(False)
    adopt(turn.lane)
    try:
        turn.wait()
        program.call(entry.run)
    except Abandoned as abandoned:
        if abandoned.args and current_run():
            place = next(iter(stack_of(abandoned)), "")
            family.blocked_for_ever[str(place), abandoned.args[0]] += 1
    except Exception as error:
        unwinding.set(True)
        program.call(collect, error)
    except BaseException as ending:
        family.ending = family.ending or ending
        if run := current_run():
            run.interrupt(family.ending)
    else:
        collect(None)
    finally:
        _forget(task)
        note_running(turn.lane, False)


def _forget(task: Task) -> None:
    task.family.tasks.discard(task)
    unwatch(task)


def _report_error(error: Exception | None) -> None:
    if error is not None and (task := current_task.get()):
        note_failure(None, error)
        start = f" started at {place}" if (place := task.origin.place()) else ""
        sys.stderr.write(f"{failure_of(error)}\nnote: this ended only the task{start}\n")


def _raise_uncollected(family: Family) -> None:
    """A deferred `group.done()` can let the program end before the task's error has come out."""
    limit = time.monotonic() + _UNWINDING_SECONDS
    while any(map(_is_failing, family.tasks.copy())) and time.monotonic() < limit:
        time.sleep(0.001)
    for error in family.failures.copy().values():
        raise LeiaError(f"a task failed: {error_text(error)}").with_traceback(error.__traceback__)


def _is_failing(task: Task) -> bool:
    waiter = waiters.get(task.thread or 0)
    return task.context.get(unwinding, False) and (waiter is None or waiter.outcome is not None)


def _asleep(task: Task, entry: Entry) -> Sleeper | None:
    waiter = waiters.get(task.thread or 0)
    if waiter is None or not waiter.is_stuck() or waiter.can_be_interrupted() or not waiter.frame:
        return None
    return Sleeper(waiter.frame, entry, waiter.queues, waiter.abandon)
