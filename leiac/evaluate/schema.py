"""The fields of a report, in their written order.

In memory a report has every field. In JSON, one marked `?` is left out when it is zero or empty.
"""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from leia_runtime.tooling import dumps, loads

from ..project import ProjectError
from . import Fields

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


class _Shape:
    """Takes groups of names, each with its type. A list stands for a list of its one item."""

    def __init__(self, *groups: tuple[str, Any]) -> None:
        self.fields = [
            (name.rstrip("?"), kind, name.endswith("?"))
            for names, kind in groups
            for name in names.split()
        ]


_SPENT = (
    ("input_tokens? output_tokens? latency_ms?", int),
    ("cost?", float),
    ("cached_tokens? cache_write_tokens? reasoning_tokens? retries?", int),
)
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
    ("usage?", _Shape(*_SPENT, ("model?", str), ("cost_unknown?", bool))),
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
)
_SUMMARY = _Shape(
    ("files parsed_files evaluate_blocks cases_selected cases_passed cases_failed", int),
    ("cases_listed cases_skipped assertions duration_ms", int),
    ("pass_rate", float),
    ("agents tools models budgets todos", int),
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
)
_RATES = _Shape(
    ("baseline_pass_rate current_pass_rate delta_pass_rate", float), ("regressed?", bool)
)
_METRIC_CHANGE = _Shape(
    ("name type", str),
    ("baseline? current? delta?", float),
    ("baseline_count? current_count?", int),
    ("regressed?", bool),
)
_COMPARISON = _Shape(
    ("baseline_path", str),
    ("regression_threshold", float),
    ("summary", _RATES),
    ("metrics?", [_METRIC_CHANGE]),
)
_FINDING = _Shape(
    ("kind severity message path?", str),
    ("line? column?", int),
    ("details?", dict),
    ("rendered?", str),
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


def as_json(report: Fields) -> str:
    return dumps(_sparse(report, _REPORT), 2, sort_keys=False) + "\n"


def read_report(path: str) -> Fields:
    try:
        with open(path, encoding="utf-8-sig") as file:
            data = loads(file.read())
        # Any other object would read as a baseline of zeros, against which nothing regresses.
        if type(data) is not dict or not data.keys() & {"schema_version", "summary", "metrics"}:
            raise ValueError("it has no summary")
        return complete(data)
    except ValueError as error:
        raise ProjectError(f"{path} is not a JSON report of `leiac evaluate`: {error}") from None


def _filled(data: Any, kind: Any, name: str) -> Any:
    if type(kind) is _Shape:
        get = _filled(data, dict, name).get
        filled = {}
        for key, inner, optional in kind.fields:
            is_absent = optional and type(inner) is _Shape and get(key) is None
            filled[key] = None if is_absent else _filled(get(key), inner, key)
        return filled
    if type(kind) is list:
        return [_filled(item, kind[0], name) for item in _filled(data, list, name)]
    if kind is _Counts:
        return {key: _filled(item, int, name) for key, item in _filled(data, dict, name).items()}
    if data is None:
        return None if kind is object else kind()
    is_number = type(data) is int and kind in (int, float)
    if kind is object or (abs(data) < 1e300 if is_number else type(data) is kind):
        return data
    raise ValueError(f"{name} must be {_WANTED[kind]}")


def _sparse(data: Any, kind: Any) -> Any:
    if type(kind) is list:
        return [_sparse(item, kind[0]) for item in data]
    if type(kind) is not _Shape:
        return data
    written = {}
    for key, inner, optional in kind.fields:
        if data[key] or not optional:
            value = _sparse(data[key], inner)
            if value or not optional:
                written[key] = value
    return written
