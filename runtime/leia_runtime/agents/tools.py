"""Tools, and the one function through which every tool call goes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..host import deadline
from ..host.budgets import spend_call
from ..host.journaling import journaling
from ..host.protocol import Tool
from ..shapes.keywords import classes_in, takes_files
from ..values.convert import from_python
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_value
from ..values.kinds import is_function, truthy
from ..values.results import Value, first, take
from ..values.table import Table, items_of, list_of
from .definition import definition_of, parameters_in
from .tool_faults import raised_error, returned_error
from .values import (
    Options,
    data_of,
    failure,
    first_given,
    invalid,
    kind_of,
    text_of,
    texts_of,
    with_integers,
)

if TYPE_CHECKING:
    from .delegation import Delegation

# The fields of a tool that describe it for a reviewer, and are never sent.
CONTRACT_FIELDS = (
    *("result", "error", "replay_key", "caller_role", "executor_role", "effect"),
    *("approval_policy", "provider_wire_format", "live_network", "secret_parameters_allowed"),
)
# The kinds of tool error that are worth another try.
TRANSIENT_KINDS = ("network", "provider", "internal")
# The field that marks an MCP server. Its function replaces the servers of a list by their tools.
SERVER = "__llm_mcp"


def make_tool(name: str, function: Value, options: Options) -> Table:
    options = options | {
        field: _as_table(options.get(field)) for field in ("schema", "output", "result")
    }
    approve = options.get("approve")
    if type(approve) not in (bool, type(None)) and not is_function(approve):
        raise LeiaError(f"approve of the tool {name} must be true, false or a function of the call")
    labels = first_given(options.get("requires"), options.get("capabilities"))
    names, schema = parameters_in(options.get("params"))
    if schema is not None:
        options |= {"params": list_of(names), "schema": options["schema"] or from_python(schema)}
    return Table(
        **{"__llm_tool": True},
        name=name,
        fn=function,
        description=text_of(options.get("description")),
        requires=labels,
        capabilities=labels,
        approve=approve,
        output=first_given(options.get("output"), options.get("result")),
        **{field: options.get(field) for field in ("params", "schema", *CONTRACT_FIELDS)},
    )


def _as_table(described: Value) -> Value:
    """A shape as its schema, which a script can read and a request can hold."""
    if not classes_in(described):
        return described
    from .output import output_of

    return from_python(output_of(described).shape)


def agent_tool(function: Value, options: Options) -> Table:
    """A tool that delegates to an agent. The options go over what the agent says of itself."""
    from .delegation import Delegation

    if agent := definition_of(function):
        params = list_of(agent.params) if agent.params else None
        own = {"params": params, "output": agent.output, "description": agent.description}
        if "params" not in options:
            if agent.schema and any(map(takes_files, agent.schema["properties"].values())):
                raise invalid(
                    f"{agent.name} cannot be a tool: it takes a file, and a model has none"
                )
            own["schema"] = from_python(agent.schema)
        options = own | options
    name = text_of(options.get("name")) or (agent.name if agent else "agent")
    tool = make_tool(name, Delegation(name, function).spread_and_call, options)
    tool["__llm_agent_tool"], tool["trace_contract"] = True, "agent_tool.v1"
    return tool


def delegation_of(function: Value) -> Delegation | None:
    """What is behind a tool's `fn`, if `agent_tool` made that."""
    if (owner := getattr(function, "__self__", None)) is None:
        return None
    from .delegation import Delegation

    return owner if isinstance(owner, Delegation) else None


def tools_of(listed: Value, strict: bool = False) -> list[Table]:
    """The tools that a list offers. Raises ModelError if one of its servers cannot be asked."""
    tools = declared_tools(listed, strict)
    for tool in tools:
        if expand := tool[SERVER]:
            return [*expand(tools)]
    return tools


def declared_tools(listed: Value, strict: bool = False) -> list[Table]:
    """The tools and servers of a list, in which an agent stands for its tool.

    A request is `strict`: it refuses a plain function, which would otherwise go unoffered.
    """
    if isinstance(listed, Table) and listed[SERVER]:
        return [listed]
    tools = []
    for item in listed if isinstance(listed, Table) else ():
        if isinstance(item, Table):
            tools.append(item)
        elif definition_of(item):
            tools.append(agent_tool(item, {}))
        elif strict and is_function(item):
            raise invalid("a plain function is not a tool: use a `tool` block or llm.tool")
    return tools


def require_bound(tools: Value, seen: set[int] | None = None) -> None:
    """Raise ModelError for an extern tool that has no function, here or in a delegated agent."""
    for tool in tools if isinstance(tools, (list, Table)) else ():
        if isinstance(tool, Table):
            if is_function(check := tool["__llm_check_bound"]):
                check()
            delegation = delegation_of(tool["fn"])
            agent = delegation and delegation.agent
        else:
            agent = definition_of(tool)
        if agent and id(agent) not in (seen := seen or set()):
            seen.add(id(agent))
            agent.bound(require_bound, agent.known_tools(), seen)


