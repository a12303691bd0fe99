"""One server's client, from the handshake to the close."""

import asyncio
import logging
from collections import deque
from contextvars import Context
from time import monotonic
from typing import Any

import anyio
from mcp import Client
from mcp.types import ToolListChangedNotification
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from ..values.jsontext import dumps, loads
from .secrets import Mask
from .settings import Address
from .transports import http_statuses, over_http, over_stdio

# How long a list is kept if its server is of an old revision, which cannot say.
OLD_LIST_SECONDS = 60

_SECONDS_TO_CLOSE = 5
_LINES_QUOTED = 5
_LONGEST_QUOTE = 1000
_UNUSED_FIELDS: Any = {"meta": True, "annotations": True, "icons": True, "resource": {"meta"}}
_log = logging.getLogger("leia.mcp")


class Connection:
    """It starts as it is made. `users` counts the requests in progress."""

    def __init__(self, name: str, address: Address) -> None:
        self.name, self.address, self.mask = name, address, Mask(address)
        self.users, self.is_old = 0, False
        self.handshake_statuses: list[int] = []
        self._started = monotonic()
        self._client: Client | None = None
        self._error: Exception = ConnectionAbortedError("it was closed as it started")
        self._settled, self._ended = asyncio.Event(), asyncio.Event()
        self._scope = anyio.CancelScope()
        self._stderr: deque[str] = deque(maxlen=_LINES_QUOTED)
        self._listing: dict[str, Any] = {}
        self._listed_until, self._changes = 0.0, 0
        # With a context of its own, it does not keep the first caller's Host alive.
        self.task = asyncio.create_task(self._hold_open(), context=Context())

    @property
    def is_ready(self) -> bool:
        return self._client is not None

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    async def _hold_open(self) -> None:
        """The package requires that one task both opens and closes a client."""
        if self.address.command:
            transport = over_stdio(self.address, self._on_stderr, self._ended.set)
        else:
            transport = over_http(self.address)
            http_statuses.set(self.handshake_statuses)
        # Checking a result against its schema could only lose it, after the tool has run.
        client = Client(
            transport, cache=None, validate_tool_results=False, message_handler=self._on_message
        )
        try:
            with self._scope:
                async with client:
                    self._client = client
                    self.is_old = client.protocol_version not in MODERN_PROTOCOL_VERSIONS
                    self._settled.set()
                    await self._ended.wait()
        except Exception as error:
            self._error = error
        finally:
            self._ended.set()
            self._settled.set()

    def close(self) -> None:
        self._ended.set()
        grace = _SECONDS_TO_CLOSE if self.is_ready else 0
        self._scope.deadline = min(self._scope.deadline, self.task.get_loop().time() + grace)

    async def ready(self, seconds: float) -> None:
        """Raises what kept it from starting, or TimeoutError so long after it began to."""
        if not self._settled.is_set():
            async with asyncio.timeout(self._started + seconds - monotonic()):
                await self._settled.wait()
        if not self.is_ready:
            raise self._error

    async def tools(self) -> dict[str, Any]:
        if monotonic() < self._listed_until:
            return self._listing
        assert self._client
        changes, cursor = self._changes, None
        cursors: set[str | None] = set()
        tools, seconds = [], []
        while cursor not in cursors:
            cursors.add(cursor)
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            seconds.append(OLD_LIST_SECONDS if self.is_old else page.ttl_ms / 1000)
            cursor = page.next_cursor
        if cursor is not None:
            raise ValueError("its list of tools comes back to an earlier page")
        described = [
            {
                "name": tool.name,
                "description": tool.description or tool.title or "",
                "inputSchema": tool.input_schema,
            }
            for tool in tools
        ]
        self._listing = {"tools": self.mask.result(described)}
        self._listed_until = monotonic() + min(seconds) if changes == self._changes else 0
        return self._listing

    async def call(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        assert self._client
        # A byte that is not UTF-8 would break the connection for all its users.
        result = await self._client.call_tool(name, loads(dumps(arguments, sort_keys=False)))
        blocks = [
            block.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=_UNUSED_FIELDS)
            for block in result.content
        ]
        outcome: dict[str, Any] = {"content": blocks}
        if result.structured_content is not None:
            outcome["structuredContent"] = result.structured_content
        if result.is_error:
            return {"isError": True, **self.mask.error(outcome)}
        return {**self.mask.result(outcome)}

    async def last_words(self) -> str:
        """The end of what a server that has stopped wrote to its standard error."""
        if self.address.command:
            await asyncio.wait([self.task], timeout=_SECONDS_TO_CLOSE)
        return "\n".join(self._stderr)[-_LONGEST_QUOTE:]

    def _on_stderr(self, line: str) -> None:
        self._stderr.append(masked := self.mask.error(line))
        _log.info("%s: %s", self.name, masked)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._listed_until, self._changes = 0, self._changes + 1
