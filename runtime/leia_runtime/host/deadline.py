"""Time limits and cancellation. A provider waits no longer than `time_left()`, and uses `sleep`."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from time import monotonic

from ..shared import shared_variable
from ..values.errors import ModelError

_active: ContextVar[tuple[Deadline, ...]] = shared_variable("deadlines", ())
_LONGEST_WAIT = 1e9


class Deadline:
    """Limits what runs inside `with`, tasks included, to `seconds` from now or until `cancel`.

    With no seconds it is a plain cancellation. Any number of threads may enter or cancel one.
    Unless it is `for_models_only`, it also ends a script's sleeps and waits.
    """

    def __init__(self, seconds: float | None = None, *, for_models_only: bool = False) -> None:
        self.for_models_only = for_models_only
        self.ends = None if seconds is None else monotonic() + min(seconds, _LONGEST_WAIT)
        self.cancelled: str | None = None
        self.callbacks: dict[object, Callable[[], object]] = {}
        self.open_blocks: list[None] = []  # One for each `with` under way. A list needs no lock.

    def cancel(self, reason: str = "cancelled") -> None:
        """From now on `check` raises an error of kind "cancelled", with this message."""
        self.cancelled = self.cancelled or reason or "cancelled"
        for callback in self.callbacks.copy().values():
            callback()

    def error(self) -> ModelError | None:
        if self.cancelled:
            return ModelError("cancelled", self.cancelled)
        if self.ends is not None and monotonic() >= self.ends:
            return ModelError("deadline", "deadline exceeded")
        return None

    def __enter__(self) -> Deadline:
        self.open_blocks.append(None)
        _active.set((*_active.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _active.set(_active.get()[:-1])
        self.open_blocks.pop()


class OnCancel:
    """Inside `with`, a cancellation calls `callback`, on the thread that cancels.

    It may be called more than once, and must not block or raise. Use it to break a blocking read.
    """

    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback
        self._deadlines = _active.get()

    def __enter__(self) -> None:
        for deadline in self._deadlines:
            deadline.callbacks[self] = self._callback
            if deadline.cancelled:
                self._callback()

    def __exit__(self, *_: object) -> None:
        for deadline in self._deadlines:
            deadline.callbacks.pop(self, None)


@contextmanager
def suspended() -> Iterator[None]:
    """For keeping what has been done, which must not be cut short."""
    outer = _active.set(())
    try:
        yield
    finally:
        _active.reset(outer)


def time_left() -> float | None:
    """Seconds until the nearest deadline, never negative, or None if there is none."""
    nearest = None
    for deadline in _active.get():
        if deadline.ends is not None and (nearest is None or deadline.ends < nearest):
            nearest = deadline.ends
    return None if nearest is None else max(0.0, nearest - monotonic())


def active() -> tuple[Deadline, ...]:
    return _active.get()


def postpone(seconds: float, but: tuple[Deadline, ...] = ()) -> None:
    """Give the active deadlines so much longer."""
    for deadline in _active.get():
        if deadline.ends is not None and deadline not in but:
            deadline.ends += seconds


def interruption() -> ModelError | None:
    """The error of kind "cancelled" or "deadline" that applies now, if any."""
    for deadline in _active.get():
        if error := deadline.error():
            return error
    return None


def check() -> None:
    """Raise ModelError if the work was cancelled or its time is up."""
    for deadline in _active.get():
        if error := deadline.error():
            raise error


def sleep(seconds: float) -> None:
    """Wait, but raise as `check` does as soon as there is cause."""
    waiting = allocate_lock()
    waiting.acquire()

    def wake() -> None:
        with suppress(RuntimeError):
            waiting.release()

    left = time_left()
    with OnCancel(wake):
        waiting.acquire(timeout=max(0, min(seconds, _LONGEST_WAIT if left is None else left)))
    check()
