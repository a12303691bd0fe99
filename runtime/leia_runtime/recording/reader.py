"""Reading a recording: ours, upstream's, or a sparse one written by hand."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

from ..host.protocol import Exchange, Message, Request, Result, Tool, ToolCall, Usage
from ..values.errors import RecordingError
from .records import Record

Item = TypeVar("Item")

_EXPECTED = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
_LARGEST_INTEGER = 2.0**63


def read_records(path: str | os.PathLike[str]) -> list[Record]:
    """Raises RecordingError, which names the file and the line."""
    text = _read_text(path)
    try:
        entries = json.loads(text, parse_constant=_refuse_constant)
        if entries is not None and type(entries) is not list:
            raise RecordingError(f"{path}:1: a recording is a JSON list of records")
        records: list[Record] = []
        try:
            for entry in entries or ():
                records.append(_record(entry))
        except _WrongType as fault:
            place = f"{path}:{_line_of_entry(text, len(records))}"
            raise RecordingError(f"{place}: in record {len(records)}, {fault}") from None
        return records
    except json.JSONDecodeError as error:
        place = f"{path}:{error.lineno}:{error.colno}"
        raise RecordingError(f"{place}: the recording is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise RecordingError(f"{path}: the recording is nested too deeply") from None
    except (ValueError, OverflowError) as error:
        raise RecordingError(f"{path}: the recording has an unusable number: {error}") from None


def _read_text(path: str | os.PathLike[str]) -> str:
    try:
        with open(path, encoding="utf-8") as file:
            text = file.read().removeprefix("\ufeff")
    except OSError as error:
        hint = ". Record it first" if isinstance(error, FileNotFoundError) else ""
        raise RecordingError(f"{path}: cannot read the recording: {error.strerror}{hint}") from None
    except UnicodeDecodeError:
        raise RecordingError(f"{path}: the recording is not UTF-8. Save it as that") from None
    if not text or text.isspace():
        raise RecordingError(f"{path}: the file is empty. A recording with no calls is `[]`")
    if "\\ud" in text or "\\uD" in text:
        from ..values.jsontext import replace_lone_surrogates

        return replace_lone_surrogates(text)
    return text


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


def _line_of_entry(text: str, index: int) -> int:
    gap, skip = re.compile(r"\s*[\[,]\s*"), json.JSONDecoder().raw_decode
    at = 0
    for passed in range(index + 1):
        found = gap.match(text, skip(text, at)[1] if passed else 0)
        at = found.end() if found else at
    return text.count("\n", 0, at) + 1


class _WrongType(Exception):
    """Gathers the path to the field on its way out."""

    def __init__(self, kind: type) -> None:
        self.kind, self.path = kind, ""

    def under(self, step: str) -> _WrongType:
        self.path = step + self.path
        return self

    def __str__(self) -> str:
        return f"{self.path.lstrip('.') or 'the record'} must be {_EXPECTED[self.kind]}"


class _Object:
    """Names match in any letter case, and a missing or null field is its type's zero."""

    __slots__ = ("_fields",)

    def __init__(self, data: Any) -> None:
        if data is not None and type(data) is not dict:
            raise _WrongType(dict)
        self._fields = {name.lower(): value for name, value in data.items()} if data else {}

    def optional(self, name: str, kind: type) -> Any:
        value = self._fields.get(name.lower())
        if value is None or type(value) is kind:
            return value
        if kind is float and type(value) is int:
            return float(value)
        raise _WrongType(kind).under(f".{name}")

    def text(self, name: str) -> str:
        return self.optional(name, str) or ""

    def integer(self, name: str) -> int:
        return self.optional(name, int) or 0

    def data(self, name: str) -> Any:
        return _data(self._fields.get(name.lower()))

    def part(self, name: str, read: Callable[[Any], Item]) -> Item:
        try:
            return read(self._fields.get(name.lower()))
        except _WrongType as fault:
            raise fault.under(f".{name}") from None

    def each(self, name: str, read: Callable[[Any], Item]) -> list[Item]:
        items: list[Item] = []
        for item in self.optional(name, list) or ():
            try:
                items.append(read(item))
            except _WrongType as fault:
                raise fault.under(f".{name}[{len(items)}]") from None
        return items


