"""The fields that each block and option table understands, built on the runtime's own lists."""

from leia_runtime.tooling import (
    AGENT_OWN_FIELDS,
    BUDGET_FIELDS,
    CONTRACT_FIELDS,
    LOOP_FIELDS,
    REQUEST_FIELDS,
    SETTINGS,
    SIDE_REQUEST_FIELDS,
)

MODEL_FIELDS = frozenset(
    ["protocol", "base_url", "endpoint", "api_key", "provider_model", "model", "provider"]
).union(SETTINGS)
TOOL_FIELDS = frozenset(
    [
        *("name", "fn", "description", "params", "requires", "capabilities", "schema", "output"),
        *("approve", "extern"),
        *CONTRACT_FIELDS,
    ]
)
EMBED_FIELDS = frozenset(["model", "dimensions", "batch_size", "purpose"])
TURN_FIELDS = REQUEST_FIELDS | {"on_stream", "onStream", "replay"}
AGENT_FIELDS = AGENT_OWN_FIELDS | LOOP_FIELDS | {"instructions"}
# The turns of a flow inherit its agent's fields.
FLOW_AGENT_FIELDS = AGENT_FIELDS | TURN_FIELDS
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
