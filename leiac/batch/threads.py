"""Running rows on this machine."""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread

from .job import Runner
from .metering import Meter
from .pacing import Allowance, at_gate
from .results import Record
from .rows import Row

# Takes each finished row on any thread, or a fault that ends the job.
Deliver = Callable[[Record | Exception], object]


class ThreadWorkers:
    def __init__(self, runner: Runner, allowance: Allowance, deliver: Deliver, count: int) -> None:
        self._runner, self._deliver, self._count = runner, deliver, count
        self._waiting: SimpleQueue[Row | None] = SimpleQueue()
        self._allowance, self._started = allowance, 0

    def submit(self, row: Row) -> None:
        self._waiting.put(row)
        if self._started < self._count:
            Thread(target=self._work, daemon=True).start()
            self._started += 1

    def close(self) -> None:
        for _ in range(self._started):
            self._waiting.put(None)

    def _work(self) -> None:
        try:
            while (row := self._waiting.get()) is not None:
                self._deliver(self._runner.run(row, Meter(self._allowance, at_gate)))
        except Exception as error:
            self._deliver(error)
