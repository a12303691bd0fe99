"""Waits that only another thread can end: those on channels, locks and wait groups."""

from __future__ import annotations

import gc
from types import CellType, FrameType

from ..program.run import current_run
from .deadlock import deadlock
from .family import current_family
from .waiting import Waiter, guard, waiters


class Blocked(Waiter):
    """Outside a run, a wait is a deadlock only if no other thread can reach what it waits on."""

    __slots__ = ()

    def _watch(self, times: int) -> None:
        super()._watch(times)
        # The proof is costly, so it is tried at doubling intervals.
        if self.task is None and times.bit_count() == 1 and not current_run():
            with guard:
                if self._is_unwakeable():
                    raise deadlock(current_family(), {None: (self.frame, self.action)})

    def _is_unwakeable(self) -> bool:
        stuck = {each.task for each in waiters.copy().values() if each.is_stuck()}
        if not (self.frame and self.is_stuck() and stuck.issuperset(current_family().tasks.copy())):
            return False
        from .reachability import IS_POSSIBLE, Entry, Sleeper, unwakeable
        from .reaper import sleepers

        frames = _program_frames(self.frame)
        if not (IS_POSSIBLE and frames):
            return False
        own = Sleeper(
            self.frame, Entry(None), self.queues, self.abandon, frames[-1].f_back, _cells(frames)
        )
        return any(each is own for each in unwakeable([own, *sleepers()]))


def _program_frames(frame: FrameType | None) -> list[FrameType]:
    """Those of generated code, innermost first. What the application's frames hold is in use."""
    frames = []
    while frame is not None:
        frames += [frame] * ("__leia__" in frame.f_globals)
        frame = frame.f_back
    return frames


def _cells(frames: list[FrameType]) -> tuple[CellType, ...]:
    """The cells of the frames' captured variables, where no other cell has the same contents.

    A frame does not show its cells, so they have to be found in the heap.
    """
    captured = [frame.f_locals.get(name) for frame in frames for name in frame.f_code.co_cellvars]
    values = list(filter(gc.is_tracked, captured))
    holders: dict[int, list[CellType]] = {}
    for cell in gc.get_referrers(*values) if values else ():
        for contents in gc.get_referents(cell) if type(cell) is CellType else ():
            holders.setdefault(id(contents), []).append(cell)
    return tuple(found[0] for each in values if len(found := holders.get(id(each), [])) == 1)
