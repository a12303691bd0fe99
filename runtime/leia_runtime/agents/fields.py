"""The fields that requests, agents and tools understand. Any other field has no effect."""

BUDGET_FIELDS = frozenset(["turns", "calls", "tokens", "time", "money"])
BUDGET_OPTIONS = frozenset(["budget", *(f"budget_{name}" for name in BUDGET_FIELDS)])

# What a turn and the agent loop have in common.
REQUEST_FIELDS = BUDGET_OPTIONS | {
    *("model", "messages", "system", "user", "context", "evidence", "tools", "force_tool"),
    *("max_tokens", "temperature", "top_p", "stop", "metadata", "response_format", "output"),
    "stream",
}
LOOP_FIELDS = REQUEST_FIELDS | {
    *("max_steps", "max_tool_retries", "max_history_tokens", "output_retries", "output_repair"),
    *("approve_when", "store", "ctx", "cancel"),
}
# The fields of an `agent` block that are not part of its requests.
AGENT_OWN_FIELDS = frozenset(["name", "config", "fn", "flow", "params", "description"])

# The fields of a tool that describe it for a reviewer, and are never sent.
CONTRACT_FIELDS = (
    *("result", "error", "replay_key", "caller_role", "executor_role", "effect"),
    *("approval_policy", "provider_wire_format", "live_network", "secret_parameters_allowed"),
)
