"""A record, and its written form. Every later version must be able to read what this writes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ..host.protocol import (
    Embedding,
    Exchange,
    Message,
    Request,
    Result,
    Tool,
    ToolCall,
    Usage,
)
from ..values.file import Part

Fields = dict[str, Any]

# Of the file format. A file that names none has version 1, which is upstream's.
VERSION = 2


class Record(NamedTuple):
    """A model request, and what came of it."""

    exchange: Exchange
    # Which task or thread made the request, if it ran beside others.
    task: str = ""
    # How many effects were under way around it. Each stands before what happened within it.
    depth: int = 0
    # By how many places it ended later than it stands, or earlier if this is negative.
    arrived: int = 0

    @property
    def kind(self) -> str:
        return "model"


class EffectRecord(NamedTuple):
    """`outcome` is JSON text. `error` is the kind and message of what was raised in its place."""

    kind: str
    request: Fields
    outcome: str = "null"
    error: tuple[str, str] | None = None
    # How often it was repeated alike, in a loop that polls.
    times: int = 1
    task: str = ""
    depth: int = 0
    arrived: int = 0


Entry: TypeAlias = Record | EffectRecord

# The kind of entry which says that its task was still waiting for something when the run ended.
UNFINISHED = "unfinished"
# The kinds that involve no waiting, and so have no place in the order of arrival.
INSTANT = frozenset({"clock", "seed", UNFINISHED})
# The effects that carry no text of the program's or the world's, and so need no masking.
WITHOUT_TEXT = frozenset({"clock", "sleep", "seed"})


class Records(list[Record]):
    """A recording's model requests. `entries` has them among its effects, as the file does.

    Unless it `covers_effects`, a replay lets effects happen.
    """

    def __init__(self, entries: Iterable[Entry] = (), covers_effects: bool = False) -> None:
        self.entries, self.covers_effects = list(entries), covers_effects
        super().__init__(each for each in self.entries if isinstance(each, Record))

    @staticmethod
    def of(records: Iterable[Record]) -> Records:
        return records if isinstance(records, Records) else Records(records)

    @staticmethod
    def joined(parts: Iterable[Iterable[Record]]) -> Records:
        whole = [*map(Records.of, parts)]
        entries = (entry for part in whole for entry in part.entries)
        return Records(entries, all(part.covers_effects for part in whole))


def request_fields(request: Request, null_fields: bool = False) -> Fields:
    """The normalised request: upstream's eleven fields in the order of the file, then ours."""
    return {
        "Model": request.model,
        "Messages": [message_fields(each, null_fields) for each in request.messages] or None,
        "Tools": [tool_fields(tool) for tool in request.tools] or None,
        "ForceTool": request.force_tool,
        "MaxTokens": int(request.max_tokens),
        "Temperature": as_recorded(request.temperature),
        "TopP": as_recorded(request.top_p),
        "ResponseFormat": as_recorded(request.response_format),
        "Stream": bool(request.stream),
        "Stop": list(request.stop) or None,
        "Metadata": dict(sorted(request.metadata.items())) if request.metadata else None,
        **({"Reasoning": request.reasoning} if request.reasoning else {}),
        **({"Embedding": _embedding_fields(request.embedding)} if request.embedding else {}),
    }


def result_fields(result: Result) -> Fields:
    return {
        "Status": result.status,
        "Text": result.text,
        "Calls": [_call_fields(call, call.args) for call in result.calls],
        "Reason": result.reason,
        "Usage": _usage_fields(result.usage),
        **({"PackedVectors": [*map(_packed, result.vectors)]} if result.vectors else {}),
    }


def as_recorded(data: Any, null_fields: bool = False) -> Any:
    """Free-form data in one spelling: sorted keys, `{}` for `[]`, 2 for 2.0.

    Null members are dropped for comparing. A file shows those of a tool's result.
    """
    if data is None or type(data) is str:
        return data
    if isinstance(data, float):
        if data - data:  # NaN or an infinity, which JSON writes as null.
            return None
        return int(data) if data.is_integer() and abs(data) < 1e21 else data
    if isinstance(data, (list, tuple)):
        return [as_recorded(item, null_fields) for item in data] or {}
    if isinstance(data, (dict, Mapping)):
        members = ((str(key), as_recorded(data[key], null_fields)) for key in sorted(data, key=str))
        return {key: item for key, item in members if null_fields or item is not None}
    return data if isinstance(data, (int, str)) else str(data)


