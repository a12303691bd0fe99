"""The options of `Agent.with_options` in Leia's terms, and pickling an agent by its name."""

import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any, TypeAlias, TypedDict, get_args, get_origin

from ..agents.attachments import attached
from ..agents.definition import BUDGET_FIELDS, AgentValue, Bindings, Definition
from ..host.active import current_host
from ..tasks.awaiting import completed
from ..values.errors import ModelError
from ..values.names import python_name
from ..values.results import Value
from ..values.table import Table, list_of
from .runs import leia_value, python_value

_Record: TypeAlias = Mapping[str, Any] | Table
# What `validate` returns: whether the answer passes, perhaps with a message for the model.
Verdict: TypeAlias = bool | tuple[bool, str | None] | Awaitable[bool | tuple[bool, str | None]]


class Options(TypedDict, total=False):
    """The keywords of `with_options`, but for `output` and `validate`, which its overloads type.

    The outermost types here are checked at run time too.
    """

    model: str | Sequence[str] | Table | None
    reasoning: str | None
    cache: bool | None
    instructions: str | _Record | None
    system: str | _Record | None
    user: object
    context: object
    evidence: object
    messages: Sequence[_Record] | Table | None
    history: Sequence[_Record] | Table | None
    tools: Sequence[Callable[..., Any] | Table] | Table | None
    force_tool: str | Callable[..., Any] | Table | None
    approve_when: Callable[[dict[str, Any]], object] | None
    store: object
    host: AbstractContextManager[Any] | None
    pause_data: object
    pause_ttl: float | int | None
    on_history: Callable[[list[dict[str, Any]]], object] | None
    temperature: float | int | None
    top_p: float | int | None
    stop: str | Sequence[str] | Table | None
    stream: bool | None
    metadata: _Record | None
    response_format: _Record | bool | None
    max_tokens: int | None
    max_steps: int | None
    max_tool_retries: int | None
    parallel_tools: bool | int | None
    max_history_tokens: int | None
    output_retries: int | None
    output_repair: bool | str | None
    budget: Mapping[str, float] | None
    budget_turns: int | None
    budget_calls: int | None
    budget_tokens: int | None
    budget_time: float | int | None
    budget_money: float | int | None
    ctx: Table | None
    cancel: Table | None


_HINTS = Options.__annotations__ | {"output": object, "validate": Callable[..., Any] | None}
_CLASSES: dict[str, tuple[Any, ...]] = {
    name: tuple(get_origin(part) or part for part in get_args(hint) or [hint])
    for name, hint in _HINTS.items()
}


def overridden(agent: Definition, options: dict[str, Any]) -> Definition:
    if agent.flow and options.get("validate"):
        raise TypeError(f"{agent.name} has a flow, and only the agent loop runs validate")
    fields = {}
    for name, value in options.items():
        _check(name, value)
        if name == "on_history":  # The Agent itself calls it.
            continue
        converted = None if value is None else _READERS.get(name, leia_value)(value)
        fields["system" if name == "instructions" else name] = converted
    earlier = fields.pop("history", agent.earlier) or ()
    hosts = fields.pop("host", agent.hosts) or ()
    return agent._replace(overrides=agent.overrides | fields, earlier=earlier, hosts=hosts)


def _check(name: str, value: Any) -> None:
    if (classes := _CLASSES.get(name)) is None:
        raise TypeError(f"there is no option {name!r}: choose from {', '.join(sorted(_CLASSES))}")
    # To Python, True is an int and text is a sequence.
    only_seems_so = type(value) in (bool, str) and {type(value), object}.isdisjoint(classes)
    if only_seems_so or not isinstance(value, classes):
        wanted = " or ".join(each.__name__ for each in classes if each not in (Table, type(None)))
        raise TypeError(f"{name} takes a {wanted or 'Table'}, not a {type(value).__name__}")


def _output(given: Any) -> Value:
    from ..agents.output import output_of

    output = leia_value(given) if isinstance(given, (Mapping, list, tuple)) else given
    try:
        output_of(output)
    except ModelError as error:
        raise TypeError(str(error)) from None
    return output


