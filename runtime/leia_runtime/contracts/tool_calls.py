"""The outcome and the trace of a tool call, which leave out its arguments and its result."""

from ..agents.values import failure, first_given
from ..values.kinds import Opaque, type_name
from ..values.results import Value
from ..values.table import List, Table, fields_of, list_of
from .events import outcome_event
from .fields import (
    ANY_VALUE,
    OFFLINE,
    RUN_IDS,
    Fields,
    assign,
    clone,
    fill,
    first_table,
    first_text,
    flags,
    head,
    helper,
    merge,
    named_text,
    pick,
    settings,
    texts,
)
from .redaction import not_stored, redaction

_CONTEXT = f"operation component replay_key result_ref {RUN_IDS}"
_STEPS = ("registered", "schema_validated", "approval_checked", "invoked", "result_recorded")
_TYPE_NAMES = {bool: "bool", int: "int"}


def _is_error(result: Value) -> bool:
    table = first_table(result)
    return table.kind is not None and table.message is not None


def _presence(result: Value) -> Fields:
    name = _TYPE_NAMES.get(type(result)) or type_name(result)
    name = "value" if isinstance(result, Opaque) else name
    return {"result_present": result is not None, "result_type": name}


@helper("tool call or tool message table", ANY_VALUE)
def tool_outcome(source: Table, result: Value, options: Table) -> Table:
    call = first_table(source.tool_call, source)
    if source.role == "tool" and source.error is not None:
        result = failure("tool", first_text(source.error))
    elif source.role == "tool":
        result = first_given(result, source.value)
    tool = named_text("tool", options, source, call) or None
    call_id = named_text("tool_call_id id tool_use_id", options, source, call) or None
    arguments = fields_of(first_table(call.args))
    status = "error" if _is_error(result) else "ok"
    outcome = Table(
        **head("tool_outcome"),
        ok=status == "ok",
        status=status,
        result_status=status,
        tool=tool,
        tool_name=tool,
        tool_call_id=call_id,
        arg_names=list_of(arguments) if arguments else None,
        **pick(_CONTEXT, options, source),
        redaction=Table(
            policy="tool_outcome_ref_only",
            args_redacted=True,
            result_redacted=True,
            **not_stored("args result"),
        ),
    )
    if status == "ok":
        return fill(outcome, **_presence(result), result_ref=call_id and f"{call_id}:result")
    error = pick("kind message", first_table(result), prefix="error_")
    return assign(outcome, **error, message="tool outcome error")


tool_outcome_event = outcome_event(
    "tool_outcome",
    "ok",
    "kind schema_version version ok status result_status tool tool_name tool_call_id arg_names "
    f"error_kind message result_present result_type {_CONTEXT}",
    "tool_call_id tool_name",
    keeps_redaction=True,
)


@helper("tool call table", ANY_VALUE)
def tool_invocation_trace(call: Table, result: Value, options: Table) -> Table:
    offline = flags(f"{OFFLINE} real_dependency_imports local_execution")
    capability = list_of(texts([named_text("capability", options, call)]))
    capabilities = first_table(
        options.capability_ids, call.capability_ids, call.capabilities, capability
    )
    fixture_key = first_text(options.fixture_key, call.fixture_key, call.replay_key)
    checks = dict.fromkeys(["input_valid", "output_valid", "additional_properties_rejected"], True)
    return Table(
        **head("tool_invocation_trace"),
        **offline,
        **settings(options, call, trace_id="tool-trace:1", caller_id="caller", executor_id="tool"),
        tool_name=named_text("tool_name tool name", options, call),
        capability_ids=clone(capabilities),
        events=List(*(Table(event=step, sequence=at) for at, step in enumerate(_STEPS, 1))),
        schema_validation=Table(**settings(options, **checks)),
        approval=_approval(call, options),
        result=_result(result, options),
        provenance=Table(**offline, fixture_key=fixture_key),
        redaction=redaction("tool_invocation_metadata_only", "args result", options),
    )


def _approval(call: Table, options: Table) -> Table:
    required = flags("approval_required", options, call)["approval_required"]
    usual = "deny" if required else "allow_fixture"
    return Table(
        required=required,
        decision=named_text("approval_decision", options, call) or usual,
        reason=named_text("approval_reason", options, call),
        approval_id=named_text("approval_id", options, call) or None,
    )


def _result(result: Value, options: Table) -> Table:
    denied, failed = options.approval_decision == "deny", _is_error(result)
    status = "denied" if denied else "error" if failed else "ok"
    return Table(
        ok=not denied and settings(options, ok=not failed)["ok"],
        **settings(options, status=status, content=""),
        metadata=merge(Table(**_presence(result), **not_stored("result")), options.metadata),
    )
