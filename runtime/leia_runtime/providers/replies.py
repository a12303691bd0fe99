"""Gathering a reply, whole or streamed, into a Result."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from ..host.protocol import Request, Result, ToolCall, Usage
from ..values.jsontext import RepeatedKey, dumps, loads, repeated_keys
from .adapting.text import StopFilter, ThinkingFilter, after_unopened_thinking
from .conversation import Json
from .failures import Failure, reported_failure

# Starts the id of a call that came without one.
MADE_UP_ID = "call_leia_"

# An empty value before or after a call's real arguments, which some servers stream as a stand-in.
_PLACEHOLDERS = re.compile(r"\A(?:(?:\{\s*\}|null)\s*)+(?=\{)|(?<=\})\s*(?:\{\s*\}|null)\Z")

_NUMBERS = (int, float)
_UNCOUNTED = Usage()
_CALLING = ("tool_calls", "tool_use", "function_call")

# What reading JSON of the wrong shape raises.
_MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError)


def string(value: Any) -> str:
    """A field that is text, or absent."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    raise TypeError("not a string")


def _unreadable(detail: str) -> Failure:
    return Failure("provider", "sent a reply that cannot be read", detail)


def token_count(counts: Any, name: str, *others: str) -> int:
    """The sum of those counts that are usable. A bad count does not spoil a good answer."""
    if type(counts) is not dict:
        return 0
    count = counts.get(name)
    total = int(count) if count and type(count) in _NUMBERS and 0 < count < 2**53 else 0
    return total + token_count(counts, *others) if others else total


def added(earlier: Usage | None, later: Usage) -> Usage:
    """The usage of two requests that were billed for one answer."""
    if earlier is None:
        return later
    counts = {
        name: getattr(earlier, name) + count
        for name, count in later._asdict().items()
        if name.endswith("_tokens")
    }
    cost = None if earlier.cost is None or later.cost is None else earlier.cost + later.cost
    return later._replace(cost=cost, model=later.model or earlier.model, **counts)


def stated_cost(counts: Any) -> float | None:
    """The provider's own figure in its `usage`, as OpenRouter and Perplexity give one."""
    if type(counts) is not dict or (cost := counts.get("cost")) is None:
        return None
    parts: list[Any] = [cost.get("total_cost") if type(cost) is dict else cost]
    if counts.get("is_byok"):  # Then `cost` is only OpenRouter's fee.
        details = counts.get("cost_details")
        parts.append(details.get("upstream_inference_cost") if type(details) is dict else None)
    is_usable = all(type(part) in _NUMBERS and 0 <= part < 2**53 for part in parts)
    return float(sum(parts)) if is_usable else None


class PartialCall:
    def __init__(self, identifier: Any = None, name: Any = None, arguments: Any = None) -> None:
        self.id = string(identifier)
        self.name = string(name)
        self.arguments: list[str] = []
        self.state: Json = {}
        self.came_as_data = False
        self.repeat: RepeatedKey | None = None  # in arguments that came as data
        self.add(arguments)

    def add(self, arguments: Any) -> None:
        """Take a piece of JSON text, or arguments that came as data."""
        if type(arguments) is str:
            self.arguments.append(arguments)
        elif arguments is not None:
            self.came_as_data = True
            self.arguments.append(dumps(arguments, sort_keys=False))

    def is_continued_by(self, piece: "PartialCall") -> bool:
        """Whether a piece under a new id is more of this call. Some servers give each piece one."""
        if piece.name and self.name and piece.name != self.name:
            return False
        arguments, unfinished = self.parse()
        if arguments:
            return False
        return bool(unfinished or not (piece.name and self.name) or piece.parse()[1])

    def parse(self, unique_keys: bool = False) -> tuple[Json, str]:
        """The arguments, or else why they cannot be used."""
        text = _PLACEHOLDERS.sub("", "".join(self.arguments).strip())
        try:
            if unique_keys and self.repeat:
                raise self.repeat
            arguments = loads(text, unique_keys=unique_keys) if text not in ("", "null") else {}
        except RepeatedKey as error:
            return {}, f"the JSON of the arguments {error}"
        except ValueError as error:
            return {}, f"the arguments are not valid JSON: {error}"
        if type(arguments) is not dict:
            return {}, "the arguments are not a JSON object"
        return arguments, ""


def _note_repeats(message: str, calls: list[PartialCall]) -> None:
    """Arguments that came as data have lost a repeated key, which only their message shows."""
    for members, repeat in repeated_keys(message):
        written = dumps(members, sort_keys=False)
        for call in calls:
            if written in "".join(call.arguments):
                call.repeat = repeat


