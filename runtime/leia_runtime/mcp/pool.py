"""The connections that are kept, and what a failure of one means. All of it runs on one loop."""

import asyncio
import logging
from typing import Any, NamedTuple

from httpx2 import ConnectError
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import INVALID_PARAMS

from .connection import Connection
from .settings import Address, Settings
from .transports import http_statuses

# For each transport. Past this, those that have been unused for longest are closed.
MOST_IDLE = 32
# A command has at least this long to start, however short the timeout for its calls.
SECONDS_TO_START = 30

# A server of the newest revision sends the protocol's own errors with these.
_PROTOCOL_STATUSES = (400, 404)

_log = logging.getLogger("leia.mcp")


class _Attempt(NamedTuple):
    """How far a request got. `status` is that of HTTP, or 0."""

    server: str
    is_call: bool
    was_sent: bool
    seconds_allowed: float
    status: int


class Pool:
    def __init__(self) -> None:
        self._kept: dict[Address, Connection] = {}  # The most recently used is last.
        self._open: set[Connection] = set()  # With those that are dropped and not yet closed.

    async def ask(
        self, settings: Settings, address: Address, request: dict[str, Any], again: bool = True
    ) -> dict[str, Any]:
        """A call is sent a second time only if the server has said that it did not take it."""
        connection = self._borrow(settings.name, address)
        was_ready, is_call, sent = connection.is_ready, request["method"] == "tools/call", False
        limit = max(settings.timeout, SECONDS_TO_START if address.command else 0)
        statuses = connection.handshake_statuses
        try:
            await connection.ready(limit)
            sent, limit, statuses = True, settings.timeout, []
            http_statuses.set(statuses)
            async with asyncio.timeout(limit):
                if is_call:
                    return await connection.call(request["tool"], request["arguments"])
                return await connection.tools()
        except Exception as raised:
            error = _first_cause(raised)
            status = statuses[-1] if statuses and isinstance(error, MCPError) else 0
            # Some old servers answer 400, and not 404, for a session that they have forgotten.
            is_stale = connection.is_old and status in (400, 404)
            is_lost = isinstance(error, ConnectionClosedError)
            if is_stale or is_lost or not (sent and is_call):
                self._drop(connection)
            if not (again and was_ready and (is_stale or (is_lost and not is_call))):
                attempt = _Attempt(settings.name, is_call, sent, limit, status)
                return {"error": await _failure(connection, attempt, error)}
        finally:
            self._give_back(connection)
        return await self.ask(settings, address, request, again=False)

    def _borrow(self, name: str, address: Address) -> Connection:
        connection = self._kept.pop(address, None)
        if connection is None or connection.has_ended:
            self._open.add(connection := Connection(name, address))
            connection.task.add_done_callback(lambda _: self._forget(connection))
        self._kept[address] = connection
        connection.users += 1
        return connection

    def _give_back(self, connection: Connection) -> None:
        connection.users -= 1
        if self._kept.get(connection.address) is not connection:
            self._drop(connection)
        is_local = bool(connection.address.command)
        alike = (each for each in self._kept.values() if bool(each.address.command) == is_local)
        for unused in [each for each in alike if not each.users][:-MOST_IDLE]:
            self._drop(unused)

    def _drop(self, connection: Connection) -> None:
        """It gets no new request, and closes once those in progress are over."""
        if self._kept.get(connection.address) is connection:
            del self._kept[connection.address]
        if not connection.users:
            connection.close()

    def _forget(self, connection: Connection) -> None:
        self._drop(connection)
        self._open.discard(connection)

    async def close(self) -> None:
        for connection in self._open:
            connection.close()
        if self._open:
            await asyncio.wait([connection.task for connection in self._open])


def _first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


async def _failure(
    connection: Connection, attempt: _Attempt, error: BaseException
) -> dict[str, Any]:
    """An error table's fields. A model reads those of a call, so the details go to the log."""
    name, is_call, sent, limit, status = attempt
    kind, detail, may_have_run = "network", "", is_call and sent
    if isinstance(error, TimeoutError):
        what = f"did not {'answer' if sent else 'start'} within {limit:g} s"
    elif isinstance(error.__cause__, ConnectError):
        what, detail, may_have_run = "cannot be reached", str(error.__cause__), False
    elif isinstance(error, ConnectionClosedError):
        what = "closed the connection" if sent else "did not start"
        detail = str(error.__cause__ or await connection.last_words())
    elif status >= 400 and not (sent and status in _PROTOCOL_STATUSES):
        kind = {401: "auth", 403: "auth", 429: "rate_limit"}.get(status, "provider")
        what = f"answered HTTP {status}"
        may_have_run &= kind == "provider"
    elif isinstance(error, MCPError):
        kind = "validation" if error.code == INVALID_PARAMS else "provider"
        what = f"answered error {error.code}: {connection.mask.error(error.message)}"
        may_have_run &= kind == "provider"
    else:
        kind, what = "provider", "sent a reply that cannot be used" if sent else "did not start"
        detail = f"{type(error).__name__}: {error}"
    message = f"MCP server {name} {what}"
    if may_have_run:
        message += "; the tool may have run"
    if detail and is_call:
        _log.warning("%s: %s", message, connection.mask.error(detail))
    elif detail:
        message += f": {connection.mask.error(detail)}"
    return {"kind": kind, "message": message} | ({"may_have_run": True} if may_have_run else {})
