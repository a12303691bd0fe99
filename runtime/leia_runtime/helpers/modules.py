"""The five AI modules. Each member loads on first use, from the place that its table gives."""

from ..program.library import Library, load_member
from ..values.results import Value
from ..values.table import Table
from .literals import taking_literals


def _members(module: str, spellings: str) -> dict[str, str]:
    """Members named for their functions. `a=b=c` gives the function `a` two more names."""
    return {
        name: f"{module}:{names.partition('=')[0]}"
        for names in spellings.split()
        for name in names.split("=")
    }


def _in_both_cases(modules: dict[str, str]) -> dict[str, str]:
    """The members of these modules, each with a camelCase name too."""
    members = {}
    for module, spellings in modules.items():
        for name, place in _members(module, spellings).items():
            camel_case = name[0] + name.title().replace("_Io", "IO").replace("_", "")[1:]
            members[name] = members[camel_case] = place
    return members


_CONTRACTS = {
    "contracts.events": "trace_event trace_envelope",
    "contracts.trace_checks": "trace_summary trace_assert",
    "contracts.tool_calls": (
        "tool_outcome tool_outcome_event=tool_outcome_trace_event tool_invocation_trace"
    ),
    "contracts.tool_registry": "tool_registry validate_tool_registry",
    "contracts.decisions": (
        "budget_outcome budget_outcome_event=budget_outcome_trace_event "
        "policy_outcome policy_outcome_event=policy_outcome_trace_event "
        "approval_trace approval_trace_event"
    ),
    "contracts.references": (
        "memory_outcome=retrieval_outcome evidence_outcome=citation_outcome "
        "memory_outcome_event=memory_outcome_trace_event=retrieval_outcome_event "
        "evidence_outcome_event=evidence_outcome_trace_event=citation_outcome_event"
    ),
    "contracts.checkpoints": (
        "agent_state_checkpoint=state_checkpoint "
        "agent_state_checkpoint_event=agent_state_checkpoint_trace_event"
    ),
    "contracts.model_io": "model_io_envelope=model_call_envelope=turn_envelope",
    "contracts.planning": "plan_node planning_graph validate_planning_graph planning_trace",
    "contracts.replay": "replay_record replay_fixture",
    "contracts.matching": "replay_trace_event",
    "contracts.http_records": "replay_http_record=replay_api_record replay_artifact_record",
    "contracts.fixture_index": "fixture_index validate_fixture_index",
    "contracts.packages": (
        "provider_free_package_contract=package_contract validate_package_contract"
    ),
    "contracts.reports": "report_artifact_contract",
}

_MESSAGES = "system user assistant assistant_call tool_result tool_error"

_LLM = {
    **{name: f"helpers.messages:llm_{name}" for name in _MESSAGES.split()},
    "assistantCall": "helpers.messages:llm_assistant_call",
    "toolResult": "helpers.messages:llm_tool_result",
    "toolError": "helpers.messages:llm_tool_error",
    **_members("agents.models", "register_models=models"),
    **_members("helpers.turns", "turn dispatch with_budget"),
    **_members("helpers.agents", "tool agent agent_defaults toolof=agent_as_tool=handoff=delegate"),
    **_members("helpers.strategies", "run_agent react"),
    **_members("helpers.approvals", "resume file_store"),
    **_members("helpers.policy", "tool_info=toolInfo=tool_descriptor=toolDescriptor"),
    **_members("helpers.inventory", "tool_schema=toolSchema validate_tools=validateTools"),
    **_members("helpers.policy", "tool_caps check_tools policy check_policy=checkPolicy"),
    **_members("helpers.schemas", "schema schema_info=schemaInfo output_schema=outputSchema"),
    **_members("helpers.schemas", "validate_output=validateOutput"),
    **_members("helpers.fields", "enum one_of optional"),
    **_members("helpers.documents", "doc=document collection=docs chunks=chunk citation=cite"),
    **_members("helpers.retrieval.corpora", "corpus corpus_add corpus_reset"),
    **_members("helpers.retrieval.contexts", "context evidence"),
    **_members("helpers.retrieval.ranking", "retrieve=search"),
    **_members("helpers.retrieval.embedding", "embed"),
    **_members("helpers.workflows", "step stage workflow workflow_graph"),
    **_members("helpers.sections", "sections=generate_sections"),
    **_members("helpers.files", "file"),
    **_members("mcp.tools", "mcp"),
    **_members("helpers.config", "config"),
    **_members("contracts.replay", "replay_index"),
    **_in_both_cases(_CONTRACTS),
}

# For each module, every member's name and its place as "module:name".
LAZY = {
    "llm": _LLM,
    "msg": {name: f"helpers.messages:msg_{name}" for name in _MESSAGES.split()},
    "history": _members("helpers.histories", "find last find_all append"),
    "chat": _members("helpers.histories", "merge window token_count summarize"),
    "loop": {
        **_members("helpers.strategies", "simple plan_execute reflect"),
        "react": "helpers.strategies:loop_react",
        "snapshot": "helpers.approvals:loop_snapshot",
        "resume": "helpers.approvals:loop_resume",
    },
}


def _load(place: str) -> Value:
    member = load_member(place)
    return member if isinstance(member, Table) else taking_literals(member)


llm = Library("llm", {}, LAZY["llm"], _load)
msg = Library("msg", {}, LAZY["msg"], _load)
history = Library("history", {}, LAZY["history"], _load)
chat = Library("chat", {}, LAZY["chat"], _load)
loop = Library("loop", {}, LAZY["loop"], _load)
