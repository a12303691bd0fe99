"""The errors of shapes and parameters that need no run to find. Both engines report them."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from leia_runtime import LeiaError, from_python

from ..diagnostics import CompileError, Diagnostic
from ..source import SourceFile
from ..syntax import tree
from ..syntax.typed_agents import CALLED, EACH_CALL, each_call_fields, typed_keys
from . import library
from .requests import INSTRUCTIONS, mark_instructions
from .scopes import Scopes, try_resolve
from .specs import NotLiteral, Specs, stand_in, unknown

Fields = dict[str, tree.Expression]

_USE_IT = 'give `params` types, as in {question: "string"}, and use it in a field; or remove it'


def checked_scopes(block: tree.Block, source: SourceFile) -> Scopes:
    """Resolve a file for an ordinary run and mark its instructions, or raise CompileError."""
    scopes, errors = try_resolve(block, source, with_evaluate=False)
    if errors := errors + declaration_errors(scopes, source):
        raise CompileError(errors)
    if any(name in source.text for name in INSTRUCTIONS):
        mark_instructions([*tree.walk(block)], scopes)
    return scopes


def declaration_errors(scopes: Scopes, source: SourceFile) -> list[Diagnostic]:
    errors: list[Diagnostic] = []
    for node in scopes.definitions:
        kind = library.defined_by(node, scopes)
        if type(node) is tree.TaggedBlock and kind == "shape":
            errors += _bad_types(node.body, _check_field, scopes, source)
        elif kind:
            fields = _fields_of(node)
            if typed_keys(fields.get("params")):
                check = partial(_check_parameter, files=kind == "agent")
                errors += _bad_types(fields["params"], check, scopes, source)
            if kind == "agent":
                errors += _unusable(fields, scopes, source)
                errors += _tables_in_text(node, fields.get("params"), scopes, source)
    return errors


def literal_specs(scopes: Scopes) -> Specs:
    """For finding faults, where any shape will do for another."""

    def other(node: tree.Expression) -> Any:
        variable = scopes.variable_of(node)
        value = variable.fixed_value if variable else node
        if library.is_shape(value):
            return stand_in()
        return value.value if type(value) is tree.Constant else unknown(node)

    return Specs(scopes, other)


def _check_field(name: str, spec: Any) -> None:
    from leia_runtime.tooling import field_type

    field_type(spec, name)


def _parameter_kind(name: str, spec: Any, files: bool) -> object:
    """Its JSON type. Raises LeiaError."""
    from leia_runtime.tooling import parameters_in

    _, schema = parameters_in(from_python({name: spec}), files)
    return schema and schema["properties"][name].get("type")


# Most specs are a type's name, and the runtime's reading of one is slow.
_kind_by_name = lru_cache(maxsize=1024)(_parameter_kind)


def _check_parameter(name: str, spec: Any, files: bool) -> object:
    return (_kind_by_name if type(spec) is str else _parameter_kind)(name, spec, files)


def _bad_types(
    table: tree.Expression, check: Callable[[str, Any], object], scopes: Scopes, source: SourceFile
) -> Iterator[Diagnostic]:
    specs = literal_specs(scopes)
    for name, value in _named(table).items():
        try:
            if (spec := specs.data(value)) is not None:
                check(name, spec)
        except NotLiteral:
            continue
        except LeiaError as error:
            yield Diagnostic("bad-schema", str(error), source, value.start, value.end)


def _named(table: tree.Expression | None) -> Fields:
    """A literal's named fields that are not nil, with those that are evaluated at each call."""
    fields = table.fields if type(table) is tree.TableLiteral else []
    moved = [each for field in fields for each in each_call_fields(field) or ()]
    return {
        name: each.value
        for each in [*fields, *moved]
        if (name := library.field_name(each.key)) is not None and not _is_nil(each.value)
    }


def _is_nil(node: tree.Expression) -> bool:
    return type(node) is tree.Constant and node.value is None


def _fields_of(node: tree.TaggedBlock | tree.Call) -> Fields:
    """The fields of a block, or what a call of `llm.agent` or `llm.tool` has in their place."""
    if isinstance(node, tree.TaggedBlock):
        is_known = type(node.body) is tree.TableLiteral and library.named_fields(node.body)
        return _named(node.body) if is_known else {}
    given = dict(zip(("name", "config", "flow"), node.arguments[:-1], strict=False))
    options = _named(node.arguments[-1]) if len(given) > 1 else {}
    return {name: each for name, each in given.items() if not _is_nil(each)} | options


def _value(node: tree.Expression | None, scopes: Scopes) -> tree.Expression | None:
    """Past a name that stands for one function or shape, or a table that nothing else changes."""
    variable = scopes.variable_of(node)
    value = variable.fixed_value if variable else None
    cannot_change = type(value) is tree.Function or library.is_shape(value)
    is_fixed = variable and (cannot_change or len(variable.reads) == 1)
    return value if is_fixed else node


def _unusable(fields: Fields, scopes: Scopes, source: SourceFile) -> Iterator[Diagnostic]:
    params = _value(fields.get("params"), scopes)
    if type(params) is tree.TaggedBlock and library.is_shape(params):
        params = params.body if type(params.body) is tree.TableLiteral else None
    items = params.fields if type(params) is tree.TableLiteral else []
    declared = [*typed_keys(params), *(each.value for each in items if each.key is None)]
    functions = [_value(fields[name], scopes) for name in (*CALLED, EACH_CALL) if name in fields]
    sends_first = fields.keys().isdisjoint(["user", "messages", "config", "fn"])
    for place, key in enumerate(declared):
        name = library.field_name(key)
        if name is None or (place == 0 and sends_first):
            continue
        if not any(_takes(function, place, key, scopes) for function in functions):
            message = f"no message, config or flow can use the parameter `{name}`"
            hint = f'use it, as in `user: "${{{name}}}"`, or remove it'
            yield Diagnostic(
                "unused-parameter",
                message,
                source,
                key.start,
                key.end,
                hint if typed_keys(fields["params"]) else _USE_IT,
            )


def _tables_in_text(
    agent: tree.Node, params: tree.Expression | None, scopes: Scopes, source: SourceFile
) -> Iterator[Diagnostic]:
    """`${}` writes a table as its address, and a model would make the contents up."""
    types = _named(params)
    specs = {key.start: types.get(str(key.value)) for key in typed_keys(params)}
    tables = {start for start, spec in specs.items() if spec and _is_table(spec, scopes)}
    for node in tree.walk(agent) if tables else ():
        for hole in node.holes if type(node) is tree.Interpolation else ():
            variable = scopes.variable_of(hole)
            if variable is None or variable.declaration is None or variable.writes:
                continue
            if variable.declaration.start in tables:
                message = f"`{variable.name}` is a list or a record, so this text gets its address"
                hint = f"write `${{json.encode({variable.name})}}`"
                yield Diagnostic("table-in-text", message, source, hole.start, hole.end, hint)


def _is_table(spec: tree.Expression, scopes: Scopes) -> bool:
    if type(spec) is tree.TableLiteral and spec.is_list:
        return True
    try:
        kind = _check_parameter("it", literal_specs(scopes).data(spec), files=False)
    except (NotLiteral, LeiaError):
        return False
    return kind in ("object", "array")


def _takes(function: tree.Expression | None, place: int, key: tree.Node, scopes: Scopes) -> bool:
    """Whether it can use that argument. A parameter that stands for the key itself must be read."""
    if type(function) is not tree.Function or function.variadic:
        return True
    return any(
        name.start != key.start or scopes.variables[name].reads
        for name in function.parameters[place : place + 1]
    )
