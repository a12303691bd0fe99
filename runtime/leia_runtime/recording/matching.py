"""When a request matches a record: when one of its keys is among the record's."""

import json
import re
import sys
from collections.abc import Callable, Hashable
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias, TypeGuard, cast

from ..host.effects import Effect
from ..host.protocol import Message, Request, Tool
from .histories import Histories, Prefix, common_length, unequal_places
from .masking import Masks, changed, masked
from .records import EffectRecord, Fields, as_recorded, message_fields, request_fields, tool_fields

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
# In a key, in place of an output shape: the request must have one, whichever it is.
_ANY_SHAPE = "*"

Asked: TypeAlias = Request | Effect | EffectRecord


def text_of(data: Any) -> str:
    """One object for all data that a file cannot tell apart. There, an invalid byte is U+FFFD."""
    text = _encode(data)
    return sys.intern(text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text))


class Compared(NamedTuple):
    """A model request or an effect, masked, in the form in which it is compared."""

    kind: str
    # All that is compared but the model and the output shape.
    body: Hashable
    keys: list[Hashable]
    # An effect's request, or a model request less its messages and tools. Their texts follow.
    rest: Any
    messages: Prefix[str] = Prefix([])
    tools: Prefix[str] = Prefix([])

    def summary(self) -> str:
        """Text by which to judge how alike two are."""
        if self.kind != "model":
            return text_of(self.rest)
        return "".join([*self.messages[:2], *self.messages[2:][-2:], *self.tools])


class Matcher:
    """Puts what was recorded, and what a run asks for, into one form."""

    def __init__(self, masks: Masks, is_old: bool) -> None:
        self.masks = masks
        self._messages = Histories(self._message_text)
        self._tools = Histories(self._tool_text)
        # The other wordings that the messages and tools of an old file stand for.
        self._old_messages: list[Histories[Message, str]] = []
        self._old_tools: list[Histories[Tool, str]] = []
        if is_old:
            from . import released

            changes = released.without_trace, released.reworded_message
            self._old_messages = [_histories(self._message_text, each) for each in changes]
            rewordings = released.without_implied_schema, released.reworded_tool
            self._old_tools = [_histories(self._tool_text, each) for each in rewordings]

    def wanted(self, asked: Asked, lane: Hashable) -> Compared:
        if not is_request(asked):
            rest = as_recorded(self._masked(cast(Effect, asked).request))
            key = cast(Effect, asked).kind, text_of(rest)
            return Compared(key[0], key, [key], rest)
        messages, tools = self._messages.of(asked.messages, lane), self._tools.of(asked.tools, lane)
        request = asked._replace(messages=(), tools=())
        if self.masks:
            request = request._replace(**self._masked(masked_fields(request)))
        body = _body(request, messages, tools)
        names = {("model", request.model), ("model", _model(request))}
        names.add(("alias", _unresolved_name(request)))
        shapes = [None] if request.output_shape is None else [None, _ANY_SHAPE, _shape(request)]
        keys: list[Hashable] = [(body, shape, name) for shape in shapes for name in names]
        return Compared("model", body, keys, request, messages, tools)

    def recorded(self, asked: Asked, task: str) -> Compared:
        compared = self.wanted(asked, task)
        if not is_request(asked):
            return compared
        request = compared.rest
        names = [("model", _model(request)), *[("alias", request.alias)] * bool(request.alias)]
        forms = {(compared.body, shape := _shape(request))}
        if self._old_messages:
            messages = [each.of(asked.messages, task) for each in self._old_messages]
            tools = [each.of(asked.tools, task) for each in self._old_tools]
            pairs = product(
                _distinct(compared.messages, messages), _distinct(compared.tools, tools)
            )
            forms.update((_body(request, *pair), shape) for pair in pairs)
            # Upstream records no output shape, and asks for JSON mode whenever there is one.
            if shape is None and request.response_format == {"type": "json_object"}:
                plain = request._replace(response_format=None)
                forms.add((_body(plain, messages[0], tools[0]), _ANY_SHAPE))
        return compared._replace(keys=[(*form, name) for form in forms for name in names])

    def _message_text(self, message: Message) -> str:
        return text_of(message_fields(changed_message(message, self._masked)))

    def _tool_text(self, tool: Tool) -> str:
        return text_of(tool_fields(changed_tool(tool, self._masked)))

    def _masked(self, data: Any) -> Any:
        return changed(data, partial(masked, self.masks)) if self.masks else data


