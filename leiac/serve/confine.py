"""How a child process limits itself, before it looks at a submitted program."""

import os
import resource
import sys
from contextlib import suppress

# Threads' stacks take address space that is mostly never used.
_ADDRESS_SPACE_FACTOR = 4
_M_ARENA_MAX = -8


def confine(memory_megabytes: int, processor_seconds: float | None = None) -> None:
    """The kernel's limits, for a single step too large for the process's own watch to catch."""
    os.nice(10)  # The server and its other requests come first.
    limits = {
        resource.RLIMIT_AS: _ADDRESS_SPACE_FACTOR * memory_megabytes << 20,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: 0,
    }
    if processor_seconds is not None:
        limits[resource.RLIMIT_CPU] = 2 * max(0, int(processor_seconds)) + 5
    sys.dont_write_bytecode = True
    for kind, most in limits.items():
        with suppress(ValueError):  # It is lower already, or this is macOS and RLIMIT_AS.
            resource.setrlimit(kind, (most, most))
    with suppress(ImportError, AttributeError):
        from ctypes import CDLL

        # glibc would reserve 64 MB of that address space for each thread.
        CDLL(None).mallopt(_M_ARENA_MAX, 1)


def resident_megabytes() -> float:
    if sys.platform == "linux":  # Where ru_maxrss starts at the parent's size.
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * resource.getpagesize() / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
