"""Gathering a reply, whole or streamed, into a Result."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from ..host.protocol import Request, Result, ToolCall, Usage
from ..values.jsontext import dumps, loads
from .conversation import Json
from .failures import Failure, reported_failure

# Starts the id of a call that came without one.
MADE_UP_ID = "call_leia_"

# An empty value before or after a call's real arguments, which some servers stream as a stand-in.
_PLACEHOLDERS = re.compile(r"\A(?:(?:\{\s*\}|null)\s*)+(?=\{)|(?<=\})\s*(?:\{\s*\}|null)\Z")

# What reading JSON of the wrong shape raises.
_MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError)


def string(value: Any) -> str:
    """A field that is text, or absent."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    raise TypeError("not a string")


def token_count(counts: Any, *names: str) -> int:
    """The sum of those counts that are usable. A bad count does not spoil a good answer."""
    total = 0
    for name in names if type(counts) is dict else ():
        count = counts.get(name)
        if type(count) in (int, float) and 0 < count < 2**53:
            total += int(count)
    return total


class PartialCall:
    def __init__(self, identifier: Any = None, name: Any = None, arguments: Any = None) -> None:
        self.id = string(identifier)
        self.name = string(name)
        self.arguments: list[str] = []
        self.state: Json = {}
        self.add(arguments)

    def add(self, arguments: Any) -> None:
        """Take a piece of JSON text, or arguments that came as data."""
        if arguments is not None:
            is_text = type(arguments) is str
            self.arguments.append(arguments if is_text else dumps(arguments, sort_keys=False))

    def is_continued_by(self, piece: "PartialCall") -> bool:
        """Whether a piece under a new id is more of this call. Some servers give each piece one."""
        if piece.name and self.name and piece.name != self.name:
            return False
        arguments, unfinished = self.parse()
        if arguments:
            return False
        return bool(unfinished or not (piece.name and self.name) or piece.parse()[1])

    def parse(self) -> tuple[Json, str]:
        """The arguments, or else why they cannot be used."""
        text = _PLACEHOLDERS.sub("", "".join(self.arguments).strip())
        try:
            arguments = loads(text) if text not in ("", "null") else {}
        except ValueError as error:
            return {}, f"the arguments are not valid JSON: {error}"
        if type(arguments) is not dict:
            return {}, "the arguments are not a JSON object"
        return arguments, ""


class Reply:
    """A wire's subclass reads each message into the fields here, and gives its new text."""

    wire: ClassVar[str]
    # The finish reasons that mean the answer was cut short.
    stopped: tuple[str, ...] = ()

    def __init__(self, request: Request) -> None:
        self.pieces: list[str] = []
        self.calls: list[PartialCall] = []
        self.reason = ""
        self.usage = Usage()
        self.ended = False  # The stream's end marker was seen.
        self._position = len(request.messages)

    def read_whole(self, data: Json) -> str:
        return self.read_event(data)

    def read_event(self, data: Json) -> str:
        raise NotImplementedError

    def finish(self) -> None:
        """Give the calls their state, or raise if the finish reason is a failure."""

    def take(self, message: bytes, read: Callable[[Json], str]) -> str:
        if message == b"[DONE]":
            self.ended = True
            return ""
        try:
            data = loads(message.decode(errors="replace"))
            if data.get("error"):
                raise reported_failure(data["error"])
            piece = read(data)
        except _MISSHAPEN:
            shown = message.decode(errors="replace") or "(empty)"
            raise Failure("provider", "sent a reply that cannot be read", shown) from None
        self.pieces.append(piece)
        return piece

    def result(self) -> Result:
        # A last piece with a new id and nothing else is no call.
        self.calls[1:] = [call for call in self.calls[1:] if call.name or any(call.parse())]
        self.finish()
        text = "".join(self.pieces)
        if not (text or self.calls or self.reason):
            raise Failure("provider", "sent a reply with no text, call or finish reason")
        if self.reason in self.stopped:
            # Even arguments that parse may be the start of something longer.
            return Result("stop", text, (), self.reason, self.usage)
        if self.calls:
            return Result("tool_calls", text, self._tool_calls(), self.reason, self.usage)
        return Result("final_answer", text, (), self.reason, self.usage)

    def _tool_calls(self) -> list[ToolCall]:
        made: dict[str, ToolCall] = {}
        for number, call in enumerate(self.calls):
            if not call.id or call.id in made:
                call.id = f"{MADE_UP_ID}{self._position}_{number}"
            state: Json = {"with": self.calls[0].id} if number else {}
            if call.state:
                state[self.wire] = call.state
            arguments, fault = call.parse()
            kept = dumps(state, sort_keys=False) if state else ""
            made[call.id] = ToolCall(call.id, call.name, arguments, fault, kept)
        return list(made.values())
