"""Calling the Python function behind a tool. To a recording, that is one effect."""

from collections.abc import Callable
from types import GeneratorType
from typing import Any

from ..agents.definition import active_bindings
from ..agents.tool_faults import withheld
from ..agents.tools import TRANSIENT_KINDS
from ..agents.values import failure, kind_of
from ..host import effects
from ..tasks.awaiting import completed
from ..values.convert import from_python
from ..values.errors import LeiaError, ModelError
from ..values.faults import caused_by, error_value
from ..values.results import Value
from ..values.table import Table
from .runs import leia_value

_UNRESUMABLE = (
    "an agent paused inside the Python tool {}, which cannot be resumed: "
    "list that agent in `tools`, or catch its ApprovalPending"
)


def outcome_of(
    name: str, arguments: Any, function: Callable[[], Any], bound: bool = True
) -> tuple[Value, Value]:
    """The tool's value and error. `arguments` is the JSON data that `function` was made from."""
    if not effects.handlers.get():
        return _called(name, function)
    from ..agents.attachments import attached, detached

    acts: list[tuple[Any, tuple[Value, Value]]] = []

    def act() -> Any:
        value, error = results = _called(name, function)
        acts.append((data := detached(Table(value=value, error=error)), results))
        return data

    effect = effects.Effect("tool", {"tool": name, "arguments": arguments}, bound)
    outcome = effects.perform(effect, act)
    if acts and outcome is acts[-1][0]:
        return acts[-1][1]  # This error still has its cause.
    noted = from_python(attached(outcome), null_fields=True)
    return noted["value"], noted["error"]


def _called(name: str, function: Callable[[], Any]) -> tuple[Value, Value]:
    # An agent that the function calls has only what is bound to that agent.
    outer = active_bindings.set({})
    try:
        result = function()
        result = [*result] if type(result) is GeneratorType else completed(result)
        return leia_value(result, paths=True), None
    except Exception as raised:
        if isinstance(raised, ModelError) and raised.kind == "pending":
            return None, caused_by(failure("tool", _UNRESUMABLE.format(name)), raised)
        error = error_value(raised) if isinstance(raised, LeiaError) else None
        # A ToolError or a ModelError is meant to be read. One that tells of an outage is not.
        if (kind := kind_of(error) or "internal") in TRANSIENT_KINDS:
            error = withheld(name, raised, kind)
        return None, error
    finally:
        active_bindings.reset(outer)
