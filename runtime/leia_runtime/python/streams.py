"""An agent's events, or its text alone, as they arrive. It starts when the first is asked for."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, Self, TypeAlias, TypeVar

from ..agents.listener import Listener
from ..application.host import Totals
from ..application.meter import Meter
from ..host import deadline
from ..host.lanes import adopt, lend
from .events import Event, Pending
from .pending import ApprovalPending
from .relay import Relay
from .runs import Run
from .workers import submit

R = TypeVar("R")
Item = TypeVar("Item")
_Start: TypeAlias = Callable[[Listener], Run[Any]]


class PausedRun(Run[Any]):
    """A run that has no answer yet. Reading its `value` raises the pause."""

    __slots__ = ("pending",)

    def __init__(self, pending: ApprovalPending, usage: Totals) -> None:
        self.pending, self.text, self.usage, self.history = pending, "", usage, pending.history

    def __getattr__(self, name: str) -> Any:
        raise self.pending if name == "value" else AttributeError(name)

    def __repr__(self) -> str:
        return f"Run(pending={self.pending!r}, usage={self.usage!r})"


def _work(start: _Start, relay: Relay) -> Run[Any]:
    relay.callers_deadlines = deadline.active()
    if relay.is_text_only:
        return start(relay)
    with Meter() as counter:
        try:
            return start(relay)
        except ApprovalPending as pause:
            return PausedRun(pause.with_traceback(None), counter.usage)


class _Reader(Generic[Item, R]):
    """The worker does not hold this object, so dropping it cancels the run at once."""

    _is_text_only = False

    def __init__(self, start: _Start) -> None:
        self._cancellation: deadline.Deadline | None = None
        self._start, self._context, self._relay = start, copy_context(), Relay(self._is_text_only)
        self._outcome: list[Run[R] | BaseException] = []
        self._result: Run[R] | None = None
        self._is_over = False

    @property
    def result(self) -> Run[R]:
        """The finished run, whose `value` has been checked against the agent's `output`."""
        if self._result is None:
            raise RuntimeError("a stream has a result only when it has been read to its end")
        return self._result

    def _begin(self) -> None:
        relay, outcome, self._lane = self._relay, self._outcome, lend()

        def report(run: Run[Any], error: BaseException | None) -> None:
            outcome.append(error or run)
            relay.put_at_once(None)

        work = partial(_work, self._start, relay)
        self._cancellation = submit(work, report, self._context, self._lane)

    def _item(self, event: Any) -> Item | None:
        """What the reader gets for something that has arrived, or None at the end."""
        if event is None:
            event = self._end()
        self._relay.make_room()
        item: Item | None = event
        return item

    def _end(self) -> Pending | None:
        self._is_over = True
        adopt(self._lane)
        if isinstance(self._outcome[0], BaseException):
            raise self._outcome.pop()  # type: ignore[misc]
        self._result = self._outcome[0]
        pause = self._result.pending
        return pause and Pending(pause.token, pause.tool, pause.arguments, pause)

    def _close(self) -> None:
        was_over, self._is_over = self._is_over, True
        if self._cancellation and not was_over:
            self._cancellation.cancel()
            self._relay.put_at_once(None)  # Another thread or task may be reading.

    def __del__(self) -> None:
        self._close()


class _SyncReader(_Reader[Item, R]):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        if self._is_over:
            raise StopIteration
        try:
            if self._cancellation is None:
                self._begin()
            event = self._relay.arrivals.get()
        except BaseException:
            self._close()
            raise
        if self._is_over or (item := self._item(event)) is None:
            raise StopIteration
        return item

    def close(self) -> None:
        """Stop further requests and tool calls, as dropping the stream does."""
        self._close()


class _AsyncReader(_Reader[Item, R]):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        try:
            while not self._is_over and self._relay.arrivals.empty():
                await self._arrival()
        except BaseException:
            self._close()
            raise
        if self._is_over or (item := self._item(self._relay.arrivals.get())) is None:
            raise StopAsyncIteration
        return item

    async def _arrival(self) -> None:
        import asyncio

        from ..tasks.event_loops import tell, waiting_loop

        loop, ready, relay = asyncio.get_running_loop(), asyncio.Event(), self._relay

        def wake() -> None:
            relay.on_arrival = None  # Once is enough, however many events come meanwhile.
            tell(loop, ready.set)

        if self._cancellation is None:
            self._context.run(waiting_loop.set, loop)
            self._begin()
        relay.on_arrival = wake
        if relay.arrivals.empty():
            await ready.wait()

    async def aclose(self) -> None:
        """Stop further requests and tool calls, as cancelling the reader or dropping it does."""
        self._close()


class Stream(_SyncReader[str, R]):
    """The pieces of the model's text. A pause is raised."""

    _is_text_only = True


class AsyncStream(_AsyncReader[str, R]):
    """A Stream for `async for`."""

    _is_text_only = True


class EventStream(_SyncReader[Event, R]):
    """The events of a run. A pause is the last of them."""


class AsyncEventStream(_AsyncReader[Event, R]):
    """An EventStream for `async for`."""
