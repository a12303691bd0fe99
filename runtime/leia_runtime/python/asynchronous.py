"""Awaiting the one, blocking, implementation, which runs on a worker."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from ..host import lanes
from ..tasks.event_loops import tell, waiting_loop
from .workers import submit

Answer = TypeVar("Answer")


class _Inbox:
    """The calls that have ended for one event loop. However many they are, it is woken once."""

    def __init__(self) -> None:
        self._ended: deque[tuple[asyncio.Future[Any], Any, BaseException | None]] = deque()
        self._is_woken = False

    def post(self, future: asyncio.Future[Any], value: Any, error: BaseException | None) -> None:
        self._ended.append((future, value, error))
        if not self._is_woken:
            self._is_woken = True
            tell(future.get_loop(), self._settle)

    def _settle(self) -> None:
        self._is_woken = False  # First, so that what comes too late to be seen wakes it again.
        while self._ended:
            future, value, error = self._ended.popleft()
            if not future.done():
                future.set_result((value, error))


# By the loop's id. Each lasts as long as its loop has calls in progress.
_inboxes: WeakValueDictionary[int, _Inbox] = WeakValueDictionary()


async def in_background(function: Callable[[], Answer]) -> Answer:
    """Call a function on another thread, in the caller's context, and cancel it with the caller."""
    loop, lane, context = asyncio.get_running_loop(), lanes.current_lane(), copy_context()
    future: asyncio.Future[tuple[Answer, BaseException | None]] = loop.create_future()
    context.run(waiting_loop.set, loop)
    inbox = _inboxes.get(id(loop)) or _inboxes.setdefault(id(loop), _Inbox())
    cancellation = submit(function, partial(inbox.post, future), context, lane)
    try:
        value, error = await future
    except asyncio.CancelledError:
        cancellation.cancel()
        lanes.lend()  # The work ends in its own time, and keeps the lane.
        raise
    if error is not None:
        raise error
    return value
