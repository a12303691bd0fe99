"""What a tool's exception tells the developer, and what it tells the model."""

from ..host.protocol import TOOL_FAILED
from ..report.failure import failure_of
from ..values.errors import ExitError, ModelError, ToolError
from ..values.faults import cause_of, caused_by, error_text, error_value, internal_error, is_foreign
from ..values.results import Value
from ..values.table import Table


def raised_error(name: str, raised: Exception) -> Value:
    """The error for what a Leia tool raised, or a Python function that it called."""
    if isinstance(raised, ToolError):
        return error_value(raised)
    if is_foreign(raised):
        return withheld(name, raised)
    if cause := _quoted_exception(getattr(raised, "value", None)):  # As after `error(err)`.
        return withheld(name, cause)
    error = internal_error(raised)
    if not (isinstance(raised, ModelError) and raised.kind in ("cancelled", "deadline")):
        _log(name, f": {failure_of(raised)}")
    return error


def returned_error(name: str, error: Value) -> Value:
    """The error that a tool returned. A delegated agent's may be that of a Python hook."""
    cause = _quoted_exception(error)
    return withheld(name, cause) if cause else error


def withheld(name: str, raised: Exception, kind: str = "internal") -> Table:
    """Log an exception, and give an error that has it as its cause but none of its text."""
    if isinstance(raised, ExitError):
        raise raised
    place = failure_of(raised).place
    _log(name, f" at {place}" if place else "", raised)
    return caused_by(Table(kind=kind, message=TOOL_FAILED), raised)


def _quoted_exception(error: Value) -> Exception | None:
    """The Python exception whose text is the message of an `internal` error."""
    cause = cause_of(error)
    if isinstance(cause, Exception) and error["kind"] == "internal" and is_foreign(cause):
        return cause if error["message"] == error_text(cause) else None
    return None


def _log(name: str, detail: str, raised: Exception | None = None) -> None:
    import logging

    logging.getLogger("leia.tools").error("the tool %s failed%s", name, detail, exc_info=raised)
