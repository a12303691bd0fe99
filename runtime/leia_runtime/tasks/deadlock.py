"""The report of a run in which the program and all its tasks are blocked."""

from collections import Counter
from types import FrameType

from ..report.stack import live_stack
from ..values.errors import LeiaError
from .family import Family, Task

_MOST_PLACES = 20


def deadlock(family: Family, waits: dict[Task | None, tuple[FrameType | None, str]]) -> LeiaError:
    """`waits` has the frame and action of each task's wait, and under None the program's own."""
    described = {
        task: (str(next(live_stack(frame), "")), action) for task, (frame, action) in waits.items()
    }
    lines = [_line(*described.pop(None), "the program waits")]
    counts = Counter(described.values()) + family.blocked_for_ever
    for wait, number in sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:_MOST_PLACES]:
        lines.append(_line(*wait, "a task waits" if number == 1 else f"{number} tasks wait"))
    return LeiaError("\n  ".join(["deadlock: every task is blocked", *lines]))


def _line(place: str, action: str, who: str) -> str:
    return f"{place}: {who} to {action}" if place else f"{who} to {action}"
