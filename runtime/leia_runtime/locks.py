"""Locks that a forked child finds free, although another thread of its parent held them."""

import os
from _thread import LockType, allocate_lock
from _weakrefset import WeakSet
from collections.abc import Callable

_locks: WeakSet[LockType] = WeakSet()


def mutex() -> LockType:
    """A lock for a short `with` block, in which nothing forks."""
    lock = allocate_lock()
    _locks.add(lock)
    return lock


def after_fork(reset: Callable[[], object]) -> None:
    """Call this in each forked child, where no thread is left but the one that forked."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


@after_fork
def _free_all() -> None:
    for lock in _locks:
        # As `logging` does. `locked()` is still false for a thread that has only just been let in.
        lock._at_fork_reinit()  # type: ignore[attr-defined]
