"""Tools that the source declares with `extern: true`, whose bodies come from `Agent.bind`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..agents.definition import active_bindings, extern_names, parameters_in
from ..agents.tools import make_tool
from ..agents.values import Options, data_of, failure
from ..host.active import current_host
from ..values.convert import to_python
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_value
from ..values.results import Value
from ..values.table import Table
from .outcomes import outcome_of

if TYPE_CHECKING:
    from ..shapes.annotations import FieldType


def extern_tool(name: str, options: Options) -> Table:
    if options["extern"] is not True:
        raise LeiaError(f"extern of the tool {name} must be true or false")
    if options.get("fn") is not None:
        raise LeiaError(f"the tool {name} is extern, so it cannot have a fn")
    body = ExternBody(name, options)
    extern_names.update([name, name.replace("-", "_")])
    tool = make_tool(name, body.call, options)
    tool["extern"], tool["__llm_check_bound"] = True, body.check
    body.schema = data_of(tool["schema"])
    return tool


def extern_parameters(params: Any, schema: Any) -> dict[str, FieldType] | None:
    """The type of each argument, by its JSON name, or None if the tool does not name them.

    `params` and `schema` are plain data, in which a shape is its class. Stubs are made from this
    too. What has no Python type of its own arrives as plain data.
    """
    from ..shapes.annotations import FieldType, field_type
    from ..shapes.schemas import SpecError

    if type(params) is list and params:
        known = extern_parameters(None, schema) or {}
        return {name: known.get(name, FieldType(Any)) for name in map(str, params)}
    described = params or schema or {}
    if fields := getattr(described, "__dataclass_fields__", None):
        keys = getattr(described, "_json_names", {})
        return {
            keys.get(name, name): FieldType(each.type, {}, each.default is None)
            for name, each in fields.items()
        }
    if type(described) is not dict:
        return None
    is_schema = described.get("type") == "object" and type(described.get("properties")) is dict
    if described and not (params or is_schema):
        return None
    types = {}
    for name, spec in (described["properties"] if is_schema else described).items():
        types[name] = FieldType(Any)
        with suppress(SpecError):
            kind = field_type(spec, name)
            is_optional = name not in described.get("required", ()) if is_schema else kind.optional
            types[name] = kind._replace(optional=is_optional)
    return types


class ExternBody:
    """Stands in for an extern tool's function, which it looks up at each call."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.schema = name, None
        self._params, self._described = options.get("params"), options.get("schema")
        self._positions = parameters_in(self._params)[0]

    @cached_property
    def _keyword(self) -> str:
        from ..shapes.declared import field_identifiers

        return field_identifiers([self.name])[self.name]

    @cached_property
    def _readers(self) -> dict[str, tuple[str, Callable[[Any], Any]]] | None:
        """For each argument: its keyword, and what makes its value from JSON data."""
        from ..shapes.classes import Forms
        from ..shapes.declared import field_identifiers

        types = extern_parameters(to_python(self._params), to_python(self._described))
        if types is None:
            return None
        forms, keywords = Forms(lenient=True), field_identifiers(types)
        return {key: (keywords[key], forms.of(types[key].annotation()).read) for key in types}

    def _function(self) -> Callable[..., Any] | None:
        bindings = active_bindings.get()
        return bindings.get(self._keyword, bindings.get(self.name))

    def check(self) -> None:
        """Raise ModelError unless a call would have an answer."""
        function, session = self._function(), current_host().session
        if function is None and not (session and session.replays_effects):
            raise self._unbound()
        if function is not None and self._readers is not None:
            keywords = [keyword for keyword, _ in self._readers.values()]
            if fault := _misfit(function, keywords):
                call = f"{self._keyword}({', '.join(f'{each}=...' for each in keywords)})"
                raise ModelError("unbound", f"the function bound to {call} does not fit: {fault}")

    def _unbound(self) -> ModelError:
        message = (
            f"the extern tool {self.name} is not bound: "
            f"call the agent from Python, as agent.bind({self._keyword}=function).invoke(...)"
        )
        if others := active_bindings.get():
            message += f". Bound so far: {', '.join(others)}"
        return ModelError("unbound", message, tool=self.name)

    def call(self, *arguments: Value) -> tuple[Value, Value]:
        """The tool's `fn`, which a script may also call by itself."""
        try:
            data = self._checked(arguments)
            keywords = self._keywords(data)
        except (ValueError, ArithmeticError) as error:
            return None, failure("validation", f"bad arguments for {self.name}: {error}")
        if (function := self._function()) is not None:
            return outcome_of(self.name, data, lambda: function(**keywords))
        try:
            self.check()
        except ModelError as unbound:
            return None, error_value(unbound)
        return outcome_of(self.name, data, self._refuse, bound=False)

    def _refuse(self) -> None:
        raise self._unbound()

    def _checked(self, arguments: tuple[Value, ...]) -> dict[str, Any]:
        from ..shapes.arguments import argument_faults

        if self._positions:
            given = zip(self._positions, arguments, strict=False)
            data = {name: data_of(value) for name, value in given if value is not None}
        elif type(data := (arguments and data_of(arguments[0])) or {}) is not dict:
            raise ValueError("they must be a table of named fields")
        if self.schema is not None and (faults := argument_faults(data, self.schema)):
            raise ValueError("; ".join(faults))
        return data

    def _keywords(self, data: dict[str, Any]) -> dict[str, Any]:
        if self._readers is None:
            return data
        return {
            keyword: None if data.get(key) is None else read(data[key])
            for key, (keyword, read) in self._readers.items()
        }


def _misfit(function: Callable[..., Any], keywords: list[str]) -> str | None:
    from inspect import signature

    try:
        signature(function, follow_wrapped=False).bind(**dict.fromkeys(keywords))
    except TypeError as error:
        return str(error)
    except ValueError:  # A built-in function may have no signature.
        pass
    return None
