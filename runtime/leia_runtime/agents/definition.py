"""The fields that an agent understands, what one is made of, and its fields for one call."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ..host.addresses import refusing_addresses
from ..host.trace import as_agent
from ..program.program import Program, current_program
from ..report.stack import Origin
from ..shapes.keywords import Schema
from ..values.kinds import type_name
from ..values.names import parameter_names
from ..values.results import Results, Value, take
from ..values.table import Table, fields_of
from .values import (
    Options,
    Returned,
    data_of,
    failure,
    invalid,
    merged,
    text_of,
    texts_of,
    with_integers,
)

BUDGET_FIELDS = frozenset(["turns", "calls", "tokens", "time", "money"])
BUDGET_OPTIONS = frozenset(["budget", *(f"budget_{name}" for name in BUDGET_FIELDS)])

# What a turn and the agent loop have in common.
REQUEST_FIELDS = BUDGET_OPTIONS | {
    *("model", "messages", "system", "user", "context", "evidence", "tools", "force_tool"),
    *("max_tokens", "temperature", "top_p", "stop", "metadata", "response_format", "output"),
    *("stream", "reasoning", "cache"),
}
LOOP_FIELDS = REQUEST_FIELDS | {
    *("max_steps", "max_tool_retries", "max_history_tokens", "output_retries", "output_repair"),
    *("validate", "approve_when", "store", "pause_data", "pause_ttl"),
    *("ctx", "cancel", "parallel_tools"),
}
# The fields of an `agent` block that are not part of its requests.
AGENT_OWN_FIELDS = frozenset(["name", "config", "fn", "flow", "params", "description"])
# The compiler's field for a function that gives the block's other fields from typed parameters.
EACH_CALL = "each_call"

T = TypeVar("T")
# The functions of extern tools, by name. Never changed in place.
Bindings: TypeAlias = Mapping[str, Callable[..., Any]]
# Those of the agents that are running, the inner over the outer.
active_bindings: ContextVar[Bindings] = ContextVar("bindings", default=MappingProxyType({}))
# The names of the extern tools that have been declared so far, in any program.
extern_names: set[str] = set()


class Defaults:
    """The fields that `llm.agent_defaults` gave all the agents of one program."""

    def __init__(self) -> None:
        self.options: Options = {}


class Definition(NamedTuple):
    name: str
    # A function that gives the request fields, or those fields as a dict. A workflow has None.
    config: Value
    flow: Value
    params: list[str]
    # For the agent's use as a tool.
    description: str
    output: Value
    program: Program
    origin: Origin
    # The JSON Schema of the arguments by name, if `params` gives their types.
    schema: Schema | None = None
    # From Python: fields that replace the agent's own, and a conversation to continue.
    overrides: Options = {}
    earlier: Sequence[Table] = ()
    bindings: Bindings = {}
    # The Hosts that each of its calls enters, the outermost first.
    hosts: tuple[Any, ...] = ()

    def __str__(self) -> str:
        return f"<agent {self.name}({', '.join(self.params)})>"

    def enter(self, function: Callable[[], Results]) -> Results:
        """Call a function as this agent: in its program, under its name and with its bindings."""
        if self.hosts:
            within = self._replace(hosts=self.hosts[1:])
            return self.hosts[0].__leia_carry__(lambda: within.enter(function))
        if self.schema is not None:
            function = partial(refusing_addresses, self.name, function)
        return self.bound(self.program.call, as_agent, self.name, function)

    def bound(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a function with this agent's bindings over those in force."""
        if not self.bindings:
            return function(*arguments)
        outer = active_bindings.set({**active_bindings.get(), **self.bindings})
        try:
            return function(*arguments)
        finally:
            active_bindings.reset(outer)

    def known_tools(self) -> Value:
        """Its `tools`, unless only a call can tell what they are."""
        return self.overrides.get("tools", type(self.config) is dict and self.config.get("tools"))

    def checked(self, arguments: Sequence[Value]) -> Sequence[Value]:
        """The arguments as typed parameters take them. Raises ModelError if they do not fit."""
        if self.schema is None:
            return arguments
        from ..shapes.checking import Checker

        given, types = dict(zip(self.params, arguments, strict=False)), self.schema["properties"]
        typed = [name for name in given if given[name] is not None and types[name]]
        data = {name: data_of(given[name], files=[]) for name in typed}
        faults = [
            *(
                f'missing field "{name}"'
                for name in self.schema.get("required", ())
                if given.get(name) is None
            ),
            *(
                f'field "{name}" is a {kind}'
                for name in typed
                if (kind := type_name(given[name])) in ("function", "channel", "coroutine")
            ),
        ] or Checker(self.schema, from_script=True).faults(data)
        if faults:
            raise invalid(f"bad arguments for {self.name}: {'; '.join(faults)}")
        return [with_integers(given[name], data.get(name)) for name in given]

    def options_for(self, arguments: Sequence[Value]) -> Options:
        """A new dict of all the fields for one call. Raises Returned if the config fails."""
        if type(self.config) is dict:
            options = self.config.copy()
            if each_call := options.pop(EACH_CALL, None):
                options |= request_fields(fields_of(each_call(*arguments)))
            if arguments and arguments[0] is not None and "messages" not in options:
                options.setdefault("user", arguments[0])
        else:
            config, error = take(2, self.config(*arguments))
            if error is not None:
                raise Returned(error)
            if not isinstance(config, Table):
                raise Returned(failure("validation", "agent config function must return a table"))
            options = fields_of(config)
        if defaults := self.program.state(Defaults).options:
            options = merged(defaults, options)
        if self.overrides:
            options = merged(options, self.overrides)
            options = {name: value for name, value in options.items() if value is not None}
        return options


def define(name: str, config: Value, flow: Value, about: Options) -> Definition:
    """An agent of the current program. `about` may have `params`, `description` and `output`."""
    params, schema = parameters_in(about.get("params"), files=True)
    params = params if "params" in about else parameter_names(config)
    description, output = text_of(about.get("description")), about.get("output")
    program = current_program()
    return Definition(name, config, flow, params, description, output, program, Origin(), schema)


def parameters_in(params: Value, files: bool = False) -> tuple[list[str], Schema | None]:
    """The names in `params`, and their schema if it has types. Raises SpecError."""
    if type_name(params) == "shape":
        schema = data_of(params)
    elif isinstance(params, Table) and not len(params) and fields_of(params):
        from ..shapes.parameters import parameters_schema

        schema = parameters_schema(data_of(params), files)
    else:
        return texts_of(params), None
    return [*schema["properties"]], schema


def request_fields(fields: Options) -> Options:
    """Those of an `agent` block that are part of its requests."""
    request = {name: value for name, value in fields.items() if name not in AGENT_OWN_FIELDS}
    if "instructions" in request:
        request.setdefault("system", request.pop("instructions"))
    return request


class AgentValue:
    """An agent as a Leia value. It hides its definition, so that no script reads it as a field."""

    __slots__ = ("__weakref__", "_definition")
    _definition: Definition


def definition_of(value: Value) -> Definition | None:
    return value._definition if isinstance(value, AgentValue) else None
