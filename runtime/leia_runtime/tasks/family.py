"""What a program knows of its own tasks and coroutines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar, copy_context
from itertools import count

from ..host.journaling import journaling
from ..program.program import current_program
from ..program.run import current_run
from ..report.stack import Origin


class Abandoned(BaseException):
    """Unwinds a task or coroutine that nothing can use any more. Deferred calls do not run."""


class Family:
    """The live tasks and coroutines of one program."""

    def __init__(self) -> None:
        self.tasks: set[Task] = set()
        self.coroutines: set[Callable[[], None]] = set()  # For each, what abandons it.
        self.child_numbers: Iterator[int] = count(1)
        self.ending: BaseException | None = None  # What ends the whole program, as `os.exit` does.
        self.stopped = False
        # In a run: the first uncollected error of each `sync.group`, and under None that of `go`.
        self.failures: dict[object, Exception] = {}
        # In a run: the place and action of the tasks that were ended as blocked for ever.
        self.blocked_for_ever: Counter[tuple[str, str]] = Counter()


class Task:
    __slots__ = ("child_numbers", "context", "family", "origin", "path", "thread")

    def __init__(self) -> None:
        parent, self.family = current_task.get(), current_family()
        self.path = (*task_path(), next((parent or self.family).child_numbers))
        self.origin, self.context = Origin(), copy_context()
        self.child_numbers: Iterator[int] = count(1)
        self.thread: int | None = None
        if steps := journaling.get():
            self.context.run(journaling.set, steps.branch())


current_task: ContextVar[Task | None] = ContextVar("current_task", default=None)


def task_path() -> tuple[int, ...]:
    """The same on every run: `(2, 1)` is the first task of the second task, and `()` is no task."""
    task = current_task.get()
    return () if task is None else task.path


def current_family() -> Family:
    if task := current_task.get():
        return task.family
    return (run.program if (run := current_run()) else current_program()).state(Family)