def _validator(function: Any) -> Callable[[Value], tuple[bool, Value]]:
    def validate(answer: Value) -> tuple[bool, Value]:
        verdict = completed(function(python_value(answer)))
        passes, message = verdict if isinstance(verdict, tuple) else (verdict, None)
        if isinstance(passes, str):  # A message alone would pass as true.
            raise TypeError("validate returns True, or False and a message")
        return bool(passes), message

    return validate


def _model(given: Any) -> Value:
    if isinstance(given, str):
        return given
    if not (names := [*given]) or not all(isinstance(name, str) for name in names):
        raise TypeError("model is a name, or a list of names to try in order")
    return list_of(names)


def _stop(given: Any) -> Table:
    texts = [given] if isinstance(given, str) else [*given]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("stop is a string or a list of strings")
    return list_of(texts)


def _tool(tool: Any) -> Value:
    if isinstance(tool, (Table, AgentValue)):
        return tool
    from .tools import python_tool

    if definition := getattr(getattr(tool, "fn", None), "_definition", None):
        function, given = definition
        return python_tool(function, **given)
    if hasattr(tool, "_resumption") or hasattr(tool, "_others"):
        raise TypeError("this tool is from another copy of the runtime: call it from a function")
    return python_tool(tool)


def _history(messages: Any) -> list[Table]:
    messages = messages if isinstance(messages, Table) else [*map(attached, messages)]
    listed = leia_value(messages)
    if not (isinstance(listed, Table) and all(isinstance(item, Table) for item in listed)):
        raise TypeError("history and messages are lists of messages, such as the history of a Run")
    return list(listed)


def _budget(limits: Any) -> Value:
    are_numbers = all(type(limit) in (int, float, type(None)) for limit in limits.values())
    if not (are_numbers and limits.keys() <= BUDGET_FIELDS):
        raise TypeError(f"budget has a number for any of {', '.join(sorted(BUDGET_FIELDS))}")
    return leia_value(limits)


def _approval_hook(function: Any) -> Callable[..., bool]:
    from .tools import approval_hook

    return approval_hook(function)


def _hosts(host: Any) -> tuple[Any, ...]:
    """A Host, after those around it: without them its calls could escape their replay."""
    if not hasattr(host, "__leia_carry__"):
        raise TypeError(f"host takes a Host, not a {type(host).__name__}")
    entered = current_host().hosts
    return entered[: entered.index(host) + 1] if host in entered else (host,)


def _store(store: Any) -> Any:
    from ..approval.stores import store_in

    if store_in(store) is None:
        raise TypeError("a store has the methods save, load and delete, as FileStore does")
    return store


_READERS: dict[str, Callable[[Any], Value]] = {
    "tools": lambda tools: list_of(map(_tool, tools)),
    "output": _output,
    "validate": _validator,
    "messages": lambda messages: list_of(_history(messages)),
    "history": _history,
    "budget": _budget,
    "approve_when": _approval_hook,
    "store": _store,
    "host": _hosts,
    "model": _model,
    "stop": _stop,
    "force_tool": lambda tool: leia_value(getattr(tool, "__name__", tool)),
}


def pickled(source: AgentValue, agent: Definition, options: dict[str, Any]) -> tuple[Any, ...]:
    """An agent is pickled as a function is, by module and name. Options and bindings go too."""
    namespace = agent.program.entry or {}
    module = sys.modules.get(namespace.get("__name__", ""))
    names = [name for name, value in namespace.items() if value is source]
    for name in sorted(names, key=lambda name: name[0] == "_") or [python_name(agent.name)]:
        if module is not None and getattr(module, name, None) is source:
            return _unpickled, (module.__name__, name, options, agent.bindings)
    raise TypeError(f"cannot pickle {agent}: no generated module exports it")


def _unpickled(
    module: str, name: str, options: dict[str, Any], bindings: Bindings | None = None
) -> object:
    agent = getattr(import_module(module), name)
    agent = agent.bind(**bindings) if bindings else agent
    return agent.with_options(**options) if options else agent
