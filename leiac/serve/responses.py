"""Replies: one JSON document, or a line of JSON for each thing that happens in a run."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from leia_runtime.tooling import json_text

from .runs import Event, ServedRun

JSON_LINES = "application/x-ndjson"

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_HEADERS_OF_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def json_response(status: int, body: Any) -> Response:
    headers = HEADERS | _HEADERS_OF_STATUS.get(status, {})
    return Response(_line(body), status, headers, "application/json")


class EventStream(StreamingResponse):
    """Make it before the run starts, and give it the run's task with `until`."""

    def __init__(self, run: ServedRun) -> None:
        super().__init__(self._lines(), 200, HEADERS | {"X-Accel-Buffering": "no"}, JSON_LINES)
        self._run, self._loop = run, asyncio.get_running_loop()
        # The run's limits bound this, however slowly the client reads.
        self._queue: asyncio.Queue[str | None] = asyncio.Queue()
        run.listener = self._add

    def until(self, task: asyncio.Task[None]) -> "EventStream":
        self._task = task
        task.add_done_callback(lambda _: self._queue.put_nowait(None))
        return self

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The task already listens for the client's departure, and only one may."""
        try:
            with suppress(OSError):
                await self.stream_response(send)
        finally:
            self._task.cancel()

    def _add(self, event: Event) -> None:
        self._loop.call_soon_threadsafe(self._queue.put_nowait, _line(event))

    async def _lines(self) -> AsyncIterator[str]:
        while (line := await self._queue.get()) is not None:
            yield line
        status, body = self._run.reply()
        yield _line({"type": "end", "status": status, **body})


def _line(data: Any) -> str:
    return f"{json_text(data)}\n"
