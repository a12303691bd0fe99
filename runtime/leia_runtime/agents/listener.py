"""What a run tells whoever streams it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Protocol, TypeAlias

from ..host.protocol import OnText, Request
from ..values.results import Value
from ..values.table import Table

# Runs a call, and gives its value and its error.
Runner: TypeAlias = Callable[[Table], tuple[Value, Value]]


class Listener(Protocol):
    """Its methods are called on the run's own threads, and may block until the reader is ready."""

    # Whether it wants text alone, and of a flow only the text of its turns.
    is_text_only: bool

    def next_turn(self) -> int:
        """The number of a new turn. A repair keeps the number of the turn that it replaces."""

    def reply(self, request: Request, turn: int) -> AbstractContextManager[OnText]:
        """Surrounds a request, and gives what takes the pieces of its reply."""

    def tool_call(self, call: Table) -> None:
        """A call is about to run, or to be refused."""

    def tool_result(self, call: Table, value: Value, error: Value) -> None:
        """A call has ended."""


# The listener of the running flow, for the turns and tool calls that it makes by hand.
flow_listener: ContextVar[Listener | None] = ContextVar("flow_listener", default=None)


def loop_listener() -> Listener | None:
    """That of a loop which a flow runs. The flow's `stream` has only the text of its own turns."""
    listener = flow_listener.get()
    return None if listener and listener.is_text_only else listener


def listening(listener: Listener | None, function: Value, *arguments: Value) -> Value:
    """Call a flow with its listener, or a tool or hook with None: what that asks is its own."""
    outer = flow_listener.set(listener)
    try:
        return function(*arguments)
    finally:
        flow_listener.reset(outer)


def dispatched(call: Table, run: Runner) -> tuple[Value, Value]:
    """Run a call that a script makes by hand, and tell its flow's listener."""
    if (listener := flow_listener.get()) is None:
        return run(call)
    listener.tool_call(call)
    value, error = listening(None, run, call)
    listener.tool_result(call, value, error)
    return value, error
