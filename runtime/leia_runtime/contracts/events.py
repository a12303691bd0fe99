"""Trace events and envelopes, and turning an outcome into an event."""

from collections.abc import Callable

from ..agents.values import first_given, updated
from ..lib.recorded.clock import unix_nanoseconds
from ..values.results import Value
from ..values.table import Table, copy_of, list_of
from .fields import (
    FIXTURE_REPLAY,
    OFFLINE,
    RUN_IDS,
    Fields,
    Helper,
    assign,
    clone,
    fill,
    first_table,
    first_text,
    flags,
    helper,
    numbered,
    pick,
    settings,
    words,
)
from .redaction import redaction

TRACE_FLAGS = f"{OFFLINE} live_model credentials_required real_dependency_imports"
REPLAY_IDS = "replay_key request_hash response_hash record_id fixture_key"
_IDS = f"{RUN_IDS} parent_event_id tool_call_id approval_id replay_session_id"


@helper("table")
def trace_event(source: Table) -> Table:
    stamp = source.timestamp_ms
    event = Table(
        **settings(source, schema_version=1, trace_id="trace", sequence=1, status="ok"),
        timestamp_ms=stamp if type(stamp) is int else unix_nanoseconds() // 1_000_000,
        **flags(TRACE_FLAGS, source),
    )
    event["event_id"] = first_text(source.event_id, f"{event.trace_id}:event:{event.sequence}")
    event["event_type"] = event["type"] = first_text(source.event_type, source.type, "event")
    correlation = clone(source.correlation)
    assign(correlation, **settings(correlation, trace_id=event.trace_id, event_id=event.event_id))
    replay = Table(**replay_origin(source, source), **pick(REPLAY_IDS, source))
    return assign(
        event,
        correlation=fill(correlation, **pick(_IDS, source)),
        redaction=_redaction(source),
        replay=clone(source.replay) if isinstance(source.replay, Table) else replay,
        payload=clone(source.payload),
    )


def replay_origin(options: Table, *sources: Table) -> Fields:
    """What an event's `replay` table starts with."""
    return {
        "mode": first_text(options.replay_mode, FIXTURE_REPLAY),
        **settings(*sources, provider_free=True, deterministic=True, created_from_provider=False),
    }


def _redaction(options: Table) -> Table:
    usual = redaction("no_raw_payload", "prompt completion", options, enabled=None)
    return clone(first_table(options.redaction, usual))


@helper("events table")
def trace_envelope(events: Table, options: Table) -> Table:
    envelope = Table(
        **settings(options, schema_version=1, kind="generic_ai_trace_envelope", trace_id="trace"),
        **flags(TRACE_FLAGS, options),
        redaction=_redaction(options),
    )
    envelope["events"] = list_of(
        trace_event(fill(copy_of(event), trace_id=envelope.trace_id, sequence=position))
        for position, event in numbered(events)
    )
    envelope["trace_envelope_schema"] = Table(
        name="generic_ai_trace_event",
        version=1,
        required_fields=words(
            "schema_version trace_id event_id event_type timestamp_ms sequence status "
            "correlation payload"
        ),
        correlation_id_fields=words(
            "trace_id event_id parent_event_id turn_id tool_call_id workflow_run_id "
            "workflow_step_id agent_run_id approval_id replay_session_id correlation_id"
        ),
    )
    return envelope


def event_of(options: Table, event_type: str, defaults: Fields, **fixed: Value) -> Table:
    """An event from a caller's options. `defaults` fill their nil fields; `fixed` override them."""
    source = updated(options, **settings(options, event_type=event_type), **fixed)
    event: Table = trace_event(fill(source, **defaults))
    return event


def outcome_event(
    kind: str,
    status: str,
    payload_of: str | Callable[[Table], Fields],
    fallbacks: str,
    *,
    keeps_redaction: bool = False,
    correlated: str = "",
) -> Helper:
    """The helper `KIND_event`. Only the named fields of an outcome reach the event's payload.

    With no `correlation_id`, the first of the `fallbacks` in the payload stands in. The
    `correlated` fields join the usual ids in `correlation`.
    """

    @helper(f"{kind.replace('_', ' ')} table", name=f"{kind}_event")
    def project(outcome: Table, options: Table) -> Table:
        payload = pick(payload_of, outcome) if isinstance(payload_of, str) else payload_of(outcome)
        fallback = first_given(*(payload.get(name) for name in fallbacks.split()))
        return event_of(
            options,
            kind,
            {"correlation_id": fallback}
            | pick(f"{_IDS} redaction" if keeps_redaction else _IDS, outcome),
            **settings(options, outcome, status=status),
            correlation=fill(clone(options.correlation), **pick(correlated, outcome)),
            payload=Table(**payload),
        )

    return project
