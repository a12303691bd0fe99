"""Tools as the vendors take them: a schema that none refuses, and a name that all allow."""

import re
from collections.abc import Callable
from typing import Any

from ...host.protocol import Message, Request, Result
from ...shapes.remembering import remembered
from ..conversation import Json
from .canonical import alternatives, any_of, from_schema
from .constraints import described, sendable
from .fitting import any_value
from .terms import COUNTS, LLAMA_CPP, NUMBER_BOUNDS

_LONGEST_NAME = 64
_HOLD_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_HOLD_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")
_NOT_AT_THE_ROOT = ("$ref", "anyOf", "oneOf", "allOf")


@remembered
def parameters(schema: Any) -> Any:
    """A tool's schema is not enforced strictly, so it stays as written but for what is refused."""
    if type(schema) is not dict:
        return schema
    if not schema.keys().isdisjoint(_NOT_AT_THE_ROOT):
        schema = _as_one_object(from_schema(schema))
    return {"type": "object", "properties": {}} | _mended(schema, root=True)


def _as_one_object(root: Json) -> Json:
    """An object with the fields of all of a union's branches. It requires those that all do."""
    branches = [each for each in alternatives(root, root.get("$defs", {})) if "properties" in each]
    choices: dict[str, list[Json]] = {}
    for branch in branches:
        for name, field in branch["properties"].items():
            choices.setdefault(name, []).append(field)
    kept = {keyword: root[keyword] for keyword in ("description", "$defs") if keyword in root}
    return kept | {
        "properties": {name: any_of(fields) for name, fields in choices.items()},
        "required": [name for name in choices if all(name in b["required"] for b in branches)],
    }


def _mended(schema: Any, root: bool = False) -> Any:
    if type(schema) is list:
        return [_mended(item) for item in schema]
    if type(schema) is not dict:
        return schema
    mended: Json = {}
    unsent: Json = {}
    for keyword, value in schema.items():
        if keyword in _HOLD_NAMED_SCHEMAS and type(value) is dict:
            mended[keyword] = {name: _mended(member) for name, member in value.items()}
        elif keyword in _HOLD_SCHEMAS:
            mended[keyword] = _mended(value)
        elif keyword == "required" and value == {}:
            mended[keyword] = []
        elif schema.get("format") == "decimal" and keyword in ("format", *NUMBER_BOUNDS):
            unsent[keyword] = value  # No vendor knows this format, or bounds on a string.
        elif keyword != "pattern" and keyword not in COUNTS:
            mended[keyword] = value
        # llama.cpp compiles a tool's schema into a grammar too.
        elif (sent := sendable(keyword, value, LLAMA_CPP)) is not None:
            mended[keyword] = sent
        else:
            unsent[keyword] = value
    kinds = schema["type"] if type(schema.get("type")) is list else [schema.get("type")]
    if "array" in kinds and "items" not in mended:
        leading = mended.get("prefixItems")
        mended["items"] = {"anyOf": leading} if leading else any_value({})
    if not (root or mended.get("properties")) and mended.get("additionalProperties") is False:
        del mended["additionalProperties"]  # It names no field, so it is free-form.
    return described(mended, unsent)


def with_plain_names(request: Request) -> tuple[Request, Callable[[Result], Result]]:
    """The request with its tools renamed to suit every vendor, and what renames a reply's calls."""
    plain = {tool.name: _plain(tool.name) for tool in request.tools}
    taken = {name for name in plain if plain[name] == name}
    for name in [name for name in plain if name not in taken]:
        stem, number = plain[name][: _LONGEST_NAME - 8], 1
        while plain[name] in taken:
            plain[name] = f"{stem}_{(number := number + 1)}"
        taken.add(plain[name])
    written = {sent: name for name, sent in plain.items()}

    def renamed(message: Message) -> Message:
        if (call := message.tool_call) is None:
            return message
        return message._replace(tool_call=call._replace(tool=plain.get(call.tool, call.tool)))

    def as_written(result: Result) -> Result:
        calls = [call._replace(tool=written.get(call.tool, call.tool)) for call in result.calls]
        return result._replace(calls=calls) if calls else result

    request = request._replace(
        tools=[tool._replace(name=plain[tool.name]) for tool in request.tools],
        force_tool=plain.get(request.force_tool, request.force_tool),
        messages=[renamed(message) for message in request.messages],
    )
    return request, as_written


def _plain(name: str) -> str:
    name = re.sub("[^A-Za-z0-9_-]", "_", name)
    return (name if re.match("[A-Za-z_]", name) else f"_{name}")[:_LONGEST_NAME]
