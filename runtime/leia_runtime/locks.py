"""Locks that a forked child finds free, although another thread of its parent held them."""

import os
from _thread import LockType, allocate_lock
from _weakrefset import WeakSet

_locks: WeakSet[LockType] = WeakSet()


def mutex() -> LockType:
    """A lock for a short `with` block, which must not itself fork."""
    lock = allocate_lock()
    _locks.add(lock)
    return lock


def _free_all() -> None:
    for lock in _locks:
        if lock.locked():
            lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_all)
