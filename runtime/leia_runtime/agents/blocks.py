"""The dialect's blocks. Generated code passes their fields by keyword, the interpreter a table."""

from collections.abc import Callable
from typing import Any

from ..values.convert import from_python
from ..values.errors import LeiaError
from ..values.kinds import is_function
from ..values.names import leia_name
from ..values.results import Results, Value
from ..values.table import Table, fields_of
from .agent import Agent
from .fields import AGENT_OWN_FIELDS
from .models import register_models
from .tools import make_tool
from .values import Options


def _read(fields: dict[str, Any]) -> Options:
    """None means that a field is absent, and a Python list stands for a Leia one."""
    return {
        name: from_python(value) if type(value) is list else value
        for name, value in fields.items()
        if value is not None
    }


def _name(options: Options, tag: str) -> str:
    name = options.get("name")
    if type(name) is not str or not name:
        raise LeiaError(f"{tag} dialect requires string field name")
    return name


def define_models(**fields: Any) -> tuple[bool, None]:
    return register_models(Table(**_read(fields)))


def define_tool(**fields: Any) -> Table:
    options = _read(fields)
    name = _name(options, "tool")
    if not is_function(options.get("fn")):
        raise LeiaError("tool dialect requires function field fn")
    return make_tool(name, options["fn"], options)


def as_tool(**fields: Any) -> Callable[[Callable[..., Results]], Table]:
    """A `tool` block as a decorator on its `fn`, whose name is the tool's unless one is given."""

    def define(function: Callable[..., Results]) -> Table:
        return define_tool(**{"name": leia_name(function.__name__), **fields, "fn": function})

    return define


def define_agent(**fields: Any) -> Agent[..., Any]:
    options = _read(fields)
    name, flow = _name(options, "agent"), options.get("flow")
    config = options.get("config", options.get("fn"))
    for field, function in (("config", config), ("flow", flow)):
        if function is not None and not is_function(function):
            raise LeiaError(f"agent dialect field {field} must be a function when provided")
    if config is None:
        config = {field: value for field, value in options.items() if field not in AGENT_OWN_FIELDS}
        if "instructions" in config:
            config.setdefault("system", config.pop("instructions"))
    return Agent(name, config, flow, options)


def turn(**fields: Any) -> tuple[Table | None, Table | None]:
    from .turns import take_turn

    return take_turn(_read(fields))


def prompt(**fields: Any) -> Table:
    return _prompt_of(Table(**_read(fields)))


def _prompt_of(body: Table) -> Table:
    role = body["role"] if type(body["role"]) is str else None
    return Table(text=body["text"], body=body, options=Table(fail_fast=False), role=role or None)


def _given_a_table(block: Callable[..., Value]) -> Callable[[Table], Results]:
    return lambda body: block(**fields_of(body))


BLOCKS: dict[str, Callable[[Table], Results]] = {
    "model": register_models,
    "tool": _given_a_table(define_tool),
    "agent": _given_a_table(define_agent),
    "turn": _given_a_table(turn),
    "prompt": _prompt_of,
}
