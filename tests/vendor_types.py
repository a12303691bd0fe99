"""Checking JSON data against the vendor SDKs' request types, more strictly than the SDKs do.

The SDKs are slow to import, so each is imported by the first test that needs it.
"""

import base64
import enum
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Required, TypedDict, Union, get_args, get_origin

from typing_extensions import NotRequired, get_type_hints, is_typeddict  # noqa: UP035

# What we send although the SDK has no such field.
_BEYOND_THE_SDK = {
    # Ollama's server has these (api/types.go), and its Python client does not.
    "ollama._types.ChatRequest": {"truncate": bool},
    "ollama._types.Message": {"tool_call_id": str},
    "ollama._types.ToolCall": {"id": str},
    # Anthropic's newest models refuse these. Older ones and compatible servers take them.
    **{
        f"anthropic.types.message_create_params.MessageCreateParams{kind}": {
            "temperature": float,
            "top_p": float,
        }
        for kind in ("Streaming", "NonStreaming")
    },
}


@cache
def request_type(protocol, stream=False):
    kind = "Streaming" if stream else "NonStreaming"
    if protocol == "openai":
        from openai.types.chat import completion_create_params

        return getattr(completion_create_params, f"CompletionCreateParams{kind}")
    if protocol == "openai_responses":
        from openai.types.responses import response_create_params

        return getattr(response_create_params, f"ResponseCreateParams{kind}")
    if protocol == "anthropic":
        from anthropic.types import message_create_params

        return getattr(message_create_params, f"MessageCreateParams{kind}")
    if protocol == "ollama":
        from ollama._types import ChatRequest

        return ChatRequest
    from google.genai import types

    class GenerateContentRequest(TypedDict, total=False):
        """The SDK has a type for each part, and puts them together in code."""

        contents: Required[list[types.Content]]
        systemInstruction: types.Content
        tools: list[types.Tool]
        toolConfig: types.ToolConfig
        generationConfig: types.GenerationConfig

    return GenerateContentRequest


@cache
def _fields(kind):
    """The type of each field, and the names that are required. None if this is no record."""
    beyond = _BEYOND_THE_SDK.get(f"{kind.__module__}.{kind.__name__}", {})
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True) | beyond
        return hints, {name for name, hint in hints.items() if get_origin(hint) is Required}
    if not hasattr(kind, "model_fields"):
        return None
    kind.model_rebuild()
    fields = {field.alias or name: field for name, field in kind.model_fields.items()}
    hints = {name: field.annotation for name, field in fields.items()} | beyond
    return hints, {name for name, field in fields.items() if field.is_required()}


def faults(kind, data, path="body"):
    """Each unknown or missing key, and each value of the wrong type."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (Any, object):
        return []
    if origin in (Required, NotRequired, Annotated):
        return faults(arguments[0], data, path)
    if hasattr(kind, "__value__"):  # a type alias
        return faults(kind.__value__, data, path)
    if origin in (Union, UnionType):
        # A client that takes a record or any mapping hands the mapping on as that record.
        has_record = any(hasattr(each, "model_fields") for each in arguments)
        choices = [each for each in arguments if not (has_record and get_origin(each) is Mapping)]
        return min((faults(each, data, path) for each in choices), key=_distance)
    if origin is Literal or isinstance(kind, enum.EnumType):
        allowed = arguments or [member.value for member in kind]
        return [] if (type(data), data) in [(type(a), a) for a in allowed] else _wrong(path, data)
    if origin in (dict, Mapping):
        members = data.items() if type(data) is dict else None
        return _wrong(path, data) if members is None else _within(arguments[1], members, path)
    if origin in (list, Iterable, Sequence) or getattr(origin, "__name__", "") == "SequenceNotStr":
        items = enumerate(data) if type(data) is list else None
        return _wrong(path, data) if items is None else _within(arguments[0], items, path)
    if origin is not None:  # such as an open file, which is no JSON
        return _wrong(path, data)
    if kind is bytes or (kind.__module__, kind.__name__) == ("ollama._types", "Image"):
        return [] if type(data) is str and _is_base64(data) else _wrong(path, data)
    if record := _fields(kind):
        return _record_faults(*record, data, path) if type(data) is dict else _wrong(path, data)
    return [] if type(data) is kind or (kind, type(data)) == (float, int) else _wrong(path, data)


def _record_faults(hints, required, data, path):
    found = [f"{path}.{name} is missing" for name in sorted(required - data.keys())]
    for name, value in data.items():
        place = f"{path}.{name}"
        found += faults(hints[name], value, place) if name in hints else [f"{place} is unknown"]
    return found


def _within(kind, members, path):
    return [fault for key, value in members for fault in faults(kind, value, f"{path}.{key}")]


def _wrong(path, data):
    return [f"{path} cannot be {data!r:.60}"]


def _distance(found):
    """Of a union's branches, the one that was meant fails deepest, and least."""
    return bool(found), -min((f.split()[0].count(".") for f in found), default=0), len(found)


def _is_base64(text):
    try:
        base64.b64decode(text, altchars=b"-_", validate=True)
    except ValueError:
        return False
    return True
