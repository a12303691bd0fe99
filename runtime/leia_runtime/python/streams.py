"""An agent's text as it arrives. The agent starts at the first piece that is asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import Context, copy_context
from queue import SimpleQueue
from typing import Any, Generic, TypeAlias, TypeVar

from ..agents.listener import Listener
from ..host.lanes import adopt, lend
from ..host.protocol import OnText, Request
from ..values.results import Value
from ..values.table import Table
from .runs import Run
from .workers import submit

R = TypeVar("R")
_Start: TypeAlias = Callable[[Listener], Run[Any]]


class _Texts:
    def __init__(self, put: OnText) -> None:
        self._put = put

    def turn(self, request: Request) -> OnText:
        return self._put

    def tool_call(self, call: Table) -> None:
        pass

    def tool_result(self, call: Table, value: Value, error: Value) -> None:
        pass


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


@contextmanager
def _running(
    start: _Start, context: Context, finished: list[Run[Any]], put: Callable[[str | None], None]
) -> Iterator[None]:
    """Run the agent on a worker, which puts each piece and then None. Leaving early cancels it."""
    lane, outcome = lend(), []

    def report(run: Run[Any], error: BaseException | None) -> None:
        outcome.append(error or run)
        put(None)

    cancellation = submit(lambda: start(_Texts(put)), report, context, lane)
    try:
        yield
    except BaseException:
        cancellation.cancel()
        raise
    adopt(lane)
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    finished.append(outcome[0])


def _pieces(
    start: _Start, context: Context, finished: list[Run[Any]]
) -> Generator[str, None, None]:
    arrivals: SimpleQueue[Any] = SimpleQueue()
    with _running(start, context, finished, arrivals.put):
        yield from iter(arrivals.get, None)


async def _async_pieces(
    start: _Start, context: Context, finished: list[Run[Any]]
) -> AsyncGenerator[str, None]:
    import asyncio

    from .asynchronous import tell, waiting_loop

    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    arrivals: deque[str | None] = deque()

    def put(piece: str | None) -> None:
        arrivals.append(piece)
        if len(arrivals) == 1:  # Otherwise the reader is already on its way.
            tell(loop, ready.set)

    context.run(waiting_loop.set, loop)
    with _running(start, context, finished, put):
        while True:
            if not arrivals:
                await ready.wait()
                ready.clear()
            elif (piece := arrivals.popleft()) is None:
                return
            else:
                yield piece
