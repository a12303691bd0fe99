"""A resume marker for a flow, whose keys come from identifiers and references alone."""

from hashlib import sha256

from ..values.kinds import is_number
from ..values.results import Value
from ..values.table import Table
from ..values.text import number_text, to_bytes
from .events import outcome_event
from .fields import (
    RUN_IDS,
    assign,
    clone,
    first_text,
    flags,
    head,
    helper,
    merge,
    pick,
    settings,
    tables,
    words,
)
from .redaction import redaction

_IDS = (
    f"{RUN_IDS} session_id state_version trace_id event_id parent_event_id replay_session_id "
    "operation component"
)
_CORRELATION = (
    "trace_id event_id parent_event_id agent_run_id session_id state_version turn_id "
    "workflow_run_id workflow_step_id replay_session_id checkpoint_key cache_key"
)
# The order of these three is part of every stored key.
_KEY_IDS = "agent_run_id session_id state_version turn_id trace_id workflow_run_id workflow_step_id"
_REFERENCE_LISTS = "input_refs output_refs memory_refs"
_REFERENCE_FIELDS = "ref_id id kind digest summary raw_value_stored"


@helper("state table")
def agent_state_checkpoint(state: Table, options: Table) -> Table:
    point = Table(
        **head("agent_state_checkpoint"),
        **flags("provider_free"),
        **settings(state, status="checkpointed", result_status="ok"),
        **pick(_IDS, options, state),
    )
    for name in _REFERENCE_LISTS.split():
        point[name] = clone(state[name]) if isinstance(state[name], Table) else None
    material = _key_material(point)
    keys = settings(
        options,
        state,
        checkpoint_key=_key("checkpoint", material),
        cache_key=_key("cache", material),
    )
    assign(point, **keys)
    usual = redaction("agent_state_checkpoint_ref_only", "prompt completion inputs outputs")
    return assign(
        point,
        **settings(options, state, resume_token=f"checkpoint:{point.checkpoint_key}"),
        trace_correlation=Table(**pick(_CORRELATION, point)),
        redaction=merge(state.redaction, options.redaction, usual),
        checkpoint=Table(
            **keys,
            key_algorithm="sha256",
            cache_key_algorithm="sha256",
            stable_across_replay=True,
            key_material_fields=words(
                "agent_run_id session_id state_version turn_id input_ref_ids output_ref_ids "
                "memory_ref_ids"
            ),
            excluded_fields=words(
                "raw_input raw_output raw_prompt raw_completion secret credentials token "
                "authorization cookie api_key access_token refresh_token password"
            ),
        ),
    )


def _key(purpose: str, material: str) -> str:
    return "sha256:" + sha256(to_bytes(purpose + material)).hexdigest()


def _key_material(point: Table) -> str:
    parts = [f"|{name}={_key_text(point[name])}" for name in _KEY_IDS.split()]
    for name in _REFERENCE_LISTS.split():
        parts.append(f"|{name}=")
        for reference in tables(point[name]):
            parts += [f"{key}:{_key_text(reference[key])};" for key in _REFERENCE_FIELDS.split()]
    return "".join(parts)


def _key_text(value: Value) -> str:
    """Numbers are part of the key too, or versions 1 and 2 of a state would get the same one."""
    return number_text(value) if is_number(value) else first_text(value)


agent_state_checkpoint_event = outcome_event(
    "agent_state_checkpoint",
    "checkpointed",
    f"kind schema_version version provider_free status result_status {_IDS} {_REFERENCE_LISTS} "
    "checkpoint_key cache_key resume_token trace_correlation",
    "checkpoint_key",
    keeps_redaction=True,
    correlated="session_id checkpoint_key",
)
