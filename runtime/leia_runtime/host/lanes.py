"""Which requests are known to follow one another: those of one task, or of one thread."""

from __future__ import annotations

import threading
from _thread import get_ident
from contextvars import ContextVar

from ..core.shared import shared_variable
from ..core.tasks import task_path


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
        return self.leads and self._threads.issuperset(threading.enumerate())


lane_variable: ContextVar[Lane | None] = shared_variable("lane", None)


def current_lane() -> Lane:
    lane = lane_variable.get()
    if lane is None or lane.thread != get_ident():
        lane_variable.set(lane := Lane(leads=False))
    return lane


def carry_on() -> None:
    """Say that this thread carries on for the one that entered the Host, which only waits."""
    waiting = lane_variable.get()
    lane_variable.set(Lane(leads=waiting is not None and waiting.leads))
