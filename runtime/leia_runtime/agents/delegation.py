"""Agents as tools, and the trace nodes that tell a script what a delegation did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..values.arguments import bad_argument
from ..values.kinds import is_function
from ..values.results import Value, take
from ..values.table import List, Table, copy_of, list_of
from .agent import Agent
from .tools import make_tool
from .values import failure, first_given, kind_of, options_of, text_of

if TYPE_CHECKING:
    from ..approval.resuming import Resumption

_TOOL_NODE = "agent_tool"


def trace_node(
    type: str,
    name: str,
    status: str,
    children: Sequence[Value] = (),
    error: Value = None,
    **metadata: Value,
) -> Table:
    kind = kind_of(error)
    copied = copy_of(error) if isinstance(error, Table) else error  # The error will hold the node.
    return Table(
        type=type,
        name=name,
        status=status,
        children=list_of(children) if children else List(),
        error=copied,
        budget=copy_of(error) if kind == "budget" else None,
        cancel=copy_of(error) if kind == "cancelled" else None,
        metadata=Table(**metadata),
    )


class Delegation:
    """Calls an agent for a tool, and turns its result into the tool's."""

    def __init__(self, agent: Value, name: str) -> None:
        self.agent, self.name = agent, name

    def __call__(
        self, arguments: Sequence[Value], resumption: Resumption | None = None
    ) -> tuple[Value, Value]:
        result, error = take(
            2, resumption.start(self.agent) if resumption else self.agent(*arguments)
        )
        if error is not None:
            return None, self._failed(error, "error", [])
        if not isinstance(result, Table):
            return result, None
        status = text_of(result["status"]) or "ok"
        child = result["trace"]
        if child is None:
            name = self.agent._name if isinstance(self.agent, Agent) else "agent"
            child = result["trace"] = trace_node("agent", name, status)
        if isinstance(child, Table) and child["parent"] is None:
            child["parent"] = Table(type=_TOOL_NODE, name=self.name, status=status)
        if status == "pending":
            error = failure("pending", "delegated agent paused for approval", pending=result)
        elif status == "stopped":
            error = failure("tool", text_of(result["reason"]) or "delegated agent stopped")
        if error is not None:
            result["tool_trace"] = self._failed(error, status, [child])["trace"]
            return None, error
        node = result["tool_trace"] = trace_node(_TOOL_NODE, self.name, status, [child])
        turn = options_of(result["result"])
        value = first_given(
            result["value"], result["text"], turn.get("value"), turn.get("text"), result
        )
        if isinstance(value, Table) and value["trace"] is None:
            value["trace"] = node
        return value, None

    def _failed(self, error: Value, status: str, children: list[Value]) -> Value:
        if isinstance(error, Table):
            error["trace"] = trace_node(_TOOL_NODE, self.name, status, children, error)
        return error


def agent_behind(tool: Table) -> Agent[..., Value] | None:
    """The agent that a tool calls, if it is known to call one."""
    function = tool["fn"]
    target = function._delegation.agent if hasattr(function, "_delegation") else function
    return target if isinstance(target, Agent) else None


def toolof(agent: Value = None, given: Value = None, *_: Value) -> Table:
    if not is_function(agent):
        raise bad_argument("llm.toolof", 1, "agent function expected")
    if given is not None and not isinstance(given, Table):
        raise bad_argument("llm.toolof", 2, "options table expected")
    options, names, name = options_of(given), [], "agent"
    if isinstance(agent, Agent):
        names, name = agent._parameter_names, agent._name
        params = list_of(names) if names else None
        own = {"params": params, "output": agent._output, "description": agent._description}
        options = own | options
    delegation = Delegation(agent, text_of(options.get("name")) or name)

    def call_agent(*arguments: Value) -> tuple[Value, Value]:
        if names and len(arguments) == 1 and isinstance(arguments[0], Table):
            return delegation([arguments[0][name] for name in names])
        return delegation(arguments)

    vars(call_agent)["_delegation"] = delegation
    tool = make_tool(delegation.name, call_agent, options)
    tool["__llm_agent_tool"] = True
    tool["trace_contract"] = "agent_tool.v1"
    return tool
