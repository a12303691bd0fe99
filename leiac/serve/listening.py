"""Serving the app with uvicorn."""

import resource
import socket
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette

_BACKLOG = 2048
# Longer than clients and proxies keep a connection, or one may be closed just as it is used again.
_IDLE_SECONDS = 75
_OPEN_FILES = 10_240  # The most that macOS grants.


def listen(host: str, port: int) -> socket.socket:
    """Raises OSError. Clients can connect as soon as this returns."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    # asyncio sets this only on sockets that it made, and a reply would wait 40 ms without it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allow_many_connections() -> None:
    """A run holds two sockets, and a shell's usual limit is 256 or 1,024 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))


class Server(uvicorn.Server):
    def __init__(self, app: Starlette) -> None:
        config = uvicorn.Config(
            app,
            log_level="warning",
            backlog=_BACKLOG,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self._app = app

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn waits for the requests in progress, so end them first."""
        self._app.state.stop_runs()
        await super().shutdown(sockets)
