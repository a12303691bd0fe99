"""What a budget, a policy or an approver decided."""

from ..agents.values import first_given
from ..helpers.inventory import tools_in
from ..helpers.policy import Reach, check_reach, policy
from ..values.kinds import truthy
from ..values.table import Table, is_empty, list_of
from .events import REPLAY_IDS, TRACE_FLAGS, event_of, outcome_event, replay_origin
from .fields import (
    RUN_IDS,
    Fields,
    assign,
    clone,
    fill,
    first_table,
    first_text,
    flags,
    helper,
    named_text,
    pick,
    settings,
)

_BLOCKED_STATUSES = {"budget": "exceeded", "deadline": "deadline"}
_POLICY_FLAGS = "allowed denied clean_skip approval_required side_effect_allowed"
_APPROVAL_HEAD = {"kind": "approval_replay_trace", "version": "approval_replay.v1"}


@helper("table")
def budget_outcome(error: Table, options: Table) -> Table:
    kind = named_text("kind", error, options)
    blocked = kind in _BLOCKED_STATUSES
    return Table(
        kind="budget_outcome",
        version="budget_outcome.v1",
        source_kind=kind,
        ok=not blocked,
        blocked=blocked,
        status=_BLOCKED_STATUSES.get(kind, "ok"),
        result_status="blocked" if blocked else "ok",
        **pick("dimension limit used message", error),
        **pick(f"operation component tool_call_id {RUN_IDS}", options, error),
    )


budget_outcome_event = outcome_event(
    "budget_outcome",
    "ok",
    "kind version source_kind status result_status dimension limit used message ok blocked "
    "operation component",
    "dimension source_kind",
)


@helper("tool or tools table", "policy table")
def policy_outcome(tools: Table, rules: Table, options: Table) -> Table:
    rules, skipped = policy() if is_empty(rules) else rules, truthy(options.clean_skip)
    reach = Reach(tools_in(tools, "llm.policy_outcome"), call_configs=not skipped)
    outcome = Table(
        kind="policy_outcome",
        version="policy_outcome.v1",
        **pick("kind version default", rules, prefix="policy_"),
        capabilities=list_of(label for label, _ in reach.labels),
        **flags(f"ok {_POLICY_FLAGS}"),
    )
    if skipped:
        assign(outcome, status="clean_skip", result_status="skipped", ok=True, clean_skip=True)
        why = settings(options, reason="clean skip") | pick("dependency", options)
        return assign(outcome, **why)
    _, error = check_reach(reach, rules)
    if error is None:
        assign(outcome, status="allowed", result_status="ok")
        return assign(outcome, ok=True, allowed=True, side_effect_allowed=True)
    assign(outcome, status="denied", result_status="denied", denied=True, error=error)
    why = pick("capability class policy message", error) | flags("approval_required", options)
    return assign(outcome, **why)


def _policy_payload(outcome: Table) -> Fields:
    names = (
        "kind version status result_status class policy policy_kind policy_version "
        f"policy_default {_POLICY_FLAGS} reason dependency capabilities capability"
    )
    payload = pick(names, outcome, Table(capability=first_table(outcome.capabilities)[1]))
    return payload | {"message": "policy outcome" if first_text(outcome.message) else None}


policy_outcome_event = outcome_event("policy_outcome", "allowed", _policy_payload, "capability")


@helper("table")
def approval_trace(source: Table) -> Table:
    trace = Table(
        **_APPROVAL_HEAD,
        **pick("token pending approval result", source),
        policy=clone(first_table(source.policy, policy())),
    )
    if isinstance(approval := trace.approval, Table):
        trace["decision"] = Table(status=_answer(approval), **pick("reason", approval))
    return trace


def _answer(approval: Table) -> str:
    return "approved" if truthy(approval.ok) else "denied"


@helper("approval trace table")
def approval_trace_event(trace: Table, options: Table) -> Table:
    approval, decision = first_table(trace.approval), first_table(trace.decision)
    request, rules = first_table(trace.pending, trace.request), first_table(trace.policy)
    decided = isinstance(trace.decision, Table)
    status = first_text(decision.status, "denied") if decided else _answer(approval)
    replay = Table(
        **replay_origin(options), **pick(REPLAY_IDS, options, trace, first_table(trace.replay))
    )
    payload = Table(
        **settings(trace, **_APPROVAL_HEAD),
        decision=status,
        decision_status=status,
        result_status=named_text("status", first_table(trace.result)) or None,
        reason=named_text("reason", decision, approval) or None,
        **pick("id request_id tool operation capability risk_level approval_required", request),
        **pick("kind version default", rules, prefix="policy_"),
        policy_id=rules.package,
        source_fixture_key=replay.fixture_key,
    )
    call_id = first_given(options.tool_call_id, request.request_id, request.id)
    approval_id = first_given(options.approval_id, approval.approval_id, decision.approval_id)
    ids = pick("turn_id workflow_run_id workflow_step_id agent_run_id", request) | {
        "tool_call_id": call_id,
        "approval_id": approval_id,
        "replay_session_id": trace.fixture_key,
        "correlation_id": first_given(call_id, approval_id),
    }
    return event_of(
        options,
        "approval_replay_trace",
        ids,
        **settings(options, status=status),
        **flags(TRACE_FLAGS, options, trace),
        replay=replay,
        payload=fill(payload, operation=payload.tool),
    )
