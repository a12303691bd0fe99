"""Calling an agent for a tool, and the trace nodes that tell a script what that call did."""

from collections.abc import Sequence

from ..values.results import Results, Value, take
from ..values.table import Table, copy_of, list_of
from .definition import definition_of
from .values import failure, first_given, kind_of, options_of, text_of, updated

_TOOL_NODE = "agent_tool"


def trace_node(
    type: str, name: str, status: str, children: Sequence[Value] = (), error: Value = None
) -> Table:
    node = Table(type=type, name=name, status=status, children=list_of(children))
    # A copy, since the error will hold the node. A trace has none of a model's text.
    node["error"] = updated(error, reply=None) if isinstance(error, Table) else error
    if field := {"budget": "budget", "cancelled": "cancel"}.get(kind_of(error)):
        node[field] = copy_of(error)
    node["metadata"] = Table()
    return node


class Delegation:
    """The tool `name`, which calls an agent, or any function that returns as one does."""

    def __init__(self, name: str, function: Value) -> None:
        self.name, self.function, self.agent = name, function, definition_of(function)

    def spread_and_call(self, *arguments: Value) -> tuple[Value, Value]:
        """The tool's `fn`. A lone table holds the agent's arguments by name."""
        names = self.agent.params if self.agent else ()
        if names and len(arguments) == 1 and isinstance(arguments[0], Table):
            return self.call(*[arguments[0][name] for name in names])
        return self.call(*arguments)

    def call(self, *arguments: Value) -> tuple[Value, Value]:
        return self.outcome(self.function(*arguments))

    def outcome(self, results: Results) -> tuple[Value, Value]:
        """The tool's value and error, from what the agent returned."""
        result, error = take(2, results)
        if error is not None:
            if isinstance(error, Table):
                error["trace"] = trace_node(_TOOL_NODE, self.name, "error", (), error)
            return None, error
        if not isinstance(result, Table):
            return result, None
        status, child = text_of(result["status"]) or "ok", result["trace"]
        if child is None:
            name = self.agent.name if self.agent else "agent"
            child = result["trace"] = trace_node("agent", name, status)
        if isinstance(child, Table) and child["parent"] is None:
            child["parent"] = Table(type=_TOOL_NODE, name=self.name, status=status)
        if status == "pending":
            error = failure("pending", "delegated agent paused for approval", pending=result)
        elif status == "stopped":
            error = failure("tool", text_of(result["reason"]) or "delegated agent stopped")
        node = result["tool_trace"] = trace_node(_TOOL_NODE, self.name, status, [child], error)
        if error is not None:
            error["trace"] = node
            return None, error
        turn = options_of(result["result"])
        value = first_given(
            result["value"], result["text"], turn.get("value"), turn.get("text"), result
        )
        if isinstance(value, Table) and value["trace"] is None:
            value["trace"] = node
        return value, None
