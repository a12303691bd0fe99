"""Calling an agent from Python: plain data goes in, and plain data or an exception comes out."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..agents.agent import run_agent, stopped, unfinished
from ..agents.attachments import detached
from ..agents.calls import Pause
from ..agents.conversation import Conversation, History
from ..agents.definition import Definition
from ..agents.listener import Listener
from ..agents.requests import continued
from ..agents.values import Checked, content_of, data_of, first_given, is_result, kind_of, text_of
from ..program.run import current_run
from ..report.failure import note_source
from ..shapes.keywords import classes_in
from ..values.convert import from_python, to_python
from ..values.errors import ExitError, LeiaError, ModelError, ProviderError
from ..values.faults import cause_of, error_value
from ..values.file import part_text
from ..values.names import leia_name
from ..values.results import Results, Value, take
from ..values.table import Table

if TYPE_CHECKING:
    from ..application.host import Totals

R = TypeVar("R")

_PROVIDER_KINDS = ("auth", "rate_limit", "network", "request", "provider")


class Run(Generic[R]):
    """A finished call of an agent.

    `usage` covers every request made for it. `history` is the conversation with its answer, as
    dicts, which `with_options(history=...)` continues.
    """

    __slots__ = ("history", "text", "usage", "value")
    # Set only in the result of events that ended with a pause.
    pending: Any = None

    def __init__(self, value: R, text: str, usage: Totals, history: list[dict[str, Any]]) -> None:
        self.value, self.text, self.usage, self.history = value, text, usage, history

    def __repr__(self) -> str:
        return f"Run(value={self.value!r}, usage={self.usage!r})"


def call(
    agent: Definition,
    arguments: Sequence[Value],
    listener: Listener | None = None,
    conversation: Conversation | None = None,
) -> Results:
    """One call by Leia's convention, in which a pause is a pending result."""

    def perform() -> Results:
        if agent.flow:
            from ..approval.flows import Flow

            return Flow(agent, arguments, conversation).start(listener)
        if type(outcome := run_agent(agent, arguments, listener, conversation)) is not Pause:
            return outcome
        from ..approval.pausing import settled

        return settled(outcome, agent.name, arguments)

    return agent.enter(perform)


def bound(agent: Definition, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Value]:
    """Python's arguments as the agent's, in order."""
    arguments, names = list(args), agent.params
    if agent.flow is None and type(agent.config) is dict and len(args) > max(len(names), 1):
        raise TypeError(f"{agent} was given {len(args)} arguments")
    for keyword, value in kwargs.items():
        name = keyword if keyword in names else leia_name(keyword)
        if name not in names:
            raise TypeError(f"{agent} has no parameter {keyword!r}")
        if (place := names.index(name)) < len(args):
            raise TypeError(f"{agent} was given {keyword!r} twice")
        arguments += [None] * (place + 1 - len(arguments))
        arguments[place] = value
    return [argument if type(argument) is str else leia_value(argument) for argument in arguments]


def leia_value(data: Any, *, paths: bool = False) -> Value:
    """Python data as a Leia value, with its nulls. Dataclasses and the like go as JSON does."""
    try:
        return from_python(data, null_fields=True)
    except LeiaError:
        from ..shapes.instances import plain

        return from_python(plain(data, 0, None if paths else refuse_file), null_fields=True)


def refuse_file(value: Any) -> None:
    """A model that got a file's name in place of its contents would make the contents up."""
    if isinstance(value, os.PathLike):
        raise TypeError(
            "a Path cannot be sent: pass File(path) for an image or a PDF, "
            "path.read_text() for text, or str(path) for its name"
        )
    if isinstance(value, (bytes, bytearray, memoryview)):
        raise TypeError(
            "bytes cannot be sent: pass File(data) for an image or a PDF, or data.decode() for text"
        )


def finished(agent: Definition, start: Value, arguments: Sequence[Any]) -> tuple[Value, Value]:
    """The result and error of a call, where a stop is an error too. It raises only LeiaError."""
    try:
        result, error = take(2, start(*arguments))
    except SystemExit as ending:
        from threading import current_thread, main_thread

        # A run ends by it. On the main thread, a signal's handler may have raised it.
        if current_run() or current_thread() is main_thread():
            raise
        code = ending.code or 0
        raise ExitError(
            code if isinstance(code, int) else 1, "Python code called sys.exit"
        ) from ending
    except Exception as raised:
        note_source(raised, agent.origin.place())
        if isinstance(raised, LeiaError):
            raise
        fault = LeiaError(error_value(raised))
        for note in getattr(raised, "__notes__", ()):
            fault.add_note(note)
        raise fault from raised
    if error is None:
        was_cut_off = agent.flow and is_result(result) and result["status"] == "stop"
        error = stopped(result) if was_cut_off else unfinished(result)
    return result, error


def exception_for(error: Value) -> LeiaError:
    if not (kind := kind_of(error)):
        return LeiaError(error)
    family = ProviderError if kind in _PROVIDER_KINDS else ModelError
    details = data_of(error, files=[])
    details = {name: details[name] for name in details if name not in ("kind", "message")}
    exception = family(kind, str(LeiaError(error)), **details)
    exception.__cause__ = cause_of(error)
    return exception


def answer_of(agent: Definition, result: Value) -> Any:
    if agent.flow is None:
        return python_value(result["value"] or result["text"])
    value = first_given(result["value"], result["text"]) if is_result(result) else result
    if classes_in(declared := agent.overrides.get("output", agent.output)):
        from ..agents.output import output_of

        typed, faults = output_of(declared).checked(value)
        if faults:
            raise ModelError("validation", f"structured output {faults[0]}", reply=text_of(value))
        return typed
    # A loop's value stands for Python's only if the flow has not changed it.
    checked = value._others if isinstance(value, Table) else None
    is_intact = type(checked) is Checked and data_of(from_python(checked.data)) == data_of(value)
    return python_value(value) if is_intact else to_python(value)


def python_value(answer: Value) -> Any:
    """A loop's text as it is, and its value as data with its nulls, or as an instance."""
    return answer if type(answer) is str else answer._others.typed


def text_in(result: Value) -> str:
    said = content_of(result["text"] if is_result(result) else result)
    return said if isinstance(said, str) else "\n".join(map(part_text, said))


def history_of(result: Value, conversation: Conversation) -> History:
    """The conversation of a call that came to this result, with its answer."""
    if is_result(result) and isinstance(result["history"], Table):
        # The loop whose result a flow gives has not seen the flow's earlier turns.
        earlier = conversation.flow.earlier if conversation.flow else ()
        before = [*map(detached, continued(earlier, [*result["history"]]))]
    else:
        before = conversation.flow.history() if conversation.flow else []
    return [*before, {"role": "assistant", "text": text_in(result)}]
