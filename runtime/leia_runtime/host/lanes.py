"""Lanes: the requests of one Leia task, asyncio task or thread, which follow one another.

A replay checks the order within each lane. A thread that works for a caller must `adopt` the
caller's lane, since a copied context alone may as well belong to something that runs beside it.
There are lanes only once a Host that records or replays has been entered.
"""

import sys
from contextvars import ContextVar
from itertools import count

from ..shared import shared_variable
from .active import current_host


class Lane:
    """`task` is the path of a Leia task. The lane that `leads` is that of the Host's maker."""

    def __init__(self, task: tuple[int, ...] = (), leads: bool = False) -> None:
        self.task, self.leads = task, leads
        self.task_name = ".".join(map(str, task))
        self.asyncio_task = _asyncio_task()
        self.owner = self.asyncio_task or _thread()
        # Whether nothing is known to run beside it. Any `await` lets other asyncio tasks run.
        self.is_alone = leads and not self.asyncio_task
        # Whether its name says whose it is in every run, so that no other lane's entry is its own.
        self.is_named = False
        # What runs or is at rest. A pool's thread has a lane for each job, one after another.
        self.runner = self.owner
        # Numbers the asyncio tasks that it starts, which come to need a lane in a fixed order.
        self.children = count(1)


# A lane, and the asyncio task or thread that may use it.
_held: ContextVar[tuple[Lane, object] | None] = shared_variable("lane", None)


def current_lane() -> Lane | None:
    if (held := _held.get()) is None:
        return None
    lane, holder = held
    if holder is not (_asyncio_task() or _thread()):
        parent = lane
        adopt(lane := Lane())
        if lane.asyncio_task:
            lane.task_name = f"{parent.task_name or 'async'}.{next(parent.children)}"
    return lane


def adopt(lane: Lane | None) -> None:
    """Make this the lane of the running asyncio task or thread."""
    if lane is not None:
        _held.set((lane, _asyncio_task() or _thread()))


def branch(task: tuple[int, ...] = ()) -> Lane | None:
    """A new lane, for something that will run beside the caller."""
    if (lane := current_lane()) is None:
        return None
    lane.is_alone = False
    branched = Lane(task)
    branched.runner = branched
    return branched


def lend() -> Lane | None:
    """Give the caller's lane to work that it does not wait for. It may adopt it again after."""
    lane = current_lane()
    adopt(branch())
    return lane


def change_lane(task: tuple[int, ...], name: str) -> None:
    """Go on in a lane of this name, whose order is its own, until the old one is adopted again."""
    from copy import copy

    if lane := current_lane():
        lane.is_alone = False
        adopt(lane := copy(lane))
        lane.task, lane.task_name, lane.leads, lane.is_named = task, name, False, True


def note_running(lane: Lane | None, is_running: bool) -> None:
    """Tell a recording that a lane has started or stopped. Replies are let in when none runs."""
    if lane and (session := current_host().session) and (arrivals := session.arrivals):
        (arrivals.run if is_running else arrivals.rest)(lane)


def _asyncio_task() -> object:
    try:
        return sys.modules["asyncio"].current_task()  # Importing it would slow every start.
    except (KeyError, AttributeError, RuntimeError):
        return None


def _thread() -> object:
    from threading import current_thread

    return current_thread()
