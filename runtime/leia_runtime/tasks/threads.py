"""Threads whose stacks are deep enough for the recursion limit."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from ..locks import mutex
from ..values.errors import LeiaError

_FRAME_BYTES = 2700
# Enough for a run's 200,000 frames, or the most that Windows allows. Only pages in use take memory.
STACK_BYTES = (255 if sys.platform == "win32" else 512) << 20
SMALLEST_STACK_BYTES = 8 << 20
# A thread takes three of the 65,530 memory mappings that Linux gives a process.
MAX_THREADS = 20_000

_starting = mutex()


class DeepThread(threading.Thread):
    def __init__(self, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
        super().__init__(target=function, args=arguments, name="leia", daemon=True)
        self._over = threading.Event()
        self._interruption: BaseException | None = None

    def run(self) -> None:
        try:
            super().run()
        finally:
            self._over.set()

    def join(self, timeout: float | None = None) -> None:
        is_over = self._over.wait(timeout and min(timeout, threading.TIMEOUT_MAX))
        if self._interruption is not None:
            raise self._interruption
        if is_over:
            super().join()

    def interrupt_join(self, reason: BaseException) -> None:
        """Make whoever waits for this thread raise instead, since a thread cannot be stopped."""
        self._interruption = reason
        self._over.set()


@contextmanager
def collector_paused() -> Iterator[None]:
    """With no finalizer to run, no other thread runs during a call that stays in C."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def thread_frames() -> dict[int, FrameType]:
    """The innermost frame of each thread, whose callers can then be read safely.

    Python 3.11 may deadlock or crash if it collects while it makes the object for a frame of
    another thread. So they are all made here.
    """
    with collector_paused():
        innermost = sys._current_frames()
        frame: FrameType | None
        for frame in innermost.values():
            while frame:
                frame = frame.f_back
    return innermost


def process_limit(name: str) -> int:
    """The process's limit on a resource, which is huge if there is none."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    limit = resource.getrlimit(getattr(resource, name))[0]
    return sys.maxsize if limit == resource.RLIM_INFINITY else limit


def _stack_bytes() -> int:
    """Under a limit on address space, later threads take less, to leave room for the heap."""
    needed = min(STACK_BYTES, sys.getrecursionlimit() * _FRAME_BYTES)
    share = process_limit("RLIMIT_AS") // 4 // threading.active_count() ** 2
    return max(SMALLEST_STACK_BYTES, min(needed, share) >> 20 << 20)


def start_thread(function: Callable[..., object], /, *arguments: object) -> DeepThread:
    """Call the function on a new daemon thread, which starts with no context variables."""
    size = _stack_bytes()
    with _starting:
        while size >= SMALLEST_STACK_BYTES and threading.active_count() < MAX_THREADS:
            thread = DeepThread(function, arguments)
            usual_size = threading.stack_size(size)
            try:
                thread.start()
                return thread
            except RuntimeError:
                size //= 2
            finally:
                threading.stack_size(usual_size)
    raise LeiaError(f"too many tasks and coroutines at once ({threading.active_count()})")
