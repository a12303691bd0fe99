"""What every wire needs of a request: its messages in rounds, and its system text."""

import re
import threading
from collections.abc import Callable, Sequence
from json.encoder import encode_basestring
from operator import is_
from typing import Any, NamedTuple

from ..host.protocol import Message, Request, ToolCall
from ..values.file import part_text
from ..values.jsontext import dumps, loads

Json = dict[str, Any]

JSON_LINE = "Reply with one JSON document and nothing else."


class Call(NamedTuple):
    id: str
    tool: str
    args: Json
    # What the wire that made this call wants back with it. Another wire's state is left out.
    state: Json
    # The text of the message that holds the call.
    text: str


class Round(NamedTuple):
    """The calls of one reply, and their results."""

    calls: list[Call]
    results: list[Message]

    def tool_of(self, result: Message) -> str:
        return next((call.tool for call in self.calls if call.id == result.tool_use_id), "")


Step = Message | Round


class _LastHistory(threading.local):
    """What this thread last sent. An agent's next request starts with the same objects."""

    wire = ""
    messages: Sequence[Message] = ()
    encoded: Sequence[Json] = ()


_last = _LastHistory()


def encode_history(
    messages: Sequence[Message], wire: str, encode: Callable[[Step], list[Json]]
) -> list[Json]:
    """The wire's messages. Those that it made for this thread's last request are not made again."""
    known = len(_last.messages)
    if not (
        0 < known < len(messages)
        and _last.wire == wire
        and all(map(is_, _last.messages, messages))
        and _starts_a_step(messages[known], messages[known - 1])
    ):
        known = 0
    encoded = list(_last.encoded) if known else []
    for step in _steps_of(messages[known:], wire):
        encoded += encode(step)
    _last.wire, _last.messages, _last.encoded = wire, tuple(messages), tuple(encoded)
    return encoded


def _starts_a_step(message: Message, previous: Message) -> bool:
    if message.tool_call is None:
        return not message.tool_use_id
    return previous.tool_call is None and "with" not in _state_of(message.tool_call)


def _steps_of(messages: Sequence[Message], wire: str) -> list[Step]:
    """History holds a reply's calls as pairs of call and result. Providers want them together."""
    steps: list[Step] = []
    current: Round | None = None
    reply = None
    for message in messages:
        call = message.tool_call
        if call is None and not message.tool_use_id:
            steps.append(message)
            current = None
            continue
        if call is None:
            if current is None:
                steps.append(current := Round([], []))
            current.results.append(message)
            continue
        state = _state_of(call)
        if current is None or (current.results and state.get("with", ()) != reply):
            steps.append(current := Round([], []))
            reply = state.get("with", call.id)
        own = state.get(wire)
        own = own if type(own) is dict else {}
        current.calls.append(Call(call.id, call.tool, call.args or {}, own, message.text))
    return steps


def _state_of(call: ToolCall) -> Json:
    try:
        state = loads(call.state) if call.state else {}
    except ValueError:  # A custom provider's state need not be JSON.
        return {}
    return state if type(state) is dict else {}


def shown_json(data: Any, *, sort_keys: bool = False) -> str:
    """JSON for a model to read, in which `<`, `>` and `&` stand as they are."""
    if type(data) is str and data.isascii():
        return encode_basestring(data)
    text = dumps(data, sort_keys=sort_keys)
    if "\\u00" not in text:
        return text
    return re.sub(r"\\\\|\\u00(3c|3e|26)", lambda m: chr(int(m[1], 16)) if m[1] else m[0], text)


def message_text(message: Message) -> str:
    if message.parts:
        return "\n".join(map(part_text, message.parts))
    if message.error or message.text:
        return message.error or message.text
    value = message.value
    if value is None:
        return "null" if message.tool_use_id else ""
    return value if type(value) is str else shown_json(value, sort_keys=True)


def wants_json(request: Request) -> bool:
    wanted = request.response_format
    return type(wanted) is dict and wanted.get("type") in ("json_object", "json_schema")


def response_schema(request: Request) -> Json | None:
    wanted = request.response_format
    holder = wanted.get("json_schema") if type(wanted) is dict else None
    schema = holder.get("schema") if type(holder) is dict else None
    return schema if type(schema) is dict else None


def with_system_line(messages: list[Json], line: str) -> list[Json]:
    """The line joins the first system message, since many chat templates allow only one."""
    if not line:
        return messages
    if messages and messages[0].get("role") == "system":
        return [{"role": "system", "content": f"{messages[0]['content']}\n{line}"}, *messages[1:]]
    return [{"role": "system", "content": line}, *messages]


def system_text(request: Request, line: str) -> str:
    """For a wire that keeps system text apart from the messages."""
    texts = [message_text(message) for message in request.messages if message.role == "system"]
    return "\n".join(filter(None, [*texts, line]))


def settings(**fields: Any) -> Json:
    """Only what the script set is sent. A temperature of 0 is a setting."""
    return {name: value for name, value in fields.items() if value or value == 0}
