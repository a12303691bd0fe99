"""The options of `Agent.with_options` in Leia's terms, and pickling an agent by its name."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..agents.definition import BUDGET_FIELDS, LOOP_FIELDS, AgentValue, Definition
from ..agents.values import data_of
from ..values.names import python_name
from ..values.results import Value
from ..values.table import List, Table, list_of
from .runs import leia_value

_OPTIONS = LOOP_FIELDS | {"instructions", "history"}


def overridden(agent: Definition, options: dict[str, Any]) -> Definition:
    if unknown := options.keys() - _OPTIONS:
        choices = ", ".join(sorted(_OPTIONS))
        raise TypeError(f"there is no option {min(unknown)!r}: choose from {choices}")
    fields = {}
    for name, value in options.items():
        converted = None if value is None else _READERS.get(name, leia_value)(value)
        fields["system" if name == "instructions" else name] = converted
    earlier = fields.pop("history", agent.earlier) or ()
    return agent._replace(overrides=agent.overrides | fields, earlier=earlier)


def _tools(tools: Any) -> Table:
    if not isinstance(tools, (list, tuple, Table)):
        raise TypeError("tools is a list of functions, tools and agents")
    return list_of(map(_tool, tools))


def _tool(tool: Any) -> Value:
    if isinstance(tool, (Table, AgentValue)):
        return tool
    from .tools import python_tool

    if definition := getattr(getattr(tool, "fn", None), "_definition", None):
        function, name, description, requires = definition
        return python_tool(function, name=name, description=description, requires=requires)
    if hasattr(tool, "__leia_resume__") or hasattr(tool, "_others"):
        raise TypeError("this tool is from another copy of the runtime: call it from a function")
    return python_tool(tool)


def _history(messages: Any) -> list[Table]:
    listed = leia_value(messages)
    if not (isinstance(listed, Table) and all(isinstance(item, Table) for item in listed)):
        raise TypeError("history is a list of messages, such as the history of a Run")
    return list(listed)


def _budget(limits: Any) -> Value:
    if not (isinstance(limits, dict) and limits.keys() <= BUDGET_FIELDS):
        raise TypeError(f"budget is a dict with any of {', '.join(sorted(BUDGET_FIELDS))}")
    return leia_value(limits)


def _approval_hook(function: Any) -> Callable[..., bool]:
    from .tools import completed

    if not callable(function):
        raise TypeError("approve_when is a function that takes the call as a dict")

    def approve_when(call: Value = None, *_: Value) -> bool:
        return bool(completed(function(data_of(call))))

    return approve_when


def _store(store: Any) -> Any:
    from ..approval.stores import store_in

    if store_in(store) is None:
        raise TypeError("a store has the methods save, load and delete, as FileStore does")
    return store


_READERS: dict[str, Callable[[Any], Value]] = {
    "tools": _tools,
    "history": _history,
    "budget": _budget,
    "approve_when": _approval_hook,
    "store": _store,
    "stop": lambda stop: List(stop) if isinstance(stop, str) else leia_value(stop),
    "force_tool": lambda tool: getattr(tool, "__name__", tool),
}


def pickled(source: AgentValue, agent: Definition, options: dict[str, Any]) -> tuple[Any, ...]:
    """An agent is pickled as a function is: by its module and name, with any options added."""
    namespace = agent.program.entry or {}
    module = sys.modules.get(namespace.get("__name__", ""))
    names = [name for name, value in namespace.items() if value is source]
    for name in sorted(names, key=lambda name: name[0] == "_") or [python_name(agent.name)]:
        if module is not None and getattr(module, name, None) is source:
            return _unpickled, (module.__name__, name, options)
    raise TypeError(f"cannot pickle {agent}: no generated module exports it")


def _unpickled(module: str, name: str, options: dict[str, Any]) -> object:
    agent = getattr(import_module(module), name)
    return agent.with_options(**options) if options else agent
