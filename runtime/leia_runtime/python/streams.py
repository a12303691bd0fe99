"""An agent's text as it arrives. The agent starts at the first piece that is asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncGenerator, Callable, Generator
from contextvars import Context, copy_context
from queue import SimpleQueue
from typing import Any, Generic, TypeAlias, TypeVar

from ..host.deadline import Deadline
from ..host.lanes import adopt, lend
from ..host.protocol import OnText
from .runs import Run
from .workers import submit

R = TypeVar("R")
_Start: TypeAlias = Callable[[OnText], Run[Any]]


class _Streamed(Generic[R]):
    def __init__(self) -> None:
        # The generator fills this and does not hold the stream, so dropping that ends it at once.
        self._finished: list[Run[R]] = []

    @property
    def result(self) -> Run[R]:
        """The finished run, whose `value` has been checked against the agent's `output`."""
        if not self._finished:
            raise RuntimeError("a stream has a result only when it has been read to its end")
        return self._finished[0]


class Stream(_Streamed[R]):
    """Closing or dropping it stops further requests and tool calls."""

    def __init__(self, start: _Start) -> None:
        super().__init__()
        self._pieces = _pieces(start, copy_context(), self._finished)

    def __iter__(self) -> Generator[str, None, None]:
        return self._pieces

    def __next__(self) -> str:
        return next(self._pieces)

    def close(self) -> None:
        self._pieces.close()


class AsyncStream(_Streamed[R]):
    """Closing it, or cancelling its reader, stops further requests and tool calls."""

    def __init__(self, start: _Start) -> None:
        super().__init__()
        self._pieces = _async_pieces(start, copy_context(), self._finished)

    def __aiter__(self) -> AsyncGenerator[str, None]:
        return self._pieces

    async def __anext__(self) -> str:
        return await anext(self._pieces)

    async def aclose(self) -> None:
        await self._pieces.aclose()


def _pieces(
    start: _Start, context: Context, finished: list[Run[Any]]
) -> Generator[str, None, None]:
    arrivals: SimpleQueue[Any] = SimpleQueue()
    cancellation, lane = Deadline(), lend()

    def work() -> Run[Any]:
        adopt(lane)
        with cancellation:
            return start(arrivals.put)

    submit(lambda: context.run(work), lambda *report: arrivals.put(report))
    try:
        while type(arrival := arrivals.get()) is not tuple:
            yield arrival
    except BaseException:
        cancellation.cancel()
        raise
    adopt(lane)
    run, error = arrival
    if error is not None:
        raise error
    finished.append(run)


async def _async_pieces(
    start: _Start, context: Context, finished: list[Run[Any]]
) -> AsyncGenerator[str, None]:
    import asyncio

    from .asynchronous import in_background, tell

    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    arrivals: deque[str] = deque()
    lane = lend()

    def work() -> Run[Any]:
        adopt(lane)
        return start(on_text)

    def on_text(piece: str) -> None:
        arrivals.append(piece)
        if len(arrivals) == 1:  # Otherwise the reader is already on its way.
            tell(loop, ready.set)

    def wake(done: asyncio.Task[Run[Any]]) -> None:
        if not done.cancelled():
            done.exception()  # Looked at, so that asyncio does not log it if the reader has left.
        ready.set()

    task = loop.create_task(in_background(work, context))
    task.add_done_callback(wake)
    try:
        while arrivals or not task.done():
            if arrivals:
                yield arrivals.popleft()
            else:
                await ready.wait()
                ready.clear()
        adopt(lane)
        finished.append(task.result())
    finally:
        if task.cancel():
            await asyncio.wait([task])
