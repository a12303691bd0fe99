"""What a tool's exception tells the developer, and what it tells the model."""

from ..host.protocol import TOOL_FAILED
from ..report.failure import failure_of
from ..values.errors import ExitError, LeiaError, ModelError, ToolError
from ..values.faults import cause_of, caused_by, error_text, error_value, internal_error, is_foreign
from ..values.results import Value
from ..values.table import Table
from .values import kind_of


def raised_error(name: str, raised: Exception) -> Value:
    """The error for what a Leia tool raised, or a Python function that it called."""
    if isinstance(raised, ToolError):
        return error_value(raised)
    if is_foreign(raised):
        return withheld(name, raised)
    if hidden := _without_exception(name, getattr(raised, "value", None)):  # After `error(err)`.
        return hidden
    error = internal_error(raised)
    if not (isinstance(raised, ModelError) and raised.kind in ("cancelled", "deadline")):
        _log(name, f": {failure_of(raised)}")
    return error


def returned_error(name: str, error: Value) -> Value:
    """The error that a tool returned. A delegated agent's may be that of a hook or provider."""
    return _without_exception(name, error) or error


def withheld(name: str, raised: Exception, kind: str = "internal") -> Table:
    """Log an exception, and give an error that has it as its cause but none of its text."""
    if isinstance(raised, ExitError):
        raise raised
    place = failure_of(raised).place
    _log(name, f" at {place}" if place else "", raised)
    return caused_by(Table(kind=kind, message=TOOL_FAILED), raised)


def _without_exception(name: str, error: Value) -> Table | None:
    """What stands for an error whose message is the text of a Python exception."""
    cause, kind = cause_of(error), kind_of(error)
    if kind in ("provider", "network") and error["exception"]:  # In a replay it has no cause.
        return withheld(name, cause if isinstance(cause, Exception) else LeiaError(error), kind)
    if isinstance(cause, Exception) and kind == "internal" and is_foreign(cause):
        return withheld(name, cause) if error["message"] == error_text(cause) else None
    return None


def _log(name: str, detail: str, raised: Exception | None = None) -> None:
    import logging

    logging.getLogger("leia.tools").error("the tool %s failed%s", name, detail, exc_info=raised)
