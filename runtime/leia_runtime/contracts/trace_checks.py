"""Counting what a trace holds, and checking it against a caller's rules."""

from collections import Counter
from itertools import pairwise

from ..helpers.values import deep_copy
from ..values.kinds import is_number, truthy
from ..values.results import Value
from ..values.table import Table, fields_of
from ..values.text import number_text
from .events import TRACE_FLAGS
from .fields import (
    distinct,
    first_table,
    first_text,
    flags,
    helper,
    named_text,
    numbered,
    settings,
    tables,
    texts,
)
from .findings import Faults, findings, verdict

_TRACE = "trace envelope or events table"
# Each field of an event's `redaction`, with the options that refuse it.
_DENIALS = {
    "secret_values_present": ("deny_secret_values_present", "deny_secret_values"),
    "raw_prompt_stored": ("deny_raw_prompt_stored",),
    "raw_completion_stored": ("deny_raw_completion_stored",),
}


@helper(_TRACE)
def trace_summary(trace: Table) -> Table:
    listed = first_table(trace.events, trace)
    events = tables(listed)
    sequences = [settings(event, sequence=at)["sequence"] for at, event in numbered(listed)]
    times = [time for event in events if type(time := event.timestamp_ms) is int and time]
    return Table(
        **settings(trace, trace_id=""),
        **flags(TRACE_FLAGS, trace),
        events=len(listed),
        event_types=distinct(map(_type_of, events)),
        replay_keys=distinct(first_table(event.replay).replay_key for event in events),
        status_counts=Table(**Counter(first_text(event.status, "ok") for event in events)),
        first_event_id=deep_copy(events[0].event_id) if events else None,
        last_event_id=deep_copy(events[-1].event_id) if events else None,
        missing_correlation=sum(not isinstance(event.correlation, Table) for event in events),
        sequence_gaps=sum(last not in (0, this - 1) for last, this in pairwise(sequences)),
        non_monotonic_timestamps=sum(this < last for last, this in pairwise(times)),
    )


def _type_of(event: Table) -> str:
    return named_text("event_type type", event)


@helper(_TRACE)
def trace_assert(trace: Table, options: Table) -> Table:
    summary = trace_summary(trace)
    listed = numbered(first_table(trace.events, trace))
    events = [(first_text(event.event_id, f"event:{at}"), event) for at, event in listed]
    faults = [
        *_flag_faults([summary, *(event for _, event in events)], options),
        *_type_faults(set(summary.event_types), options),
        *_correlation_faults(events, options),
        *_count_faults(summary.status_counts, options),
        *_payload_faults(events, options),
        *_redaction_faults(events, options),
    ]
    found = findings((f"generic.ai.trace.{kind}", message) for kind, message in faults)
    return Table(**verdict(found), summary=summary)


def _names(value: Value) -> list[str]:
    """A list of names, or one name alone: ignoring that would let the check pass unnoticed."""
    return texts([value, *first_table(value)])


def _flag_faults(parts: list[Table], options: Table) -> Faults:
    """A trace is offline only if its envelope and every one of its events are."""
    if truthy(options.require_provider_free) and any(part.provider_free is False for part in parts):
        yield "provider_not_free", "trace provider_free must be true"
    for flag in ("live_network", "live_model", "credentials_required"):
        if truthy(options[f"deny_{flag}"]) and any(truthy(part[flag]) for part in parts):
            yield flag, f"trace {flag} must be false"


def _type_faults(present: set[str], options: Table) -> Faults:
    for wanted in _names(options.required_event_types):
        if wanted not in present:
            yield "missing_event_type", f'trace missing event_type "{wanted}"'


def _correlation_faults(events: list[tuple[str, Table]], options: Table) -> Faults:
    wanted = _names(options.require_correlation_fields)
    for label, event in events:
        for name in wanted:
            if not first_text(first_table(event.correlation)[name]):
                yield "missing_correlation", f'{label} missing correlation field "{name}"'


def _count_faults(counts: Table, options: Table) -> Faults:
    most = first_table(options.limit_status_counts, options.max_status_counts)
    for bounds, sign, kind, breach in (
        (first_table(options.require_status_counts), -1, "below_min", "below required"),
        (most, 1, "above_limit", "above limit"),
    ):
        for status, bound in fields_of(bounds).items():
            count = counts[status] or 0
            if is_number(bound) and sign * count > sign * bound:
                message = f'trace status "{status}" count {count} {breach} {number_text(bound)}'
                yield f"status_count_{kind}", message


def _payload_faults(events: list[tuple[str, Table]], options: Table) -> Faults:
    always = _names(options.require_payload_fields)
    by_type = first_table(
        options.require_event_payload_fields, options.required_payload_fields_by_event_type
    )
    for label, event in events:
        kind = _type_of(event)
        for name in always + _names(by_type[kind]):
            if first_table(event.payload)[name] is None:
                message = f'{label} event_type "{kind}" missing payload field "{name}"'
                yield "missing_payload_field", message


def _redaction_faults(events: list[tuple[str, Table]], options: Table) -> Faults:
    denied = [name for name, ways in _DENIALS.items() if any(truthy(options[way]) for way in ways)]
    for label, event in events:
        for name in denied:
            if truthy(first_table(event.redaction)[name]):
                yield name, f'{label} event_type "{_type_of(event)}" redaction.{name} must be false'
