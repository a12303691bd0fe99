"""Which requests are known to follow one another: those of one task, or of one thread."""

from __future__ import annotations

import threading
from _thread import get_ident
from contextvars import ContextVar

from ..shared import shared_variable
from ..tasks.tasks import task_path
from ..tasks.threads import waiting_for


class Lane:
    """`leads` is true for the code that set up the Host, as against what runs beside it."""

    def __init__(self, leads: bool) -> None:
        self.thread = get_ident()
        self.task = task_path()
        self.task_name = ".".join(map(str, self.task))
        self.leads = leads
        self._threads = frozenset(threading.enumerate() if leads else ())

    def is_alone(self) -> bool:
        """Whether no thread has started, since this lane did, that might make a request too."""
        return self.leads and all(
            thread in self._threads
            or self.runs_on(thread.ident)
            or waiting_for.get(thread.ident or 0, 0) is None  # A suspended coroutine.
            for thread in threading.enumerate()
        )

    def runs_on(self, thread: int | None) -> bool:
        """Whether that is the lane's own thread, or a coroutine's for which it waits."""
        current: int | None = self.thread
        while current is not None and current != thread:
            current = waiting_for.get(current)
        return current is not None


lane_variable: ContextVar[Lane | None] = shared_variable("lane", None)


def current_lane() -> Lane:
    lane = lane_variable.get()
    if lane is None or not lane.runs_on(get_ident()):
        lane_variable.set(lane := Lane(leads=False))
    return lane


def carry_on() -> None:
    """Say that this thread carries on for the one that entered the Host, which only waits."""
    waiting = lane_variable.get()
    lane_variable.set(Lane(leads=waiting is not None and waiting.leads))
