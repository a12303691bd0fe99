"""Calling an agent from Python: plain data goes in, and plain data or an exception comes out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..agents.outcomes import stopped, unfinished
from ..agents.values import data_of, first_given, is_result, kind_of, text_of
from ..host.protocol import OnText
from ..report.stack import note_source
from ..values.convert import from_python, to_python
from ..values.errors import LeiaError, ModelError, ProviderError
from ..values.faults import error_value
from ..values.jsontext import loads
from ..values.names import leia_name
from ..values.results import Results, Value, take
from ..values.table import Table

if TYPE_CHECKING:
    from ..agents.agent import Agent
    from ..application.host import Totals

R = TypeVar("R")

_PROVIDER_KINDS = ("auth", "rate_limit", "network", "request", "provider")


class Run(Generic[R]):
    """A finished call of an agent.

    `usage` covers every request made for it. `history` is the conversation with its answer, as
    dicts, which `with_options(history=...)` continues.
    """

    __slots__ = ("history", "text", "usage", "value")

    def __init__(self, value: R, text: str, usage: Totals, history: list[dict[str, Any]]) -> None:
        self.value, self.text, self.usage, self.history = value, text, usage, history

    def __repr__(self) -> str:
        return f"Run(value={self.value!r}, usage={self.usage!r})"


def invoke(agent: Agent[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    arguments = _bound(agent, args, kwargs)
    return _value(agent, _finished(agent, agent._start, arguments))


def run(
    agent: Agent[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any],
    on_text: OnText | None = None,
) -> Run[Any]:
    return run_of(agent, agent._start, _bound(agent, args, kwargs), on_text)


def run_of(agent: Agent[..., Any], start: Callable[..., Results], *arguments: Any) -> Run[Any]:
    from ..application.host import Host

    with Host() as counter:
        result = _finished(agent, start, *arguments)
    value, history = _value(agent, result), []
    if not is_result(result):
        return Run(value, text_of(result), counter.usage, [])
    text = text_of(result["text"])
    if isinstance(result["history"], Table):
        history = [*map(data_of, result["history"]), {"role": "assistant", "text": text}]
    return Run(value, text, counter.usage, history)


def _bound(agent: Agent[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> list[Value]:
    arguments, names = list(args), agent._parameter_names
    if agent._flow is None and type(agent._config) is dict and len(args) > max(len(names), 1):
        raise TypeError(f"{agent!r} was given {len(args)} arguments")
    for keyword, value in kwargs.items():
        name = keyword if keyword in names else leia_name(keyword)
        if name not in names:
            raise TypeError(f"{agent!r} has no parameter {keyword!r}")
        if (place := names.index(name)) < len(args):
            raise TypeError(f"{agent!r} was given {keyword!r} twice")
        arguments += [None] * (place + 1 - len(arguments))
        arguments[place] = value
    return [argument if type(argument) is str else leia_value(argument) for argument in arguments]


def leia_value(data: Any) -> Value:
    """Python data as a Leia value. Dataclasses and the like go as their JSON form."""
    try:
        return from_python(data)
    except LeiaError:
        from .types import plain

        return from_python(plain(data))


def _finished(agent: Agent[..., Any], start: Callable[..., Results], *arguments: Any) -> Value:
    """The result of a call that came to an answer."""
    try:
        result, error = take(2, agent._program.call(start, *arguments))
    except Exception as raised:
        note_source(raised, agent._origin.place())
        if isinstance(raised, LeiaError):
            raise
        fault = LeiaError(error_value(raised))
        for note in getattr(raised, "__notes__", ()):
            fault.add_note(note)
        raise fault from raised
    if error is None:
        was_cut_off = agent._flow and is_result(result) and result["status"] == "stop"
        error = stopped(result) if was_cut_off else unfinished(result)
    if error is not None:
        exception = _exception(agent, error)
        note_source(exception, agent._origin.place())
        raise exception
    return result


def _exception(agent: Agent[..., Any], error: Value) -> LeiaError:
    kind = kind_of(error)
    if not kind:
        return LeiaError(error)
    if kind == "pending":
        from .pending import paused

        if pending := paused(agent, error["pending"]):
            return pending
    exception = (ProviderError if kind in _PROVIDER_KINDS else ModelError)(
        kind, str(LeiaError(error))
    )
    details = data_of(error)
    exception.details = {name: details[name] for name in details if name not in ("kind", "message")}
    return exception


def _value(agent: Agent[..., Any], result: Value) -> Any:
    if agent._flow is None:
        if result["value"] is None:
            return result["text"]
        from ..agents.output import unwrapped

        return loads(unwrapped(result["text"]))  # The table has lost its nulls.
    return to_python(first_given(result["value"], result["text"]) if is_result(result) else result)
