"""The `tool` and `agent` blocks."""

from collections.abc import Callable
from typing import Any

from ..agents.definition import EACH_CALL, define, request_fields
from ..agents.tools import make_tool
from ..agents.values import Options, read_fields
from ..python.agent import Agent
from ..values.errors import LeiaError
from ..values.kinds import is_function, truthy
from ..values.names import leia_name
from ..values.results import Results
from ..values.table import Table


def _name(options: Options, tag: str) -> str:
    name = options.get("name")
    if type(name) is not str or not name:
        raise LeiaError(f"{tag} dialect requires string field name")
    return name


def define_tool(**fields: Any) -> Table:
    options = read_fields(fields)
    name = _name(options, "tool")
    if truthy(options.get("extern")):
        from ..python.extern import extern_tool

        return extern_tool(name, options)
    if not is_function(options.get("fn")):
        raise LeiaError("tool dialect requires function field fn")
    return make_tool(name, options["fn"], options)


def as_tool(**fields: Any) -> Callable[[Callable[..., Results]], Table]:
    """A `tool` block as a decorator on its `fn`, whose name is the tool's unless one is given."""

    def define(function: Callable[..., Results]) -> Table:
        return define_tool(**{"name": leia_name(function.__name__), **fields, "fn": function})

    return define


def define_agent(**fields: Any) -> Agent[..., Any]:
    options = read_fields(fields)
    name, flow = _name(options, "agent"), options.get("flow")
    config = options.get("config", options.get("fn"))
    for field, function in (("config", config), ("flow", flow)):
        if function is not None and not is_function(function):
            raise LeiaError(f"agent dialect field {field} must be a function when provided")
    return Agent(define(name, config or request_fields(options), flow, options))


def as_agent(**fields: Any) -> Callable[[Callable[..., Table]], Agent[..., Any]]:
    """An `agent` block with typed parameters, as a decorator on what gives its other fields."""

    def define(function: Callable[..., Table]) -> Agent[..., Any]:
        return define_agent(**{"name": leia_name(function.__name__), **fields, EACH_CALL: function})

    return define
