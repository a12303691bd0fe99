"""The fields of a report, in their written order.

In memory a report has every field. In JSON, one marked `?` is left out when it is zero or empty.
"""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from . import Fields
from .shapes import Counts, Data, Shape, filled

_SPENT = (
    ("input_tokens? output_tokens? latency_ms?", int),
    ("cost?", float),
    ("cached_tokens? cache_write_tokens? reasoning_tokens? retries?", int),
)
_USAGE = Shape(*_SPENT, ("model?", str), ("cost_unknown?", bool))
_RANGE = Shape(("start_line start_column", int))
_METRIC = Shape(("name type", str), ("value", object))
_DIAGNOSTIC = Shape(("kind severity message", str), ("range", _RANGE), ("rendered?", str))
_EVENT = Shape(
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
_CALL = Shape(("id tool", str), ("arguments", object))
_MESSAGE = Shape(
    ("role text?", str), ("files?", [dict]), ("call?", _CALL), ("call_id? error?", str)
)
_STEP = Shape(
    ("number", int),
    ("kind name row? agent? status error_kind? error?", str),
    ("start_ms duration_ms", int),
    ("usage?", _USAGE),
    (
        "request?",
        Shape(("continues? kept?", int), ("messages?", [_MESSAGE]), ("tools? texts?", [str])),
    ),
    ("reply?", Shape(("text", str), ("calls?", [_CALL]))),
    ("call_id?", str),
    ("arguments?", Data),
    ("result?", str),
)
_CASE_LLM = Shape(
    ("trace_ref record_path?", str),
    ("turns? stream_events? tool_calls? errors?", int),
    *_SPENT,
    ("unpriced?", int),
    ("events", [_EVENT]),
)
_SUBCASE = Shape(
    ("case_id status started_at", str),
    ("duration_ms?", int),
    ("metrics?", [_METRIC]),
    ("diagnostics?", [_DIAGNOSTIC]),
    ("verdict?", str),
    ("start_ms? parent?", int),
    ("parents?", [str]),
    ("input?", Data),
    ("llm?", Shape(("turns? errors?", int), *_SPENT, ("unpriced?", int))),
    ("steps?", [_STEP]),
)
_CASE = Shape(
    ("case_id name source_path", str),
    ("range", _RANGE),
    ("status started_at?", str),
    ("duration_ms?", int),
    ("llm?", _CASE_LLM),
    ("metrics?", [_METRIC]),
    ("subcases?", [_SUBCASE]),
    ("assertions?", [Shape(("id status", str), ("range", _RANGE))]),
    ("diagnostics?", [_DIAGNOSTIC]),
    ("combination? verdict?", str),
    ("input?", Data),
    ("steps?", [_STEP]),
)
_TALLY = Shape(("total passed wrong failed skipped", int))
_SUMMARY = Shape(
    ("files parsed_files evaluate_blocks cases_selected cases_passed cases_failed", int),
    ("cases_listed cases_skipped assertions duration_ms", int),
    ("pass_rate", float),
    ("agents tools models budgets todos", int),
    ("rows", _TALLY),
    ("wall_ms? summed_ms?", int),
)
_LLM = Shape(
    ("mode record_path? replay_path?", str),
    ("golden_updated?", bool),
    ("loaded_turns? recorded_turns? replayed_turns? remaining_turns?", int),
    ("turns? stream_events? errors?", int),
    *_SPENT,
    ("unpriced?", int),
)
_METRIC_SUMMARY = Shape(
    ("name type", str),
    ("count true? false?", int),
    ("pass_rate? mean? min? max?", float),
    ("values?", Counts),
    ("missing?", int),
)
_RATES = Shape(
    ("baseline_pass_rate current_pass_rate delta_pass_rate", float), ("regressed?", bool)
)
_INTERVAL = Shape(("pairs up down", int), ("low high", float), ("noise", bool))
_WHICH_ROW = (("case row?", str), ("case_number row_number?", int))
_ROW_CHANGES = Shape(
    ("baseline current", _TALLY),
    ("regressed?", bool),
    ("paired", int),
    ("interval?", _INTERVAL),
    (
        "newly_failing newly_passing changed?",
        [Shape(*_WHICH_ROW, ("before after", str), ("metrics?", [str]))],
    ),
    ("added? removed? ambiguous?", [Shape(*_WHICH_ROW)]),
)
_METRIC_CHANGE = Shape(
    ("name type", str),
    ("baseline? current? delta?", float),
    ("baseline_count? current_count?", int),
    ("regressed?", bool),
    ("baseline_true? current_true? baseline_missing? current_missing?", int),
    ("interval?", _INTERVAL),
)
_COMPARISON = Shape(
    ("baseline_path", str),
    ("regression_threshold", float),
    ("summary", _RATES),
    ("metrics?", [_METRIC_CHANGE]),
    ("left_out?", [str]),
    ("rows?", _ROW_CHANGES),
)
_RUN = Shape(
    ("label", str),
    ("params", dict),
    ("rows", _TALLY),
    ("metrics", [_METRIC_SUMMARY]),
    ("llm?", _LLM),
    ("wall_ms row_latency_ms?", int),
    ("against_first? comparison?", _COMPARISON),
)
_CELL = Shape(
    ("verdict?", str), ("case_number? row_number? latency_ms? unpriced?", int), ("cost?", float)
)
_MATRIX = Shape(
    ("runs", [_RUN]), ("rows", [Shape(*_WHICH_ROW, ("differs?", bool), ("cells", [_CELL]))])
)
_LIMIT = Shape(
    ("name type? combination?", str),
    ("minimum value?", float),
    ("count? missing?", int),
    ("met", bool),
    ("reason?", str),
)
_FINDING = Shape(
    ("kind severity message path?", str),
    ("line? column?", int),
    ("details?", dict),
    ("rendered? combination?", str),
)
REPORT = Shape(
    ("schema_version", int),
    ("phase status started_at", str),
    ("runtime", dict),
    ("summary", _SUMMARY),
    ("llm?", _LLM),
    ("inputs", [Shape(("path status", str))]),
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
    whole: Fields = filled(report, REPORT, "the report")
    return whole


def with_findings(report: Fields, findings: list[Fields], **parts: Any) -> Fields:
    """A complete report with more findings, and with other top-level parts replaced."""
    added = complete(parts | {"findings": findings})
    has_failed = any(each["severity"] == "error" for each in findings)
    return report | {
        **{name: added[name] for name in parts},
        "status": "failed" if has_failed else report["status"],
        "findings": report["findings"] + added["findings"],
    }
