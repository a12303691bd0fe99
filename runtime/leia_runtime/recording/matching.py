"""When a request matches a record: when one of its keys is among the record's."""

import json
import re
from collections.abc import Hashable
from typing import Any

from ..host.protocol import Message, Request, Tool, params_schema
from .records import as_recorded, request_fields
from .released import reworded

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
# In a key, in place of an output shape: the request must have one, whichever it is.
_ANY_SHAPE = "*"


def _text_of(data: Any) -> str:
    """Equal for data that a file cannot tell apart. There, an invalid byte becomes U+FFFD."""
    text = _encode(data)
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def body_of(request: Request) -> str:
    """All that is compared but the model and the output shape."""
    return _text_of([*request_fields(request).values()][1:])


def _shape(request: Request) -> str | None:
    return None if request.output_shape is None else _text_of(as_recorded(request.output_shape))


def _model(request: Request) -> str:
    return request.model or request.default_model


def _unresolved_name(request: Request) -> str:
    """The name to compare with a record's alias, in case this run has no provider model for it."""
    return _model(request) or request.alias or "default"


def recorded_keys(request: Request, body: str) -> list[Hashable]:
    names = [("model", _model(request)), *[("alias", request.alias)] * bool(request.alias)]
    shape, plain = _shape(request), _without_extras(request)
    forms = [(body, shape)]
    if (plain.messages, plain.tools) != (list(request.messages), list(request.tools)):
        forms.append((body_of(plain), shape))
    forms += [(body_of(form), shape) for form in reworded(request)]
    # Upstream records no output shape, and asks for JSON mode whenever there is one.
    if shape is None and request.response_format == {"type": "json_object"}:
        forms.append((body_of(plain._replace(response_format=None)), _ANY_SHAPE))
    return [(*form, name) for form in forms for name in names]


def wanted_keys(request: Request, body: str) -> list[Hashable]:
    names = {("model", request.model), ("model", _model(request))}
    names.add(("alias", _unresolved_name(request)))
    shapes = [None] if request.output_shape is None else [None, _ANY_SHAPE, _shape(request)]
    return [(body, shape, name) for shape in shapes for name in names]


def comparable(recorded: Request, sent: Request) -> list[dict[str, Any]]:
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
        both.append(json.loads(_text_of(fields)))
    return both


def _without_extras(request: Request) -> Request:
    """Without what upstream Leia adds: trace nodes, and schemas that only repeat the params."""
    return request._replace(
        messages=[*map(_without_trace, request.messages)],
        tools=[*map(_without_implied_schema, request.tools)],
    )


def _without_implied_schema(tool: Tool) -> Tool:
    return tool._replace(schema=None) if tool.schema == params_schema(tool.params) else tool


def _without_trace(message: Message) -> Message:
    if not isinstance(message.value, dict):
        return message
    fields = message.value.items()
    return message._replace(value={key: item for key, item in fields if not _is_node(key, item)})


def _is_node(key: str, item: Any) -> bool:
    is_named = key in ("trace", "tool_trace") and isinstance(item, dict)
    return is_named and item.get("type") in ("agent", "agent_tool") and "children" in item
