"""A provider whose replies you write yourself, for tests."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from ..host import deadline
from ..host.protocol import OnText, Request, Result, ToolCall
from ..locks import mutex
from ..values.errors import ProviderError

Reply: TypeAlias = (
    "str | dict[str, Any] | list[Any] | ToolCall | Result | Exception | Callable[[Request], Reply]"
)


class ScriptedProvider:
    """Gives the replies in order, and keeps what it was asked in `requests`.

    A reply is text; a dict or list, sent as JSON; a `call(...)` or a list of them; a whole Result;
    an exception to raise; or a function from the request to any of these. `otherwise` answers once
    the replies have run out. `delay` is the seconds that each reply takes. The reply to a request
    for embeddings is a list of vectors.
    """

    name = "scripted"
    # Its replies are not timed, so that a test's recording is the same every time.
    is_simulated = True
    takes_files = True

    def __init__(self, *replies: Reply, otherwise: Reply | None = None, delay: float = 0) -> None:
        self.requests: list[Request] = []
        self._replies, self._otherwise, self._delay = replies, otherwise, delay
        self._lock = mutex()

    @staticmethod
    def call(tool: str, /, **args: Any) -> ToolCall:
        """A reply that calls a tool."""
        return ToolCall("", tool, args)

    def turn(self, request: Request, on_text: OnText) -> Result:
        with self._lock:
            turn = len(self.requests)
            self.requests.append(request._replace(messages=list(request.messages)))
        reply = self._replies[turn] if turn < len(self._replies) else self._otherwise
        if reply is None:
            raise ProviderError("provider", f"no scripted reply is left for request {turn + 1}")
        if self._delay:
            deadline.sleep(self._delay)
        given = reply(request) if callable(reply) else reply
        if request.embedding and isinstance(given, list):
            return Result(vectors=given)
        result = _result(given, turn)
        if request.stream:
            for word in re.findall(r"\s*\S+\s*|\s+", result.text):
                on_text(word)
        return result

    def embed(self, request: Request) -> Result:
        return self.turn(request, lambda _: None)


def _result(reply: Any, turn: int) -> Result:
    """By field names, since the reply may be made of another runtime copy's classes."""
    if isinstance(reply, Exception):
        raise reply
    if getattr(reply, "_fields", None) == Result._fields:
        return Result(**reply._asdict())
    calls = reply if isinstance(reply, list) else [reply]
    if calls and all(getattr(call, "_fields", None) == ToolCall._fields for call in calls):
        named = [
            call._replace(id=call.id or f"call_{turn + 1}_{number}")
            for number, call in enumerate(calls, 1)
        ]
        return Result("tool_calls", calls=named, reason="tool_calls")
    text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
    return Result(text=text, reason="stop")