class Reply:
    """A wire's subclass reads each message into the fields here, and gives its new text."""

    wire: ClassVar[str]
    # The finish reasons of a whole reply, in lower case. Servers have many words for the others.
    finished: ClassVar[tuple[str, ...]]

    def __init__(self, request: Request) -> None:
        self.pieces: list[str] = []  # the text as it came, with any reasoning in it
        self.calls: list[PartialCall] = []
        self.reason = ""
        self.usage = _UNCOUNTED
        self.model = ""  # who answered, in the server's words
        self.id = ""
        self.ended = False  # The stream's end marker was seen.
        self._position = len(request.messages)
        self._answer: list[str] = []
        self._thinking = ThinkingFilter()
        self._stops: StopFilter | None = None

    def stop_at(self, sequences: Sequence[str]) -> None:
        """Apply stop sequences that the server was not given."""
        if sequences := [sequence for sequence in sequences if sequence]:
            self._stops = StopFilter(sequences)

    def identify(self, model: Any, identifier: Any = None) -> None:
        self.model = model if type(model) is str else self.model
        self.id = identifier if type(identifier) is str else self.id

    def read_whole(self, data: Json) -> str:
        return self.read_event(data)

    def read_event(self, data: Json) -> str:
        raise NotImplementedError

    def finish(self) -> None:
        """Give the calls their state, or raise if the finish reason is a failure."""

    def is_complete(self) -> bool:
        """Whether a stream got to its reply's end. A gateway adds an end marker regardless."""
        return bool(self.reason)

    def continuation(self) -> Json | None:
        """The fields to add to the request, if it must be sent again for the rest of the reply."""
        return None

    def take(self, message: bytes, read: Callable[[Json], str]) -> str:
        """Read a message, and give what it adds to the answer."""
        if message == b"[DONE]":
            self.ended = True
            return ""
        try:
            data = loads(message.decode(errors="replace"))
            if error := data.get("error"):
                with suppress(Failure, *_MISSHAPEN):
                    read(data)  # for the tokens that were billed
                raise reported_failure(error)
            known = len(self.calls)
            piece = read(data)
            if len(self.calls) > known and any(call.came_as_data for call in self.calls[known:]):
                _note_repeats(message.decode(errors="replace"), self.calls[known:])
        except _MISSHAPEN:
            raise _unreadable(message.decode(errors="replace") or "(empty)") from None
        self.pieces.append(piece)
        if not self._thinking.is_done:
            piece = self._thinking.feed(piece)
        if self._stops:
            piece = self._stops.feed(piece)
        self._answer.append(piece)
        return piece

    def rest(self) -> str:
        """The end of the answer, which `take` held back in case more came."""
        piece = "" if self._thinking.is_done else self._thinking.rest()
        if self._stops:
            piece = self._stops.feed(piece, is_last=True)
        self._answer.append(piece)
        return piece

    def billed(self) -> Usage:
        return self.usage._replace(model=self.model) if self.model else self.usage

    def result(self) -> Result:
        # A last piece with a new id and nothing else is no call.
        if later := self.calls[1:]:
            self.calls[1:] = [call for call in later if call.name or any(call.parse())]
        try:
            self.finish()
        except _MISSHAPEN as error:
            raise _unreadable(str(error)) from None
        if self._stops or not self._thinking.is_done:
            self.rest()
        text, reason = after_unopened_thinking("".join(self._answer)), self.reason
        if not (text or self.calls or reason):
            raise Failure("provider", "sent a reply with no text, call or finish reason")
        status = self._status(text)
        calls = self._tool_calls() if status == "tool_calls" else ()
        return Result(status, text, calls, reason, self.billed(), self.id)

    def _status(self, text: str) -> str:
        reason = self.reason.lower()
        if reason and reason not in self.finished:
            return "stop"  # Even arguments that parse may be the start of something longer.
        if self.calls and not (self._stops and self._stops.has_stopped):
            return "tool_calls"
        # It ended inside its reasoning, or with a call that the server could not read.
        if self._thinking.closing or (reason in _CALLING and not (text or self.calls)):
            return "stop"
        return "final_answer"

    def _tool_calls(self) -> list[ToolCall]:
        made: dict[str, ToolCall] = {}
        for number, call in enumerate(self.calls):
            if not call.id or call.id in made:
                call.id = f"{MADE_UP_ID}{self._position}_{number}"
            state: Json = {"with": self.calls[0].id} if number else {}
            if call.state:
                state[self.wire] = call.state
            arguments, fault = call.parse(unique_keys=True)
            kept = dumps(state, sort_keys=False) if state else ""
            made[call.id] = ToolCall(call.id, call.name, arguments, fault, kept)
        return list(made.values())


def billed_for(replies: list[Reply]) -> Usage | None:
    """The usage of all the attempts at one answer, if any was billed."""
    billed = None
    for reply in replies:
        if reply.usage.input_tokens or reply.usage.output_tokens:
            billed = added(billed, reply.billed())
    return billed
