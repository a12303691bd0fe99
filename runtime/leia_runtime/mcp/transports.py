"""The package's two transports, with what tells when a server has gone and ends it when we have."""

import asyncio
import os
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial
from threading import Thread
from typing import IO, Any

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from ..locks import after_fork
from ..values.file import MAX_FILE_BYTES
from ..web.environment import ssl_context
from .settings import Address

_IS_POSIX = os.name == "posix"
_LONGEST_LINE = 2**16
_SECONDS_TO_DRAIN = 0.5
# The package does not give a server's process id, so a shell says it and then becomes the server.
_ANNOUNCE = ["/bin/sh", "-c", 'echo $$ >&2; exec "$@"', "sh"]
# Ends a process group once its own input closes, as that does even if this process is killed.
_GUARD = ["/bin/sh", "-c", 'read _; kill -TERM "-$1" && sleep 2 && kill -KILL "-$1"', "sh"]

# Gets the status of each POST made for the task that set it, which the package's errors lack.
http_statuses: ContextVar[list[int]] = ContextVar("http_statuses")
# The writing ends of the guards' inputs.
_lifelines: set[IO[bytes]] = set()


@asynccontextmanager
async def over_http(address: Address) -> AsyncIterator[Any]:
    async def on_response(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            http_statuses.get([]).append(response.status_code)

    async with (
        httpx2.AsyncClient(
            headers=address.headers,
            verify=ssl_context(),
            timeout=None,  # Each request has its own.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=8),
            event_hooks={"response": [on_response]},
        ) as client,
        streamable_http_client(
            address.url,
            http_client=client,
            max_sse_event_size=2 * MAX_FILE_BYTES,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams


@asynccontextmanager
async def over_stdio(
    address: Address, on_line: Callable[[str], None], on_end: Callable[[], None]
) -> AsyncIterator[Any]:
    """`on_line` gets each line of the server's standard error, on another thread."""
    program, *arguments = [*_ANNOUNCE, *address.command] if _IS_POSIX else address.command
    server = StdioServerParameters(
        command=program, args=arguments, env=dict(address.env), cwd=address.cwd
    )
    loop, drained = asyncio.get_running_loop(), asyncio.Event()
    reading, writing = os.pipe()
    guard = _Guard()

    def drain() -> None:
        with open(reading, "rb") as stderr:
            if _IS_POSIX and (group := stderr.readline().strip()).isdigit():
                guard.watch(group.decode())
            for line in iter(partial(stderr.readline, _LONGEST_LINE), b""):
                on_line(line.decode(errors="replace").rstrip())
        loop.call_soon_threadsafe(drained.set)
        guard.reap()

    Thread(target=drain, name="leia-mcp-stderr", daemon=True).start()
    try:
        with open(writing, "w") as errlog:
            async with stdio_client(server, errlog) as (received, to_send):
                errlog.close()
                yield _Watched(received, on_end), to_send
    finally:
        guard.release()
        with anyio.move_on_after(_SECONDS_TO_DRAIN, shield=True):
            await drained.wait()


class _Guard:
    """A process that outlives this one just long enough to end a server and its descendants."""

    def __init__(self) -> None:
        reading, writing = os.pipe()
        self._input, self._lifeline = reading, open(writing, "wb", buffering=0)  # noqa: SIM115
        self._process: subprocess.Popen[bytes] | None = None
        _lifelines.add(self._lifeline)

    def watch(self, group: str) -> None:
        self._process = subprocess.Popen(
            [*_GUARD, group],
            stdin=self._input,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )

    def release(self) -> None:
        _lifelines.discard(self._lifeline)
        self._lifeline.close()

    def reap(self) -> None:
        os.close(self._input)
        if self._process:
            self._process.wait()


class _Watched:
    """A stream of messages that tells when it is closed, so that a dead server gets no call."""

    def __init__(self, stream: Any, on_end: Callable[[], None]) -> None:
        self._stream, self._on_end = stream, on_end

    def __aiter__(self) -> Any:
        return aiter(self._stream)

    async def __aenter__(self) -> "_Watched":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def receive(self) -> Any:
        return await self._stream.receive()

    async def aclose(self) -> None:
        self._on_end()
        await self._stream.aclose()


@after_fork
def _close_lifelines() -> None:
    """Otherwise a forked child would keep its parent's servers alive."""
    while _lifelines:
        _lifelines.pop().close()
