"""Running the application's async code on an event loop, while a thread waits for it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

from ..host import deadline, lanes
from ..locks import after_fork
from .threads import start_thread

Answer = TypeVar("Answer")
# Calls for the waiting thread to make. None ends them.
Errands: TypeAlias = "SimpleQueue[Callable[[], object] | None]"

_MOST_IDLE = 4

# The application's loop that waits for this thread, on which its async code therefore runs.
waiting_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("loop", default=None)

# Loops of our own, for blocking callers. They are kept, since an async client is tied to its loop.
_idle: list[asyncio.AbstractEventLoop] = []
after_fork(_idle.clear)


def tell(loop: asyncio.AbstractEventLoop, callback: Callable[..., object], *arguments: Any) -> None:
    with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        loop.call_soon_threadsafe(callback, *arguments)


def wait_for(awaitable: Awaitable[Answer], errands: Errands | None = None) -> Answer:
    """Block until it is done. A cancellation or a deadline cancels it, and raises ModelError."""
    lane, errands = lanes.current_lane(), errands or SimpleQueue()

    async def guarded() -> Answer | _Exit:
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
        except (SystemExit, KeyboardInterrupt) as ending:
            return _Exit(ending)

    with _event_loop() as loop:
        future = asyncio.run_coroutine_threadsafe(guarded(), loop)
        future.add_done_callback(lambda _: errands.put(None))
        try:
            for errand in iter(errands.get, None):
                errand()
        finally:
            future.cancel()
    if isinstance(outcome := future.result(), _Exit):
        raise outcome.ending
    return outcome


class _Exit:
    """Raised in a task, it would stop the loop."""

    def __init__(self, ending: BaseException) -> None:
        self.ending = ending


@contextmanager
def _event_loop() -> Iterator[asyncio.AbstractEventLoop]:
    loop = waiting_loop.get()
    # A loop that runs on this very thread is held up by its blocking call.
    if loop is not None and loop.is_running() and asyncio._get_running_loop() is not loop:
        yield loop
        return
    try:
        loop = _idle.pop()
    except IndexError:
        start_thread(_serve, loop := asyncio.new_event_loop())
    outer = waiting_loop.set(None)
    try:
        yield loop
    finally:
        waiting_loop.reset(outer)
        if len(_idle) < _MOST_IDLE:
            _idle.append(loop)
        else:
            tell(loop, loop.stop)


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:  # Leaving cancels what is left.
        runner.get_loop().run_forever()
