"""Tasks: the calls that `go` starts, each on a thread of its own."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextvars import ContextVar, copy_context
from itertools import count
from types import FrameType
from typing import TYPE_CHECKING

from ..host.lanes import Lane, adopt, branch
from ..program.program import Program, current_program
from ..values.errors import LeiaError
from ..values.kinds import type_name
from ..values.results import Value

if TYPE_CHECKING:
    from ..report.stack import Origin
    from .threads import DeepThread
    from .waiting import Waiter


class Abandoned(BaseException):
    """Unwinds a task or coroutine that nothing can use any more."""


class Family:
    """The live tasks and coroutines of one program."""

    def __init__(self) -> None:
        self.tasks: set[Task] = set()
        self.coroutines: set[Callable[[], None]] = set()  # For each, what abandons it.
        self.woken: OrderedDict[Waiter, None] = OrderedDict()
        self.child_numbers: Iterator[int] = count(1)
        self.lead: DeepThread | None = None  # The thread of the program's own code.
        self.ending: BaseException | None = None  # What ends the whole program, as `os.exit` does.
        self.stopped = False


class Task:
    __slots__ = ("child_numbers", "family", "origin", "path", "thread")

    def __init__(self, family: Family, path: tuple[int, ...], origin: Origin) -> None:
        self.family = family
        self.path = path
        self.origin = origin
        self.child_numbers: Iterator[int] = count(1)
        self.thread: int | None = None


current_task: ContextVar[Task | None] = ContextVar("current_task", default=None)


def task_path() -> tuple[int, ...]:
    """The same on every run: `(2, 1)` is the first task of the second task, and `()` is no task."""
    task = current_task.get()
    return () if task is None else task.path


def running_script() -> Program | None:
    """The program whose file this thread is running. None if Python called into a library."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        code = frame.f_code
        is_entry = code.co_name in ("main", "<module>") and "__leia__" in frame.f_globals
        if is_entry or "__leia_place__" in code.co_varnames + code.co_cellvars:
            return current_program(frame)
        frame = frame.f_back
    return None


def current_family() -> Family:
    task = current_task.get()
    return task.family if task else (running_script() or current_program()).state(Family)


def go(function: Value, /, *arguments: Value) -> tuple[()]:
    from ..report.stack import Origin
    from .threads import start_thread, this_thread

    if not callable(function):
        raise LeiaError(f"attempt to call a {type_name(function)} value")
    program, family, parent = current_program(), current_family(), current_task.get()
    if parent is None:
        family.lead = family.lead or this_thread()
    task = Task(family, (*task_path(), next((parent or family).child_numbers)), Origin())
    lane = branch(task.path)
    family.tasks.add(task)
    try:
        start_thread(copy_context().run, _run, task, lane, program, function, arguments)
    except Exception:
        family.tasks.discard(task)
        raise
    return ()


def _run(
    task: Task, lane: Lane | None, program: Program, function: Value, arguments: tuple[Value, ...]
) -> None:
    family, task.thread = task.family, get_ident()
    current_task.set(task)
    adopt(lane)
    try:
        program.call(function, *arguments)
    except Abandoned:
        pass
    except Exception as error:
        from ..report.stack import report

        start = f" started at {place}" if (place := task.origin.place()) else ""
        sys.stderr.write(f"{report(error)}\nnote: this ended only the task{start}\n")
    except BaseException as ending:
        family.ending = family.ending or ending
        if family.lead is not None:
            family.lead.interrupt_join(family.ending)
    finally:
        family.tasks.discard(task)