def record_fields(record: Record) -> Fields:
    """What upstream writes, and then those of our own fields that are not empty."""
    request, result, error = record.exchange.request, record.exchange.result, record.exchange.error
    sent, answer = request_fields(request, null_fields=True), result_fields(result)
    _add(sent, Alias=request.alias if request.alias != request.model else "")
    _add(sent, DefaultModel=request.default_model)
    if request.output_shape is not None and not request.shape_in_prompt:
        sent["OutputShape"] = as_recorded(request.output_shape)
    for call, written in zip(result.calls, answer["Calls"], strict=True):
        exact = json.dumps(call.args) if _has_whole_float(call.args) else ""
        _add(written, Fault=call.fault, State=call.state, ArgsText=exact)

    fields: Fields = {"Request": sent, "Result": answer}
    _add(fields, Pieces=_pieces(record.exchange.pieces, result.text))
    details = dict(error or {})
    kind, message = details.pop("kind", "provider"), details.pop("message", "")
    fields["Error"] = message or ("unknown error" if error else "")
    _add(fields, ErrorKind="" if kind == "provider" else kind, ErrorDetails=as_recorded(details))
    _add(fields, Task=record.task)
    return fields


def entry_fields(entry: Entry) -> Fields:
    if isinstance(entry, Record):
        fields = record_fields(entry)
    else:
        fields = {"Effect": entry.kind}
        _add(fields, Request=entry.request)
        if entry.error:
            fields["ErrorKind"], fields["Error"] = entry.error
        elif re.search(r"\\ud|NaN|Infinity", entry.outcome) and not _is_plain(entry.outcome):
            fields["OutcomeText"] = entry.outcome
        elif entry.outcome != "null":
            fields["Outcome"] = json.loads(entry.outcome)
        _add(fields, Times=entry.times > 1 and entry.times, Task=entry.task)
    _add(fields, Depth=entry.depth, Arrived=entry.arrived)
    return fields


def _is_plain(text: str) -> bool:
    """Whether JSON text holds no invalid byte, NaN or infinity, which a file cannot."""
    try:
        return bool(json.dumps(json.loads(text), ensure_ascii=False, allow_nan=False).encode())
    except ValueError:
        return False


def _add(fields: Fields, **optional: Any) -> None:
    fields.update((name, value) for name, value in optional.items() if value)


def message_fields(message: Message, null_fields: bool = False) -> Fields:
    call = message.tool_call
    fields = {
        "Role": message.role,
        "Text": message.text,
        "ToolCall": call and _call_fields(call, as_recorded(call.args or {})),
        "ToolUseID": message.tool_use_id,
        "Value": as_recorded(message.value, null_fields),
        "Error": message.error,
    }
    if message.parts:
        fields["Parts"] = [*map(part_fields, message.parts)]
    return fields


def part_fields(part: Part) -> str | Fields:
    if isinstance(part, str):
        return part
    return {"Name": part.name, "Type": part.type, "Size": part.size, "SHA256": part.sha256}


def _embedding_fields(embedding: Embedding) -> Fields:
    fields = {"Texts": list(embedding.texts)}
    _add(fields, Purpose=embedding.purpose, Dimensions=embedding.dimensions)
    return fields


def _packed(vector: Sequence[float]) -> str:
    """Base64 of little-endian 32-bit floats: one line, where a list would take a thousand."""
    from base64 import b64encode
    from struct import pack

    return b64encode(pack(f"<{len(vector)}f", *vector)).decode()


def _call_fields(call: ToolCall, args: Any) -> Fields:
    return {"ID": call.id, "Tool": call.tool, "Args": args}


def tool_fields(tool: Tool) -> Fields:
    return {
        "Name": tool.name,
        "Description": tool.description,
        "Params": list(tool.params) or None,
        "Requires": list(tool.requires) or None,
        "Schema": as_recorded(tool.schema),
    }


def _usage_fields(usage: Usage) -> Fields:
    tokens = {"InputTokens": usage.input_tokens, "OutputTokens": usage.output_tokens}
    fields = {**tokens, "Cost": usage.cost or 0.0, "LatencyMS": usage.latency_ms}
    _add(fields, CostUnknown=usage.cost is None, CachedTokens=usage.cached_tokens)
    _add(fields, CacheWriteTokens=usage.cache_write_tokens, ReasoningTokens=usage.reasoning_tokens)
    _add(fields, Retries=usage.retries, Model=usage.model)
    return fields


def _pieces(pieces: Sequence[str], text: str) -> str | list[str]:
    """Their lengths, if they make up the text: "35(12)" for 3, 5 and 12 characters."""
    if "".join(pieces) != text:
        return list(pieces)
    return "".join(str(size) if size < 10 else f"({size})" for size in map(len, pieces))


def _has_whole_float(data: Any) -> bool:
    """The format writes 2.0 as 2, but a tool can tell them apart."""
    if isinstance(data, (dict, list)):
        return any(map(_has_whole_float, data.values() if isinstance(data, dict) else data))
    return isinstance(data, float) and data.is_integer()
