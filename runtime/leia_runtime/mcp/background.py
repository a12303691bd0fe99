"""The thread whose event loop has every connection, since the `mcp` package is async only."""

import asyncio
import atexit
import os
import selectors
from contextlib import suppress
from contextvars import Context
from threading import Thread
from time import monotonic
from typing import Any

from ..agents.values import invalid
from ..host import deadline
from ..locks import after_fork, mutex
from ..tasks.waiting import Waiter, guard
from .settings import Address, Settings

try:
    from .pool import Pool
except ImportError as error:
    raise invalid(
        f'llm.mcp needs the `mcp` extra: pip install "leiac[mcp]", or "mcp>=2.4,<3" ({error})'
    ) from None

_SECONDS_TO_CLOSE = 8
# A request ends by its own timeout. A wait that is due never counts toward a deadlock.
_LONGEST_WAIT = 1e7


class _Background:
    def __init__(self) -> None:
        self.pool = Pool()
        # A forked child would share an epoll object, and empty it as it cleans up.
        is_posix = os.name == "posix"
        self.loop = (
            asyncio.SelectorEventLoop(selectors.PollSelector())
            if is_posix
            else asyncio.new_event_loop()
        )
        Context().run(Thread(target=self.loop.run_forever, name="leia-mcp", daemon=True).start)


_starting = mutex()
_current: _Background | None = None
# Those of the processes that this one was forked from. Their servers are not its own to close.
_inherited: list[_Background | None] = []


def ask(settings: Settings, address: Address, request: dict[str, Any]) -> dict[str, Any]:
    """The outcome as JSON data. Raises ModelError if the caller is cancelled or out of time."""
    global _current
    with _starting:
        background = _current = _current or _Background()
    asking = background.pool.ask(settings, address, request)
    future = asyncio.run_coroutine_threadsafe(asking, background.loop)
    try:
        while not future.done():
            deadline.check()
            left = deadline.time_left()
            waiter = Waiter(
                "hear from a server", monotonic() + (_LONGEST_WAIT if left is None else left)
            )

            def wake(*_: object, waiter: Waiter = waiter) -> None:
                with guard:
                    waiter.wake()

            future.add_done_callback(wake)
            with deadline.OnCancel(wake):
                waiter.wait()
        return future.result()
    finally:
        future.cancel()  # If it is still running, the server is told.


@atexit.register
def close_all() -> None:
    """Stop each server and end each session. The next use starts it again."""
    if _current:
        closing = asyncio.run_coroutine_threadsafe(_current.pool.close(), _current.loop)
        with suppress(TimeoutError):
            closing.result(_SECONDS_TO_CLOSE)


@after_fork
def _start_afresh() -> None:
    global _current
    _inherited.append(_current)
    _current = None
