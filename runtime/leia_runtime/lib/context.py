"""The `context` module: cancellation that a script passes around."""

from ..program.library import Library
from ..tasks.channels import Channel, close_once, is_closed, timer
from ..values.arguments import bad_argument, need_number
from ..values.results import Value, first
from ..values.table import Table
from ..values.text import INFINITY, plain_text

CANCELLED = "cancelled"
DEADLINE_EXCEEDED = "deadline exceeded"


def is_context(value: Value) -> bool:
    """Any table with a `done` channel will do."""
    return isinstance(value, Table) and type(value["done"]) is Channel


def context_error(value: Value) -> str | None:
    """Why the context was cancelled. None while it is not, and for what is no context."""
    if not is_context(value) or not is_closed(value["done"]):
        return None
    reason = first(value["err"]()) if callable(value["err"]) else None
    return CANCELLED if reason is None else plain_text(reason)


def need_duration(value: Value, function: str, position: int) -> float:
    seconds = need_number(value, function, position)
    if not seconds >= 0:
        raise bad_argument(function, position, "non-negative duration expected")
    return min(seconds, 1e9) if seconds < INFINITY else INFINITY


def _cancellable(done: Channel, when_due: str) -> tuple[Table, Value]:
    was_cancelled = False

    def cancel(*_: Value) -> None:
        nonlocal was_cancelled
        if not is_closed(done):
            was_cancelled = True
            close_once(done)

    def cancelled(*_: Value) -> bool:
        return is_closed(done)

    def err(*_: Value) -> str | None:
        if not is_closed(done):
            return None
        return CANCELLED if was_cancelled else when_due

    return Table(done=done, cancel=cancel, cancelled=cancelled, err=err), cancel


def background(*_: Value) -> Table:
    endless, _cancel = with_cancel()
    endless["cancel"] = None
    return endless


def with_cancel(*_: Value) -> tuple[Table, Value]:
    return _cancellable(Channel(1), CANCELLED)


def with_timeout(seconds: Value = None, *_: Value) -> tuple[Table, Value]:
    return _cancellable(timer(need_duration(seconds, "context.withTimeout", 1)), DEADLINE_EXCEEDED)


context = Library(
    "context", {"background": background, "withCancel": with_cancel, "withTimeout": with_timeout}
)
