"""Python functions as tools."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, get_type_hints

from ..agents.tools import make_tool
from ..agents.values import data_of, failure
from ..shapes.classes import Forms, Member
from ..shapes.docstrings import documented
from ..tasks.awaiting import completed
from ..values.convert import from_python
from ..values.results import Value
from ..values.table import Table
from .outcomes import outcome_of


def python_tool(
    function: Callable[..., Any],
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    schema: Mapping[str, Any] | None = None,
    requires: Iterable[str] = (),
    approve: bool | Callable[[dict[str, Any]], object] = False,
) -> Table:
    """A tool whose schema comes from the annotations, and whose description is the docstring.

    Arguments that do not fit the annotations go back to the model as an error, and never reach
    the function. It may be async. A `schema` is offered and checked in place of the annotations'.
    `approve` holds every call for approval, or those that it is true of.
    """
    if not callable(function):
        raise TypeError(f"a tool is a function, not {type(function).__name__}")
    if type(approve) is not bool and not callable(approve):
        raise TypeError("approve is True, False or a function of the call")
    if schema is not None and not (isinstance(schema, Mapping) and schema.get("type") == "object"):
        raise TypeError('schema is the JSON Schema of the arguments, with "type": "object"')
    bound = function.keywords if isinstance(function, partial) else {}
    described = function.func if isinstance(function, partial) else function
    name = name or getattr(described, "__name__", type(described).__name__)
    if not name.replace("-", "_").isidentifier():
        raise TypeError(f"{name} is no name for a tool: use python_tool(function, name=...)")
    # What a partial has bound is the application's business, which a model must not override.
    parameters = [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in bound and parameter.kind is not parameter.VAR_POSITIONAL
    ]
    positional = [each for each in parameters if each.kind is each.POSITIONAL_ONLY]
    forms, members, others = Forms(), {}, None
    try:
        hints = _hints(described, parameters)
        for each in parameters:
            if each.kind is each.VAR_KEYWORD:
                others = None if bound and schema is None else forms.of(hints.get(each.name, Any))
            else:
                members[each.name] = Member(hints.get(each.name, Any), each.default is each.empty)
        form = forms.record(members, others)
    except (TypeError, NameError) as error:
        raise TypeError(f"cannot make a tool of {name}: {error}") from None

    def call(arguments: Value = None, *_: Value) -> tuple[Value, Value]:
        data = {} if arguments is None else data_of(arguments)
        try:
            if hidden := bound.keys() & data:
                raise ValueError(f'there is no field "{min(hidden)}"')
            given = form.read(data)  # The schema was checked before approval.
        except (ValueError, ArithmeticError) as error:
            return None, failure("validation", f"bad arguments for {name}: {error}")
        leading = [given.pop(each.name, each.default) for each in positional]
        return outcome_of(name, data, lambda: function(*leading, **given))

    labels = [requires] if isinstance(requires, str) else [*requires]
    own_schema = form.schema | ({"$defs": forms.definitions} if forms.definitions else {})
    summary, offered = documented(
        _docstring(described) if description is None else description,
        own_schema if schema is None else dict(schema),
    )
    options = {
        "description": summary,
        "schema": from_python(offered, null_fields=schema is not None),
        "requires": from_python(labels or None),
        "approve": approval_hook(approve) if callable(approve) else approve or None,
    }
    # With this, a vendored runtime, whose tables are its own, can make the tool again.
    given = {"name": name, "description": description, "requires": labels, "approve": approve}
    vars(call)["_definition"] = function, given | {"schema": schema}
    return make_tool(name, call, options)


def _docstring(function: Any) -> str:
    """That of a generated function is a comment of its source, which is not for a model."""
    is_generated = "__leia__" in getattr(inspect.unwrap(function), "__globals__", ())
    return "" if is_generated else inspect.getdoc(function) or ""


def approval_hook(function: Any) -> Callable[..., bool]:
    """A Python function of a call's dict, as a Leia function of its table."""

    def holds(call: Value = None, *_: Value) -> bool:
        return bool(completed(function(data_of(call))))

    return holds


def _hints(function: Any, parameters: list[inspect.Parameter]) -> dict[str, Any]:
    """Of the parameters alone, since a return type may be known only to a type checker."""

    def holder() -> None: ...

    holder.__annotations__ = {
        each.name: each.annotation for each in parameters if each.annotation is not each.empty
    }
    owner = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    return get_type_hints(holder, getattr(owner, "__globals__", {}), include_extras=True)
