"""Undoing what a run leaves behind in its process: threads, limits, folder and environment."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from itertools import islice
from threading import Thread
from traceback import walk_stack
from types import FrameType

from leia_runtime.tooling import (
    RECURSION_LIMIT,
    Abandoned,
    Family,
    Program,
    guard,
    live_stack,
    mutex,
    stop_tasks,
    thread_frames,
    waiters,
    working_thread,
)

_changing_limits = mutex()
_deep_runs: set[object] = set()
_usual_limits: list[tuple[int, int]] = []


@contextmanager
def limits_restored() -> Iterator[None]:
    """Put Python's limits on recursion and digits back, once no run needs them raised."""
    with _changing_limits:
        if sys.getrecursionlimit() < RECURSION_LIMIT or not _usual_limits:
            _usual_limits[:] = [(sys.getrecursionlimit(), sys.get_int_max_str_digits())]
        _deep_runs.add(this_run := object())
    try:
        yield
    finally:
        with _changing_limits:
            _deep_runs.remove(this_run)
            if not _deep_runs and not _any_thread_deeper(_usual_limits[0][0]):
                recursion, digits = _usual_limits.pop()
                sys.setrecursionlimit(recursion)
                sys.set_int_max_str_digits(digits)


def _any_thread_deeper(limit: int) -> bool:
    """Python may abort if the limit is lowered beneath a thread that was left running."""
    frames = thread_frames().values()
    return any(any(islice(walk_stack(frame), limit - 1, None)) for frame in frames)


@contextmanager
def process_restored(environment: Mapping[str, str] = os.environ) -> Iterator[None]:
    """Undo the block's changes to the working folder and the environment, which starts as given."""

    def become(wanted: Mapping[str, str]) -> None:
        for name in os.environ.keys() - wanted.keys():
            del os.environ[name]
        os.environ.update(wanted)

    before = dict(os.environ)
    become(dict(environment))
    try:
        with chdir(os.curdir):
            yield
    finally:
        become(before)


def stop_threads(program: Program, own: Thread) -> None:
    """End the program's own thread, if it overlooked its deadline, and its tasks."""
    with guard:  # So that no thread is stopped with a channel half changed.
        tasks = [task.thread for task in list(program.state(Family).tasks)]
        threads = filter(None, [own.ident if own.is_alive() else None, *tasks])
        busy = [each for each in map(working_thread, threads) if each not in waiters]
        frames = thread_frames() if busy else {}
        for thread in busy:
            _interrupt(thread, frames.get(thread))
    stop_tasks(program)


def _interrupt(thread: int, frame: FrameType | None) -> None:
    """Unwind a thread that is busy in Leia code."""
    if frame and any(live_stack(frame)):
        from ctypes import c_ulong, py_object, pythonapi

        pythonapi.PyThreadState_SetAsyncExc(c_ulong(thread), py_object(Abandoned))
