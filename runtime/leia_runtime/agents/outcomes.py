"""When a run that gave no error has no answer either."""

from ..values.results import Value
from ..values.table import Table
from .values import failure, text_of


def unfinished(result: Value) -> Table | None:
    """The error that a stopped or paused agent's result is, for whatever needs its answer."""
    if not isinstance(result, Table):
        return None
    status, has_history = result["status"], isinstance(result["history"], Table)
    if status == "stopped" and (has_history or (result["reason"] and result["text"] == "")):
        return stopped(result)
    if status == "pending" and has_history:
        return failure("pending", "the agent paused for approval", pending=result)
    return None


def stopped(result: Table) -> Table:
    reason = text_of(result["reason"])
    return failure("stopped", f"the agent stopped before its answer: {reason}", reason=reason)
