"""Running the rows of a loop: in turn, or together within the limit of `--parallel`."""

from collections import deque
from collections.abc import Callable
from threading import Semaphore

from leia_runtime import go, sync


class Scheduler:
    """`slots` is shared by all cases. Each holds one while it runs, and its rows borrow others."""

    def __init__(self, slots: Semaphore) -> None:
        self._slots = slots
        self._waiting: deque[Callable[[], object]] = deque()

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
        try:
            row = self._waiting.popleft()
        except IndexError:
            return False
        row()
        return True
