"""Blocking work on threads, which ends when its time is up or its client has gone."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from time import monotonic
from typing import Any

from leia_runtime import Deadline
from leia_runtime.tooling import GRACE_SECONDS

from .faults import Fault, internal, out_of_time

log = logging.getLogger("leiac.serve")

Departure = Callable[[], Coroutine[Any, Any, object]]


class Work:
    # The kinds of place that this takes among the Workers.
    needs: tuple[str, ...] = ()

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.deadline = Deadline(seconds)
        self.fault: Fault | None = None

    def perform(self) -> None:
        raise NotImplementedError

    def stop(self, fault: Fault) -> None:
        """End the work, from any thread. The first fault is the one that the client gets."""
        self.fault = self.fault or fault
        self.deadline.cancel()

    def is_late(self) -> bool:
        return monotonic() >= (self.deadline.ends or 0)

    def attempt(self, step: Callable[..., object], *arguments: object) -> None:
        """Do a part of the work on this thread. Its failure stops all of it."""
        try:
            with self.deadline:
                step(*arguments)
        except Fault as fault:
            self.stop(fault.with_traceback(None))
        except Exception:
            log.exception("a request failed")
            self.stop(internal())


class Workers:
    """Gives each piece of work a thread at once, or refuses it. Nothing waits in a queue."""

    def __init__(self, places: Mapping[str, int]) -> None:
        self._places = places
        self._taken: Counter[str] = Counter()
        self._running: set[Work] = set()
        self._threads = ThreadPoolExecutor(sum(places.values()), "leiac-serve")

    def start(self, work: Work, departure: Departure) -> asyncio.Task[None]:
        """The task ends with the work. Cancelling it, or the end of `departure`, stops the work."""
        for kind in work.needs:
            if self._taken[kind] >= self._places[kind]:
                message = f"the server is at its limit of {self._places[kind]} {kind}: try again"
                raise Fault(429, "busy", message)
        self._taken.update(work.needs)
        self._running.add(work)
        done = asyncio.wrap_future(
            self._threads.submit(copy_context().run, work.attempt, work.perform)
        )
        done.add_done_callback(lambda _: self._release(work))
        return asyncio.create_task(_watch(work, done, departure))

    def stop_all(self) -> None:
        for work in self._running:
            work.stop(Fault(503, "shutdown", "the server is shutting down"))

    def _release(self, work: Work) -> None:
        self._taken.subtract(work.needs)
        self._running.remove(work)


async def _watch(work: Work, done: asyncio.Future[None], departure: Departure) -> None:
    gone = asyncio.create_task(departure())
    ends: list[asyncio.Future[Any]] = [done, gone]
    try:
        timeout = work.seconds + GRACE_SECONDS
        await asyncio.wait(ends, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        gone.cancel()
        if not done.done():
            left = Fault(499, "cancelled", "the client has gone")
            work.stop(out_of_time(work.seconds) if work.is_late() else left)