def is_request(asked: Asked) -> TypeGuard[Request]:
    """Its class may be that of a vendored copy of the runtime."""
    return hasattr(asked, "messages")


def masked_fields(request: Request) -> Fields:
    """Those that may hold what is to be masked, beside its messages and tools."""
    return {name: getattr(request, name) for name in ("stop", "metadata", "embedding")}


def changed_message(message: Message, change: Any) -> Message:
    """With `change` applied to its contents, but not to the names and ids that give it its form."""
    call = message.tool_call
    return message._replace(
        text=change(message.text),
        tool_call=call and call._replace(args=change(call.args)),
        value=change(message.value),
        error=change(message.error),
        parts=tuple(change(part) if isinstance(part, str) else part for part in message.parts),
    )


def changed_tool(tool: Tool, change: Any) -> Tool:
    return tool._replace(description=change(tool.description), schema=change(tool.schema))


def comparable(recorded: Request, sent: Request) -> list[Fields]:
    """The two requests, with just the fields that decide whether they match."""
    if recorded.default_model:
        recorded, sent = (each._replace(model=_model(each)) for each in (recorded, sent))
    if recorded.alias == _unresolved_name(sent) or recorded.model == _model(sent):
        sent = sent._replace(model=recorded.model)
    both = []
    for request in (recorded, sent):
        fields = request_fields(request)
        if recorded.output_shape is not None:
            fields["OutputShape"] = as_recorded(request.output_shape)
        both.append(json.loads(text_of(fields)))
    return both


def side_by_side(recorded: Compared, sent: Compared) -> tuple[Fields, Fields]:
    """What is to be compared of the two, where its place stands for an item known to be equal."""
    if recorded.kind != "model":
        return json.loads(text_of(recorded.rest)), json.loads(text_of(sent.rest))
    lists = {"Messages": (recorded.messages, sent.messages), "Tools": (recorded.tools, sent.tools)}
    both = []
    for side, rest in enumerate(comparable(recorded.rest, sent.rest)):
        for name, pair in lists.items():
            texts = pair[side]
            items: list[Any] = [*range(len(texts))]
            # After an item that was inserted or moved, equal places mean nothing.
            has_shifted = name == "Tools" or len(pair[0]) != len(pair[1])
            shifted = range(common_length(*pair), len(texts))
            for at in shifted if has_shifted else unequal_places(*pair):
                items[at] = json.loads(texts[at])
            rest[name] = items
        both.append(rest)
    return both[0], both[1]


def _histories(text: Callable[[Any], str], reword: Callable[[Any], Any]) -> Histories[Any, str]:
    return Histories(lambda item: text(reword(item)))


def _distinct(first: Prefix[str], others: list[Prefix[str]]) -> list[Prefix[str]]:
    return [first, *(other for other in others if other != first)]


def _body(request: Request, messages: Prefix[str], tools: Prefix[str]) -> Hashable:
    """A hash stands for the messages, since a copy for each request would be quadratic."""
    settings = text_of([*request_fields(request).values()][3:])
    return settings, hash(tuple(messages)), hash(tuple(tools))


def _shape(request: Request) -> str | None:
    return None if request.output_shape is None else text_of(as_recorded(request.output_shape))


def _model(request: Request) -> str:
    return request.model or request.default_model


def _unresolved_name(request: Request) -> str:
    """The name to compare with a record's alias, in case this run has no provider model for it."""
    return _model(request) or request.alias or "default"
