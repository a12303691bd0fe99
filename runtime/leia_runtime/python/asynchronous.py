"""Between asyncio and the one, blocking, implementation: each waits for the other on a thread."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from typing import Any, TypeVar

from ..host import deadline, lanes
from .workers import submit

Answer = TypeVar("Answer")

# The event loop that waits for this thread, on which async tools therefore run.
waiting_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("loop", default=None)


def tell(loop: asyncio.AbstractEventLoop, callback: Callable[..., object], *arguments: Any) -> None:
    with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        loop.call_soon_threadsafe(callback, *arguments)


async def in_background(function: Callable[[], Answer]) -> Answer:
    """Call a function on another thread, in the caller's context, and cancel it with the caller."""
    loop, lane, context = asyncio.get_running_loop(), lanes.current_lane(), copy_context()
    future: asyncio.Future[Answer] = loop.create_future()
    context.run(waiting_loop.set, loop)

    def settle(value: Answer, error: BaseException | None) -> None:
        if future.done():
            return
        if error is None:
            future.set_result(value)
        else:
            future.set_exception(error)

    cancellation = submit(function, lambda *report: tell(loop, settle, *report), context, lane)
    try:
        return await future
    except asyncio.CancelledError:
        cancellation.cancel()
        lanes.lend()  # The work ends in its own time, and keeps the lane.
        raise


def wait_for(awaitable: Awaitable[Answer]) -> Answer:
    """Block until it is done. A cancellation or a deadline cancels it, and raises ModelError."""
    lane = lanes.current_lane()

    async def guarded() -> Answer:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task
        lanes.adopt(lane)
        try:
            with deadline.OnCancel(lambda: tell(loop, task.cancel)):
                async with asyncio.timeout(deadline.time_left()):
                    return await awaitable
        except (asyncio.CancelledError, TimeoutError):
            deadline.check()
            raise

    loop = waiting_loop.get()
    if loop is not None and loop.is_running() and asyncio._get_running_loop() is not loop:
        outcome = asyncio.run_coroutine_threadsafe(guarded(), loop)
        return outcome.result()
    # This thread may be running a loop already, which its blocking call now holds up.
    reports: SimpleQueue[tuple[Answer, BaseException | None]] = SimpleQueue()
    context = copy_context()
    context.run(waiting_loop.set, None)
    submit(lambda: asyncio.run(guarded()), lambda *report: reports.put(report), context, None)
    value, error = reports.get()
    if error is not None:
        raise error
    return value
