"""Checks on the capability labels of tools, and of all the tools that they delegate to."""

from ..agents.definition import Definition, definition_of
from ..agents.tools import declared_tools, delegation_of, labels_of, required_by
from ..agents.values import failure, text_of
from ..host.budgets import Budget
from ..shapes.keywords import Schema
from ..values.arguments import bad_argument, need_table
from ..values.convert import from_python
from ..values.faults import error_text
from ..values.results import Value
from ..values.table import Table, list_of
from .inventory import contract_of, tool_in, tools_in
from .values import deep_copy

VERSION = "capability_policy.v1"
HIGH_RISK = ("trading", "portfolio", "generated-code", "network", "credential", "publish")

_NO_CAPABILITY = ("none", "cap.none")
_EVERY_CAPABILITY = ("all", "cap.all", "*")
_OTHER_PREFIXES = {
    "network": ("net.",),
    "credential": ("secret.", "secrets."),
    "generated-code": ("generated_code.", "generated.code."),
}
_MOST_AGENTS = 1000


class Reach:
    """Every label that some tools require, with its tool's name. Sub-agents' tools are included.

    An agent's tools may come from its config function. That is then called with the names of its
    parameters as arguments, or samples of their types, under a budget that allows no request and
    no tool call.
    """

    def __init__(self, tools: list[Table], call_configs: bool = True) -> None:
        self.labels: list[tuple[str, str]] = []
        self.blind_spot: str | None = None  # Why some agent's tools are unknown.
        seen: dict[int, Definition] = {}
        pending = tools[::-1]
        while pending:
            tool = pending.pop()
            own, agent = required_by(tool), _agent_behind(tool)
            self.labels += [(label, text_of(tool["name"])) for label in own if label]
            if (
                agent is None
                or id(agent) in seen
                or not (call_configs or type(agent.config) is dict)
            ):
                continue
            seen[id(agent)] = agent
            listed, fault = _tools_of(agent) if len(seen) <= _MOST_AGENTS else (None, "too many")
            pending += reversed(declared_tools(listed))
            if fault is not None and not own:
                self.blind_spot = (
                    f"cannot tell which tools the agent {agent.name} has ({fault}): "
                    "list what it needs with llm.toolof(agent, {requires: [...]})"
                )

    def distinct_labels(self) -> Table:
        return list_of(dict.fromkeys(label for label, _ in self.labels))


def _agent_behind(tool: Table) -> Definition | None:
    """The agent that a tool calls, if it is known to call one."""
    delegation = delegation_of(tool["fn"])
    return delegation.agent if delegation else definition_of(tool["fn"])


def _sample(name: str, schema: Schema) -> object:
    """Data of a parameter's type, so that the agent's fields can be evaluated."""
    if choices := schema.get("anyOf"):
        return _sample(name, choices[0])
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {key: _sample(key, each) for key, each in schema.get("properties", {}).items()}
    if schema.get("type") == "array":
        return [_sample(name, schema.get("items", {}))]
    return {"integer": 1, "number": 1, "boolean": True}.get(str(schema.get("type")), name)


def _tools_of(agent: Definition) -> tuple[Value, str | None]:
    try:
        with Budget(turns=0, calls=0):
            types = agent.schema["properties"] if agent.schema else {}
            arguments = [from_python(_sample(name, types.get(name, {}))) for name in agent.params]
            return agent.program.call(agent.options_for, arguments).get("tools"), None
    except Exception as raised:
        return None, error_text(raised)


def tool_info(given: Value = None, *_: Value) -> Table:
    tools = tools_in(given, "llm.tool_info")
    if tool_in(given):
        return contract_of(tools[0])
    inventory = list_of(map(contract_of, tools))
    inventory["kind"] = "tool_inventory"
    inventory["capabilities"] = Reach(tools, call_configs=False).distinct_labels()
    return inventory


def tool_caps(tools: Value = None, *_: Value) -> Table:
    return Reach(tools_in(tools, "llm.tool_caps")).distinct_labels()


def check_tools(
    tools: Value = None, capabilities: Value = None, *_: Value
) -> tuple[bool | None, Table | None]:
    if not isinstance(capabilities, Table):
        raise bad_argument("llm.check_tools", None, "tools, caps expected")
    listed, granted = tools_in(tools, "llm.check_tools"), set(labels_of(capabilities))
    if not granted.isdisjoint(_EVERY_CAPABILITY):
        return True, None
    if not granted.isdisjoint(_NO_CAPABILITY):
        granted.clear()
    reach = Reach(listed)
    for label, name in reach.labels:
        if label not in granted and label not in _NO_CAPABILITY:
            message = f"missing capability: {label}"
            return None, failure("capability", message, capability=label, tool=name)
    return (None, failure("capability", reach.blind_spot)) if reach.blind_spot else (True, None)


def policy(*arguments: Value) -> Table:
    options = need_table(arguments[0], "llm.policy", 1) if arguments else Table()
    return Table(
        kind="capability_policy",
        version=VERSION,
        default="deny_high_risk",
        deny=deep_copy(options["deny"]) or list_of(HIGH_RISK),
        allow=deep_copy(options["allow"]),
    )


def _is_in_class(label: str, name: str) -> bool:
    label, name = label.strip().lower(), name.strip().lower()
    if not name or label in _NO_CAPABILITY:
        return False
    prefixes = (*(name + mark for mark in ".:-_"), *_OTHER_PREFIXES.get(name, ()))
    return (
        label == name or label.startswith(prefixes) or (name == "generated-code" and name in label)
    )


def check_policy(
    tools: Value = None, rules: Value = None, *_: Value
) -> tuple[bool | None, Table | None]:
    reach = Reach(tools_in(tools, "llm.check_policy"))
    rules = Table() if rules is None else need_table(rules, "llm.check_policy", 2)
    return check_reach(reach, rules)


def check_reach(reach: Reach, rules: Table) -> tuple[bool | None, Table | None]:
    allowed = set(labels_of(rules["allow"]))
    denied = labels_of(rules["deny"]) if rules["deny"] else HIGH_RISK
    version = text_of(rules["version"]) or VERSION
    for label, _name in reach.labels:
        for name in () if label in allowed else denied:
            if _is_in_class(label, name):
                details = {"capability": label, "class": name, "policy": version}
                return None, failure("policy", f"capability denied by policy: {label}", **details)
    if reach.blind_spot:
        return None, failure("policy", reach.blind_spot, policy=version)
    return True, None
