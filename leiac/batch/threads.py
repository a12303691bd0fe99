"""Running rows on this machine."""

import sys
from collections.abc import Callable
from queue import SimpleQueue

from leia_runtime.core.threads import start_thread
from leia_runtime.script import RECURSION_LIMIT

from .job import Runner
from .results import Record
from .rows import Row

# Takes each finished row on any thread, or a fault that ends the job.
Deliver = Callable[[Record | Exception], object]


class ThreadWorkers:
    def __init__(self, runner: Runner, deliver: Deliver, count: int) -> None:
        self._runner, self._deliver, self._count = runner, deliver, count
        self._waiting: SimpleQueue[Row | None] = SimpleQueue()
        self._started = 0
        if runner.job.agent:
            sys.setrecursionlimit(max(RECURSION_LIMIT, sys.getrecursionlimit()))

    def submit(self, row: Row) -> None:
        self._waiting.put(row)
        if self._started < self._count:
            start_thread(self._work)
            self._started += 1

    def close(self) -> None:
        for _ in range(self._started):
            self._waiting.put(None)

    def _work(self) -> None:
        try:
            while (row := self._waiting.get()) is not None:
                self._deliver(self._runner.run(row))
        except Exception as error:
            self._deliver(error)
