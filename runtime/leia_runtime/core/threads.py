"""Threads whose stacks are deep enough for the recursion limit."""

import threading
from collections.abc import Callable

from .errors import LeiaError

# 200,000 frames at over 2 KB each. Only the pages in use take memory.
STACK_BYTES = 512 << 20
_SMALLEST_STACK_BYTES = 8 << 20

_starting = threading.Lock()

# For each thread that waits for another to finish or yield, the identity of that other.
waiting_for: dict[int, int | None] = {}


class _Thread(threading.Thread):
    def join(self, timeout: float | None = None) -> None:
        waiting_for[threading.get_ident()] = self.ident
        try:
            super().join(timeout)
        finally:
            del waiting_for[threading.get_ident()]


def start_thread(function: Callable[..., object], /, *arguments: object) -> threading.Thread:
    """Call the function on a new daemon thread, which starts with no context variables.

    Where address space is limited, the stack is the largest that the system grants.
    """
    size = STACK_BYTES
    with _starting:
        while size >= _SMALLEST_STACK_BYTES:
            thread = _Thread(target=function, args=arguments, name="leia", daemon=True)
            usual_size = threading.stack_size(size)
            try:
                thread.start()
                return thread
            except RuntimeError:
                size //= 2
            finally:
                threading.stack_size(usual_size)
    raise LeiaError("too many tasks and coroutines: the system will start no more threads")
