"""Threads that run a job's rows or cases side by side."""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")


class Pool(Generic[Item]):
    """`deliver` takes what `work` returns or raises for each item, on the thread that ran it.

    Unlike those of a ThreadPoolExecutor, the threads are daemons, so an interrupt waits for none.
    """

    def __init__(
        self, work: Callable[[Item], object], deliver: Callable[[Any], object], size: int
    ) -> None:
        self._work, self._deliver, self._size = work, deliver, size
        self._waiting: SimpleQueue[Item | None] = SimpleQueue()
        self._started, self._is_closed = 0, False

    def submit(self, item: Item) -> None:
        self._waiting.put(item)
        if self._started < self._size:
            Thread(target=self._serve, daemon=True).start()
            self._started += 1

    def close(self) -> None:
        """The items that have not started never will."""
        self._is_closed = True
        for _ in range(self._started):
            self._waiting.put(None)

    def _serve(self) -> None:
        while (item := self._waiting.get()) is not None and not self._is_closed:
            try:
                self._deliver(self._work(item))
            except Exception as error:
                self._deliver(error)
