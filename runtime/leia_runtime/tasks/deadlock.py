"""Telling a program that can never go on from one that is only waiting."""

import sys
from _thread import get_ident
from collections import Counter
from types import FrameType

from ..program.program import Program, current_program
from ..report.stack import live_stack
from ..values.errors import LeiaError
from ..values.text import INFINITY
from .tasks import Family
from .threads import waiting_for
from .waiting import guard, waiter_of, waiters

_MOST_PLACES = 20


def raise_on_deadlock(family: Family, script: Program | None) -> None:
    """Called by a blocked thread that is not a task's.

    A script can be woken by its tasks, or by a thread that is inside its code. A library that
    Python called into can be woken by any thread of the application.
    """
    with guard:  # While it is held, no wait can end.
        tasks = sorted(family.tasks.copy(), key=lambda task: task.path)
        threads = [get_ident(), *(task.thread for task in tasks)]
        if not all(map(_is_stuck, threads)) or len(family.tasks) != len(tasks):
            return
        frames = sys._current_frames()
        for thread, frame in frames.items():
            is_idle = _is_stuck(thread) or waiting_for.get(thread, thread) is None
            if not is_idle and (script is None or current_program(frame) is script):
                return
        waits = [_describe(thread, frames) for thread in threads]
    raise LeiaError("\n  ".join(["deadlock: every task is blocked", *_summary(waits)]))


def _is_stuck(thread: int | None) -> bool:
    waiter = waiter_of(thread)
    return waiter is not None and waiter.outcome is None and waiter.due == INFINITY


def _describe(thread: int | None, frames: dict[int, FrameType]) -> tuple[str, str]:
    while thread not in waiters:
        thread = waiting_for[thread or 0]
    place = next(live_stack(frames[thread]), None)
    return f"{place}: " if place else "", waiters[thread].action


def _summary(waits: list[tuple[str, str]]) -> list[str]:
    (own_place, own_action), *of_tasks = waits
    lines = [f"{own_place}the program waits to {own_action}"]
    for (place, action), number in Counter(of_tasks).most_common(_MOST_PLACES):
        who = "a task waits" if number == 1 else f"{number} tasks wait"
        lines.append(f"{place}{who} to {action}")
    return lines
