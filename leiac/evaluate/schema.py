"""The fields of a report, in their written order.

In memory a report has every field. In JSON, one marked `?` is left out when it is zero or empty.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from leia_runtime.tooling import dumps, loads

from ..project import ProjectError
from . import Fields

_LARGEST = 1e300
_WANTED = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class _Counts:
    """Stands for an object of whole numbers, under any keys."""


class _Data:
    """Stands for any data, which is left out only when it is null."""


class _Shape:
    """Takes groups of names, each with its type. A list stands for a list of its one item."""

    def __init__(self, *groups: tuple[str, Any]) -> None:
        self.fields = [
            (name.rstrip("?"), kind, name.endswith("?"))
            for names, kind in groups
            for name in names.split()
        ]
        self.kinds = {name: kind for name, kind, _ in self.fields}
        # What stands for each absent field, and those fields that need a fresh list or dict.
        scalars = (str, int, float, bool)
        self.blanks = {name: kind() if kind in scalars else None for name, kind, _ in self.fields}
        self.containers = [
            (name, kind)
            for name, kind, optional in self.fields
            if type(kind) is list
            or kind in (dict, _Counts)
            or (type(kind) is _Shape and not optional)
        ]


_SPENT = (
    ("input_tokens? output_tokens? latency_ms?", int),
    ("cost?", float),
    ("cached_tokens? cache_write_tokens? reasoning_tokens? retries?", int),
)
_USAGE = _Shape(*_SPENT, ("model?", str), ("cost_unknown?", bool))
_RANGE = _Shape(("start_line start_column", int))
_METRIC = _Shape(("name type", str), ("value", object))
_DIAGNOSTIC = _Shape(("kind severity message", str), ("range", _RANGE), ("rendered?", str))
_EVENT = _Shape(
    ("type? trace_id? event_id?", str),
    ("sequence? timestamp_ms?", int),
    ("turn_id? replay_session_id? replay_key? request_hash? response_hash? replay_mode?", str),
    ("provider_free?", bool),
    ("model? next_model? status? tool? call_id? error_kind?", str),
    ("step? attempt? message_count? tool_count?", int),
    ("store?", object),
    ("usage?", _USAGE),
    ("row? agent?", str),
)
_CALL = _Shape(("id tool", str), ("arguments", object))
_MESSAGE = _Shape(
    ("role text?", str), ("files?", [dict]), ("call?", _CALL), ("call_id? error?", str)
)
_STEP = _Shape(
    ("number", int),
    ("kind name row? agent? status error_kind? error?", str),
    ("start_ms duration_ms", int),
    ("usage?", _USAGE),
    (
        "request?",
        _Shape(("continues? kept?", int), ("messages?", [_MESSAGE]), ("tools? texts?", [str])),
    ),
    ("reply?", _Shape(("text", str), ("calls?", [_CALL]))),
    ("call_id?", str),
    ("arguments?", _Data),
    ("result?", str),
)
_CASE_LLM = _Shape(
    ("trace_ref record_path?", str),
    ("turns? stream_events? tool_calls? errors?", int),
    *_SPENT,
    ("unpriced?", int),
    ("events", [_EVENT]),
)
_SUBCASE = _Shape(
    ("case_id status started_at", str),
    ("duration_ms?", int),
    ("metrics?", [_METRIC]),
    ("diagnostics?", [_DIAGNOSTIC]),
    ("verdict?", str),
    ("start_ms? parent?", int),
    ("parents?", [str]),
    ("input?", _Data),
    ("llm?", _Shape(("turns? errors?", int), *_SPENT, ("unpriced?", int))),
    ("steps?", [_STEP]),
)
_CASE = _Shape(
    ("case_id name source_path", str),
    ("range", _RANGE),
    ("status started_at?", str),
    ("duration_ms?", int),
    ("llm?", _CASE_LLM),
    ("metrics?", [_METRIC]),
    ("subcases?", [_SUBCASE]),
    ("assertions?", [_Shape(("id status", str), ("range", _RANGE))]),
    ("diagnostics?", [_DIAGNOSTIC]),
    ("combination? verdict?", str),
    ("input?", _Data),
    ("steps?", [_STEP]),
)
_TALLY = _Shape(("total passed wrong failed skipped", int))
_SUMMARY = _Shape(
    ("files parsed_files evaluate_blocks cases_selected cases_passed cases_failed", int),
    ("cases_listed cases_skipped assertions duration_ms", int),
    ("pass_rate", float),
    ("agents tools models budgets todos", int),
    ("rows", _TALLY),
    ("wall_ms? summed_ms?", int),
)
_LLM = _Shape(
    ("mode record_path? replay_path?", str),
    ("golden_updated?", bool),
    ("loaded_turns? recorded_turns? replayed_turns? remaining_turns?", int),
    ("turns? stream_events? errors?", int),
    *_SPENT,
    ("unpriced?", int),
)
_METRIC_SUMMARY = _Shape(
    ("name type", str),
    ("count true? false?", int),
    ("pass_rate? mean? min? max?", float),
    ("values?", _Counts),
    ("missing?", int),
)
_RATES = _Shape(
    ("baseline_pass_rate current_pass_rate delta_pass_rate", float), ("regressed?", bool)
)
_INTERVAL = _Shape(("pairs up down", int), ("low high", float), ("noise", bool))
_WHICH_ROW = (("case row?", str), ("case_number row_number?", int))
_ROW_CHANGES = _Shape(
    ("baseline current", _TALLY),
    ("regressed?", bool),
    ("paired", int),
    ("interval?", _INTERVAL),
    (
        "newly_failing newly_passing changed?",
        [_Shape(*_WHICH_ROW, ("before after", str), ("metrics?", [str]))],
    ),
    ("added? removed? ambiguous?", [_Shape(*_WHICH_ROW)]),
)
_METRIC_CHANGE = _Shape(
    ("name type", str),
    ("baseline? current? delta?", float),
    ("baseline_count? current_count?", int),
    ("regressed?", bool),
    ("baseline_true? current_true? baseline_missing? current_missing?", int),
    ("interval?", _INTERVAL),
)
_COMPARISON = _Shape(
    ("baseline_path", str),
    ("regression_threshold", float),
    ("summary", _RATES),
    ("metrics?", [_METRIC_CHANGE]),
    ("left_out?", [str]),
    ("rows?", _ROW_CHANGES),
)
_RUN = _Shape(
    ("label", str),
    ("params", dict),
    ("rows", _TALLY),
    ("metrics", [_METRIC_SUMMARY]),
    ("llm?", _LLM),
    ("wall_ms row_latency_ms?", int),
    ("against_first? comparison?", _COMPARISON),
)
_CELL = _Shape(
    ("verdict?", str), ("case_number? row_number? latency_ms? unpriced?", int), ("cost?", float)
)
_MATRIX = _Shape(
    ("runs", [_RUN]), ("rows", [_Shape(*_WHICH_ROW, ("differs?", bool), ("cells", [_CELL]))])
)
_LIMIT = _Shape(
    ("name type? combination?", str),
    ("minimum value?", float),
    ("count? missing?", int),
    ("met", bool),
    ("reason?", str),
)
_FINDING = _Shape(
    ("kind severity message path?", str),
    ("line? column?", int),
    ("details?", dict),
    ("rendered? combination?", str),
)
_REPORT = _Shape(
    ("schema_version", int),
    ("phase status started_at", str),
    ("runtime", dict),
    ("summary", _SUMMARY),
    ("llm?", _LLM),
    ("inputs", [_Shape(("path status", str))]),
    ("cases", [_CASE]),
    ("metrics", [_METRIC_SUMMARY]),
    ("comparison?", _COMPARISON),
    ("matrix?", _MATRIX),
    ("limits?", [_LIMIT]),
    ("findings", [_FINDING]),
    ("notes", [str]),
)


def finding(kind: str, message: str, severity: str = "error", **fields: object) -> Fields:
    return {"kind": kind, "severity": severity, "message": message, **fields}


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def complete(report: Fields) -> Fields:
    """The report with every field. An optional object that is absent is None."""
    filled: Fields = _filled(report, _REPORT, "the report")
    return filled


def with_findings(report: Fields, findings: list[Fields], **parts: Any) -> Fields:
    """A complete report with more findings, and with other top-level parts replaced."""
    added = complete(parts | {"findings": findings})
    has_failed = any(each["severity"] == "error" for each in findings)
    return report | {
        **{name: added[name] for name in parts},
        "status": "failed" if has_failed else report["status"],
        "findings": report["findings"] + added["findings"],
    }


def as_json(report: Fields) -> str:
    return "".join([*_json_pieces(_sparse(report, _REPORT), "\n"), "\n"])


def _json_pieces(data: Any, new_line: str) -> Iterator[str]:
    """Rows and events go one at a time, since laying out JSON takes several times its size."""
    inner = new_line + "  "
    if type(data) is dict and data.keys() & {"cases", "subcases", "events"}:
        for at, (key, value) in enumerate(data.items()):
            yield f'{"," if at else "{"}{inner}{dumps(key)}: '
            yield from _json_pieces(value, inner)
        yield new_line + "}"
    elif type(data) is list and data:
        for at, item in enumerate(data):
            yield ("," if at else "[") + inner
            yield from _json_pieces(item, inner)
        yield new_line + "]"
    else:
        yield dumps(data, 2, sort_keys=False).replace("\n", new_line)


def read_report(path: str, is_baseline: bool = False) -> Fields:
    """A baseline comes without its traces, which are most of a report and are not compared."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            data = loads(file.read())
        # Any other object would read as a baseline of zeros, against which nothing regresses.
        if type(data) is not dict or not data.keys() & {"schema_version", "summary", "metrics"}:
            raise ValueError("it has no summary")
        return complete(_without_traces(data) if is_baseline else data)
    except ValueError as error:
        raise ProjectError(f"{path} is not a JSON report of `leiac evaluate`: {error}") from None


