"""A case's trace as bars in time: one for each model turn and tool call."""

from collections import defaultdict, deque
from dataclasses import dataclass

from .. import Fields
from .markup import Child, Markup, counted, duration, percent, tag

_MOST_ROWS = 200
_SHORTEST_MS = 20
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
    events = [event for event in events if event["type"] not in _WITHIN_A_TURN]
    spans = _spans(events, _moments(events, is_replay))
    has_latency = any(event["usage"] and event["usage"]["latency_ms"] for event in events)
    is_timed = has_latency or (not is_replay and any(s.end >= _SHORTEST_MS for s in spans))
    if not is_timed:
        spans = _spans(events, list(range(len(events))))
    total = max((span.end for span in spans), default=0)
    rows: list[Child] = []
    for span in spans[:_MOST_ROWS]:
        length = span.end - span.start
        style = f"left:{percent(span.start, total)};width:{percent(length, total)}"
        bar = tag(f"span.span.{'bad' if span.failed else span.kind}", style=style)
        label = tag("span.label", tag("span.muted", span.kind), " ", span.name)
        rows += [label, tag("span.lane", bar), tag("span.value", duration(length) * is_timed)]
        rows.append(tag("span.note" + ".bad" * span.failed, span.note))
    notes = ["A replayed turn is drawn at the length that was recorded."] * is_replay
    notes = notes if is_timed else ["In order, not to scale."]
    if len(spans) > _MOST_ROWS:
        notes.append(f"The JSON report has {counted(len(spans) - _MOST_ROWS, 'more step')}.")
    return tag("div", tag("div.timeline", rows), tag("p.muted", " ".join(notes)) if notes else None)


def _moments(events: list[Fields], is_replay: bool) -> list[int]:
    """Milliseconds from the first event, had each replayed turn taken its recorded time."""
    moments, origin = [], events[0]["timestamp_ms"] if events else 0
    for event in events:
        if is_replay and event["type"] == "turn_end" and event["usage"]:
            origin -= event["usage"]["latency_ms"]
        moments.append(event["timestamp_ms"] - origin)
    return moments


def _spans(events: list[Fields], moments: list[int]) -> list[_Span]:
    spans: list[_Span] = []
    running: dict[object, deque[_Span]] = defaultdict(deque)
    for event, moment in zip(events, moments, strict=True):
        name, usage = event["type"], event["usage"]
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
        span.note = (
            f"{event['error_kind']} error" if span.failed else event["status"].replace("_", " ")
        )
        if usage and (usage["input_tokens"] or usage["output_tokens"]):
            span.note += f", {usage['input_tokens']:,} in, {usage['output_tokens']:,} out"
    return spans
