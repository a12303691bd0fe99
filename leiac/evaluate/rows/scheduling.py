"""Running the rows of a loop: in turn, or together within the limit of `--parallel`."""

from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from threading import Lock, Semaphore

from leia_runtime import Table, go, sync

# A wait group for each row that was still running when this task's row began.
_earlier: ContextVar[list[Table] | None] = ContextVar("earlier", default=None)


def wait_for_earlier_rows() -> None:
    earlier = _earlier.get()
    while earlier:
        earlier.pop()["wait"]()


class Scheduler:
    """`slots` is shared by all cases. Each holds one while it runs, and its rows borrow others."""

    def __init__(self, slots: Semaphore) -> None:
        self._slots = slots
        self._waiting: deque[Callable[[], object]] = deque()
        self._running: list[Table] = []
        self._lock = Lock()

    def add(self, row: Callable[[], object]) -> None:
        self._waiting.append(row)

    def finish(self) -> None:
        """Run the rows that were added, on the calling thread and on a task for each free slot."""
        if not self._waiting:
            return
        helpers = sync.waitgroup()

        def help_out() -> None:
            try:
                while self._run_next():
                    pass
            finally:
                self._slots.release()
                helpers["done"]()

        while self._waiting:
            for _ in range(len(self._waiting) - 1):
                if not self._slots.acquire(blocking=False):
                    break
                helpers["add"](1)
                go(help_out)
            self._run_next()
        helpers["wait"]()

    def _run_next(self) -> bool:
        ended = sync.waitgroup()
        ended["add"](1)
        with self._lock:
            if not self._waiting:
                return False
            row, outer = self._waiting.popleft(), _earlier.set(self._running.copy())
            self._running.append(ended)
        try:
            row()
        finally:
            _earlier.reset(outer)
            with self._lock:
                self._running = [each for each in self._running if each is not ended]
            ended["done"]()
        return True
