"""Awaiting the one, blocking, implementation, which runs on a worker."""

import asyncio
from collections.abc import Callable
from contextvars import copy_context
from typing import TypeVar

from ..host import lanes
from ..tasks.event_loops import tell, waiting_loop
from .workers import submit

Answer = TypeVar("Answer")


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