def _without_traces(data: Any) -> Any:
    """Takes a report, a case or a row, whose form is yet to be checked."""
    if type(data) is dict:
        data.pop("steps", None)
        if type(data.get("llm")) is dict:
            data["llm"].pop("events", None)
        for inner in data.get("cases"), data.get("subcases"):
            for each in inner if type(inner) is list else ():
                _without_traces(each)
    return data


def _filled(data: Any, kind: Any, name: str) -> Any:
    if type(kind) is _Shape:
        filled = kind.blanks.copy()
        for key, inner in kind.containers:
            filled[key] = _filled(None, inner, key)
        for key, value in (data if type(data) is dict else _filled(data, dict, name)).items():
            if value is not None and (inner := kind.kinds.get(key)):
                # Most are ready, which saves the call.
                is_ready = type(value) is inner and (inner is not int or abs(value) < _LARGEST)
                filled[key] = value if is_ready else _filled(value, inner, key)
        return filled
    if type(kind) is list:
        return [_filled(item, kind[0], name) for item in _filled(data, list, name)]
    if kind is _Counts:
        return {key: _filled(item, int, name) for key, item in _filled(data, dict, name).items()}
    if kind is object or kind is _Data:
        return data
    if data is None:
        return kind()
    is_number = type(data) is int and kind in (int, float)
    if abs(data) < _LARGEST if is_number else type(data) is kind:
        return data
    raise ValueError(f"{name} must be {_WANTED[kind]}")


def _sparse(data: Any, kind: Any) -> Any:
    if type(kind) is list:
        return [_sparse(item, kind[0]) for item in data]
    if type(kind) is not _Shape:
        return data
    written = {}
    for key, inner, optional in kind.fields:
        if not optional or (inner is _Data and data[key] is not None):
            written[key] = _sparse(data[key], inner)
        elif data[key] and (value := _sparse(data[key], inner)):
            written[key] = value
    return written