def labels_of(value: Value) -> list[str]:
    """Capability labels. A lone string counts, so that missing brackets pass no check."""
    return [value] if type(value) is str else texts_of(value)


def required_by(tool: Table) -> list[str]:
    return labels_of(tool["requires"] or tool["capabilities"])


def tool_to_send(tool: Table) -> Tool:
    name, description = text_of(tool["name"]), text_of(tool["description"])
    params, schema = texts_of(tool["params"]), data_of(tool["schema"])
    return Tool(name, description, params, required_by(tool), schema)


def find_tool(name: str, tools: list[Table]) -> Table | None:
    for tool in tools:
        if tool["name"] == name:
            return tool
    return None


def refusal_of(call: Table, tools: list[Table]) -> Table | None:
    """The error for a call whose arguments cannot be read, or break its tool's schema."""
    if fault := call["fault"]:
        return failure("validation", text_of(fault))
    tool = find_tool(text_of(call["tool"]), tools)
    if tool is None or tool["schema"] is None:
        return None
    from ..shapes.arguments import argument_faults

    faults = "; ".join(argument_faults(data_of(call["args"]), data_of(tool["schema"])))
    return failure("validation", f"bad arguments for {tool['name']}: {faults}") if faults else None


def approval_rule(call: Table, tools: list[Table]) -> Value:
    """The `approve` of the call's tool: nil, a boolean, or a function of the call."""
    tool = find_tool(text_of(call["tool"]), tools)
    return tool and tool["approve"]


def needs_approval(call: Table, tools: list[Table], approve_when: Value = None) -> bool:
    """Whether the tool's own rule or the agent's holds the call. Raises what a rule raises."""
    for rule in approval_rule(call, tools), approve_when:
        if rule is not None and truthy(first(rule(call)) if is_function(rule) else rule):
            return True
    return False


def decision_on(call: Table, tools: list[Table]) -> tuple[bool, Value]:
    """Whether a resumed flow has a decision on a held call, and the error if it is not to run."""
    try:
        return steps.decision(call, tools) if (steps := journaling.get()) else (False, None)
    except ModelError as fault:
        return True, error_value(fault)


def run_call(call: Table, tools: list[Table]) -> tuple[Value, Value]:
    refusal = refusal_of(call, tools)
    return (None, refusal) if refusal else run_cleared(call, tools)


def pay_for(call: Table) -> None:
    """Count a call against the budgets. Raises ModelError if one refuses it."""
    if steps := journaling.get():
        steps.pay(call)
    else:
        spend_call()


def run_cleared(
    call: Table,
    tools: list[Table],
    retries: int = 0,
    on_retry: Callable[[int, Table], object] = lambda attempt, error: None,
    is_paid: bool = False,
) -> tuple[Value, Value]:
    """Run a call that has no refusal, under the active budgets. Gives its value and its error."""
    try:
        if not is_paid:
            pay_for(call)
        if steps := journaling.get():
            is_agent = bool(delegation_of((find_tool(call["tool"], tools) or Table())["fn"]))
            return steps.tool(call, lambda: _run(call, tools, retries, on_retry), is_agent)
        return _run(call, tools, retries, on_retry)
    except ModelError as refusal:
        return None, error_value(refusal)


def _run(
    call: Table, tools: list[Table], retries: int, on_retry: Callable[[int, Table], object]
) -> tuple[Value, Value]:
    if not (name := text_of(call["tool"])):
        return None, failure("validation", "tool call missing tool name")
    if (tool := find_tool(name, tools)) is None:
        return None, failure("capability", f"tool not in scope: {name}")
    if not is_function(tool["fn"]):
        return None, failure("internal", f"tool has no function: {name}")
    value, error = _invoke(tool, call["args"])
    for attempt in range(1, retries + 1):
        if kind_of(error) not in TRANSIENT_KINDS or error["may_have_run"]:
            break
        deadline.check()
        on_retry(attempt, error)
        value, error = _invoke(tool, call["args"])
    return value, error


def _invoke(tool: Table, given: Value) -> tuple[Value, Value]:
    function, names = tool["fn"], texts_of(tool["params"])
    if tool["schema"] is not None and _holds_whole_float(data := data_of(given)):
        from ..shapes.arguments import argument_faults

        argument_faults(data, data_of(tool["schema"]))
        given = with_integers(given, data)
    if not isinstance(given, Table):
        arguments = [] if given is None else [given]
    else:
        arguments = [given[name] for name in names] or items_of(given) or [given]
    if names and (delegation := delegation_of(function)):
        function = delegation.call  # The arguments have been spread already.
    return guarded(function, *arguments, name=tool["name"])


def _holds_whole_float(data: object) -> bool:
    members = data.values() if type(data) is dict else data if type(data) is list else ()
    return data.is_integer() if type(data) is float else any(map(_holds_whole_float, members))


def guarded(function: Value, *arguments: Value, name: str) -> tuple[Value, Value]:
    """A tool's value and error. What it raises is logged, and is an `internal` error."""
    try:
        value, error = take(2, function(*arguments))
    except Exception as raised:
        return None, raised_error(name, raised)
    return value, error and returned_error(name, error)