def _data(value: Any) -> Any:
    kind = type(value)
    if kind is dict:
        return {key: _data(value[key]) for key in sorted(value)}
    if kind is list:
        return [_data(item) for item in value]
    if kind is float and value.is_integer() and -_LARGEST_INTEGER <= value < _LARGEST_INTEGER:
        return int(value)
    return value


def _string(value: Any) -> str:
    if value is not None and type(value) is not str:
        raise _WrongType(str)
    return value or ""


def _record(data: Any) -> Record:
    fields = _Object(data)
    error = None
    if message := fields.text("Error"):
        details = fields.optional("ErrorDetails", dict) or {}
        error = {name: value for name, value in details.items() if type(value) not in (dict, list)}
        error.update(kind=fields.text("ErrorKind") or "provider", message=message)
    exchange = Exchange(
        fields.part("Request", _request),
        fields.part("Result", _result),
        fields.each("StreamEvents", _piece),
        error,
    )
    return Record(exchange, fields.text("Task"))


def _request(data: Any) -> Request:
    fields = _Object(data)
    return Request(
        model=fields.text("Model"),
        messages=fields.each("Messages", _message),
        tools=fields.each("Tools", _tool),
        force_tool=fields.text("ForceTool"),
        max_tokens=fields.integer("MaxTokens"),
        temperature=fields.optional("Temperature", float),
        top_p=fields.optional("TopP", float),
        response_format=fields.data("ResponseFormat"),
        stream=bool(fields.optional("Stream", bool)),
        stop=fields.each("Stop", _string),
        metadata=fields.part("Metadata", _metadata),
        output_shape=fields.data("OutputShape"),
        alias=fields.text("Alias"),
        default_model=fields.text("DefaultModel"),
    )


def _metadata(data: Any) -> dict[str, str] | None:
    if data is not None and type(data) is not dict:
        raise _WrongType(dict)
    for name, value in (data or {}).items():
        if value is not None and type(value) is not str:
            raise _WrongType(str).under(f".{name}")
    return {name: value or "" for name, value in data.items()} if data else None


def _message(data: Any) -> Message:
    fields = _Object(data)
    return Message(
        fields.text("Role"),
        fields.text("Text"),
        None if fields.optional("ToolCall", dict) is None else fields.part("ToolCall", _call),
        fields.text("ToolUseID"),
        fields.data("Value"),
        fields.text("Error"),
    )


def _tool(data: Any) -> Tool:
    fields = _Object(data)
    return Tool(
        fields.text("Name"),
        fields.text("Description"),
        fields.each("Params", _string),
        fields.each("Requires", _string),
        fields.data("Schema"),
    )


def _call(data: Any) -> ToolCall:
    fields = _Object(data)
    args = _data(fields.optional("Args", dict))
    if exact := fields.text("ArgsText"):
        from contextlib import suppress

        with suppress(ValueError):
            if (spelled := json.loads(exact)) == args:  # Otherwise someone has edited `Args`.
                args = spelled
    texts = fields.text("Fault"), fields.text("State")
    return ToolCall(fields.text("ID"), fields.text("Tool"), args, *texts)


def _result(data: Any) -> Result:
    fields = _Object(data)
    return Result(
        fields.text("Status"),
        fields.text("Text"),
        fields.each("Calls", _call),
        fields.text("Reason"),
        fields.part("Usage", _usage),
    )


def _usage(data: Any) -> Usage:
    fields = _Object(data)
    return Usage(
        fields.integer("InputTokens"),
        fields.integer("OutputTokens"),
        fields.optional("Cost", float) or 0.0,
        fields.integer("LatencyMS"),
    )


def _piece(data: Any) -> str:
    fields = _Object(data)
    return fields.text("Token") or fields.text("Text")
