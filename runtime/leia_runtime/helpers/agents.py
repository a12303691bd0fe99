"""The functions of `llm` that make tools and agents."""

from typing import Any

from ..agents.definition import Defaults, define
from ..agents.tools import agent_tool, make_tool
from ..agents.values import options_of
from ..program.program import current_program
from ..python.agent import Agent
from ..values.arguments import bad_argument, need_table
from ..values.kinds import is_function, truthy
from ..values.results import Value
from ..values.table import Table, fields_of


def tool(name: Value = None, function: Value = None, options: Value = None, *_: Value) -> Table:
    if type(name) is str and truthy(options_of(options).get("extern")):
        from ..python.extern import extern_tool

        return extern_tool(name, options_of(options) | {"fn": function})
    if type(name) is not str or not is_function(function):
        raise bad_argument("llm.tool", None, "name, function expected")
    return make_tool(name, function, options_of(options))


def toolof(agent: Value = None, options: Value = None, *_: Value) -> Table:
    if not is_function(agent):
        raise bad_argument("llm.toolof", 1, "agent function expected")
    if options is not None and not isinstance(options, Table):
        raise bad_argument("llm.toolof", 2, "options table expected")
    return agent_tool(agent, options_of(options))


def agent(
    name: Value = None, config: Value = None, flow: Value = None, options: Value = None, *_: Value
) -> Agent[..., Any]:
    if type(name) is not str or not is_function(config):
        raise bad_argument("llm.agent", None, "name, config function expected")
    if flow is not None and not is_function(flow):
        raise bad_argument("llm.agent", 3, "flow function expected")
    return Agent(define(name, config, flow, options_of(options)))


def agent_defaults(defaults: Value = None, *_: Value) -> tuple[bool, None]:
    table = need_table(defaults, "llm.agent_defaults", 1)
    current_program().state(Defaults).options = fields_of(table)
    return True, None
