"""Tool contracts: what a tool says of itself, and whether that is complete."""

from ..agents.definition import definition_of
from ..agents.tools import agent_tool, required_by
from ..agents.values import failure, first_given, text_of, texts_of
from ..values.arguments import bad_argument
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import List, Table, list_of
from .values import deep_copy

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
_REQUIRED = ("name", "schema", "capabilities", "result", "error", "replay_key")
# For each field: the values that a complete contract may have, and what is said of any other.
_ALLOWED: dict[str, tuple[tuple[Value, ...], str]] = {
    "provider_wire_format": (("none",), "must be none"),
    "live_network": ((False,), "must be false"),
    "secret_parameters_allowed": ((False,), "must be false"),
    "effect": (("read_only", "effectful"), "must be read_only or effectful"),
    "approval_policy": (
        (DESCRIPTOR_DEFAULTS["approval_policy"], "deny_without_approval"),
        "is unsupported",
    ),
}


def tool_in(value: Value) -> Table | None:
    """The value if it is one tool, or the tool of an agent."""
    if definition_of(value):
        return agent_tool(value, {})
    if isinstance(value, Table) and any(value[mark] for mark in ("__llm_tool", "name", "fn")):
        return value
    return None


def tools_in(value: Value, function: str) -> list[Table]:
    """One tool, or those of a list."""
    if one := tool_in(value):
        return [one]
    if not isinstance(value, Table):
        raise bad_argument(function, 1, "tool or tools table expected")
    return [tool for tool in map(tool_in, value) if tool]


def _input_schema(tool: Table) -> Value:
    names = texts_of(tool["params"])
    if tool["schema"] is not None or not (names or tool["output"] or tool["result"]):
        return tool["schema"]
    properties = Table(**{name: Table(type="string") for name in names})
    return Table(type="object", properties=properties, required=list_of(names))


def contract_of(tool: Table, kind: str = "tool_contract") -> Table:
    labels = tool["requires"] or tool["capabilities"]
    labels = List(labels) if type(labels) is str else labels
    schema, result = _input_schema(tool), first_given(tool["result"], tool["output"])
    contract = Table(
        kind=kind,
        type="agent" if truthy(tool["__llm_agent_tool"]) else "function",
        **dict.fromkeys(["name", "tool_name"], tool["name"]),
        **{field: tool[field] for field in ("description", "params", "output", "error")},
        **{field: tool[field] for field in ("replay_key", "trace_contract")},
        **dict.fromkeys(["requires", "capabilities", "capability_ids"], labels),
        **dict.fromkeys(["schema", "input_schema"], schema),
        **dict.fromkeys(["result", "output_schema"], result),
        **{name: first_given(tool[name], usual) for name, usual in DESCRIPTOR_DEFAULTS.items()},
    )
    copied: Table = deep_copy(contract)
    return copied


def tool_schema(given: Value = None, *_: Value) -> Table:
    contracts = [contract_of(tool, "tool_schema") for tool in tools_in(given, "llm.tool_schema")]
    return contracts[0] if tool_in(given) else list_of(contracts)


def validate_tools(tools: Value = None, *_: Value) -> tuple[bool | None, Table | None]:
    if not isinstance(tools, Table):
        raise bad_argument("llm.validate_tools", 1, "tools table expected")
    for index, item in enumerate([tools] if tool_in(tools) else tools, 1):
        tool = tool_in(item)
        if tool is None:
            return None, failure(
                "validation", "tool inventory contains non-tool entry", index=index
            )
        if fault := _contract_fault(tool):
            (field, why), name = fault, text_of(tool["name"])
            message = f"tool contract {why}: {name}"
            return None, failure("validation", message, index=index, tool=name, field=field)
    return True, None


def _contract_fault(tool: Table) -> tuple[str, str] | None:
    contract = contract_of(tool)
    for field in _REQUIRED:
        if contract[field] in (None, "") or (field == "capabilities" and not required_by(tool)):
            return field, f"missing {field}"
    for field, (allowed, why) in _ALLOWED.items():
        if contract[field] not in allowed:
            return field, f"{field} {why}"
    return None
