"""Running a program so that nothing of it goes on afterwards, in a process that lives on."""

import sys
from collections.abc import Callable
from threading import get_ident

from leia_runtime.host.deadline import Deadline
from leia_runtime.program.program import Program
from leia_runtime.report.stack import live_stack
from leia_runtime.running.script import GRACE_SECONDS, call_deeply
from leia_runtime.tasks.tasks import Abandoned, Family
from leia_runtime.tasks.threads import waiting_for
from leia_runtime.tasks.waiting import guard, stop_tasks, waiters


def run_to_end(program: Program, function: Callable[[], object], seconds: float | None) -> object:
    """Call `function`, which runs `program`. If it overlooks its time limit, raise OutOfTime."""
    running: list[int | None] = []

    def call() -> object:
        running.append(get_ident())
        try:
            return function()
        finally:
            running.clear()

    try:
        with Deadline(seconds):
            return call_deeply(call, seconds and seconds + GRACE_SECONDS)
    finally:
        with guard:  # So that no thread is stopped with a channel half changed.
            for thread in [*running, *(task.thread for task in list(program.state(Family).tasks))]:
                _interrupt(thread)
        stop_tasks(program)


def _interrupt(thread: int | None) -> None:
    """Unwind a thread that is busy in Leia code, or the coroutine that it is waiting for."""
    while thread in waiting_for and thread is not None:
        thread = waiting_for.get(thread)
    if thread is None or thread in waiters:
        return
    frame = sys._current_frames().get(thread)
    if frame and any(live_stack(frame)):
        from ctypes import c_ulong, py_object, pythonapi

        pythonapi.PyThreadState_SetAsyncExc(c_ulong(thread), py_object(Abandoned))
