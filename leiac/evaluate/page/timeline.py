"""A case's trace as bars in time: one for each model turn and tool call."""

from collections import defaultdict, deque
from dataclasses import dataclass

from .. import Fields
from .markup import Child, Markup, counted, duration, percent, tag

_MOST_ROWS = 200
_OPENERS = {"turn_start": "model", "tool_call": "tool"}
_CLOSERS = {
    **dict.fromkeys(["turn_end", "turn_error"], "model"),
    **dict.fromkeys(["tool_result", "tool_error", "tool_fatal"], "tool"),
}
_WITHIN_A_TURN = ("turn_stream", "replay_record_matched")


@dataclass
class _Span:
    kind: str
    name: str
    start: int
    end: int
    note: str = "did not finish"
    failed: bool = False


def timeline(events: list[Fields]) -> Markup:
    is_replay = any(event["type"] == "replay_record_matched" for event in events)
    spans = _spans(events, is_replay)
    total = max((span.end for span in spans), default=0)
    rows: list[Child] = []
    for span in spans[:_MOST_ROWS]:
        length = span.end - span.start
        style = f"left:{percent(span.start, total)};width:{percent(length, total)}"
        bar = tag(f"span.span.{'bad' if span.failed else span.kind}", style=style)
        label = tag("span.label", tag("span.muted", span.kind), " ", span.name)
        rows += [label, tag("span.lane", bar), tag("span.value", duration(length))]
        rows.append(tag("span.note" + ".bad" * span.failed, span.note))
    notes = ["A replayed turn is drawn at the length that was recorded."] * is_replay
    if len(spans) > _MOST_ROWS:
        notes.append(f"The JSON report has {counted(len(spans) - _MOST_ROWS, 'more step')}.")
    return tag("div", tag("div.timeline", rows), tag("p.muted", " ".join(notes)) if notes else None)


def _spans(events: list[Fields], is_replay: bool) -> list[_Span]:
    spans: list[_Span] = []
    running: dict[object, deque[_Span]] = defaultdict(deque)
    origin = events[0]["timestamp_ms"] if events else 0
    for event in events:
        name, usage = event["type"], event["usage"]
        if name in _WITHIN_A_TURN:
            continue
        if is_replay and name == "turn_end" and usage:
            origin -= usage["latency_ms"]
        moment = event["timestamp_ms"] - origin
        kind = _OPENERS.get(name) or _CLOSERS.get(name, "event")
        key = kind, event["model"], event["step"], event["call_id"]
        if name in _CLOSERS and running[key]:
            span = running[key].popleft()
        else:
            label = name if kind == "event" else event[kind] or "default"
            spans.append(span := _Span(kind, label, moment, moment))
        if name in _OPENERS:
            running[key].append(span)
            continue
        span.end, span.failed = moment, bool(event["error_kind"])
        span.note = f"{event['error_kind']} error" if span.failed else event["status"]
        if usage and (usage["input_tokens"] or usage["output_tokens"]):
            span.note += f", {usage['input_tokens']:,} in, {usage['output_tokens']:,} out"
    return spans
