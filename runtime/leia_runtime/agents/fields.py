"""The fields that each block and option table understands. Any other field has no effect."""

BUDGET_FIELDS = frozenset(["turns", "calls", "tokens", "time", "money"])
BUDGET_OPTIONS = frozenset(["budget", *(f"budget_{name}" for name in BUDGET_FIELDS)])

MODEL_FIELDS = frozenset(
    ["protocol", "base_url", "endpoint", "api_key", "provider_model", "model", "provider"]
)

# What a turn and the agent loop have in common.
REQUEST_FIELDS = BUDGET_OPTIONS | {
    *("model", "messages", "system", "user", "context", "evidence", "tools", "force_tool"),
    *("max_tokens", "temperature", "top_p", "stop", "metadata", "response_format", "output"),
    "stream",
}
TURN_FIELDS = REQUEST_FIELDS | {"on_stream", "onStream", "replay"}
LOOP_FIELDS = REQUEST_FIELDS | {
    *("max_steps", "max_tool_retries", "max_history_tokens", "output_retries", "output_repair"),
    *("approve_when", "store", "ctx", "cancel"),
}

# The fields of an `agent` block that are not part of its requests.
AGENT_OWN_FIELDS = frozenset(["name", "config", "fn", "flow", "params", "description"])
AGENT_FIELDS = AGENT_OWN_FIELDS | LOOP_FIELDS | {"instructions"}
# The turns of a flow inherit its agent's fields.
FLOW_AGENT_FIELDS = AGENT_FIELDS | TURN_FIELDS

# What describes a tool for a reviewer, with the defaults.
DESCRIPTOR_DEFAULTS = {
    "caller_role": "caller",
    "executor_role": "executor",
    "effect": "read_only",
    "approval_policy": "not_required_for_fixture",
    "provider_wire_format": "none",
    "live_network": False,
    "secret_parameters_allowed": False,
}
TOOL_FIELDS = frozenset(
    [
        *("name", "fn", "description", "params", "requires", "capabilities", "schema"),
        *("result", "output", "error", "replay_key", *DESCRIPTOR_DEFAULTS),
    ]
)

# The fields of a plan or reflection request, each of which takes a prefix.
SIDE_REQUEST_FIELDS = ("model", "max_tokens", "temperature", "top_p", "response_format", "stop")
PLAN_FIELDS = LOOP_FIELDS | {"exec_model", *(f"plan_{name}" for name in SIDE_REQUEST_FIELDS)}
REFLECT_FIELDS = LOOP_FIELDS | {
    *("max_iters", "reflect_prompt", *(f"reflect_{name}" for name in SIDE_REQUEST_FIELDS))
}
SECTION_FIELDS = LOOP_FIELDS | {"name", "prompt", "instructions"}


# The functions whose first argument is a table of options.
OPTION_FIELDS = {
    "llm.turn": TURN_FIELDS,
    "llm.run_agent": LOOP_FIELDS,
    "llm.react": LOOP_FIELDS,
    "llm.agent_defaults": LOOP_FIELDS | TURN_FIELDS,
    "llm.with_budget": BUDGET_FIELDS,
    "llm.sections": LOOP_FIELDS | {"sections"},
    "llm.generate_sections": LOOP_FIELDS | {"sections"},
    "loop.simple": LOOP_FIELDS,
    "loop.react": LOOP_FIELDS,
    "loop.plan_execute": PLAN_FIELDS,
    "loop.reflect": REFLECT_FIELDS,
}
