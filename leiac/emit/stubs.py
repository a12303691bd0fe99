"""The `.pyi` file of a module that exports agents or shapes: parameters, answers and fields."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from leia_runtime import LeiaError
from leia_runtime.tooling import is_output_spec, normalised, python_name

from ..analysis import library
from ..analysis.facts import Facts
from ..analysis.jumps import returned_by
from ..analysis.scopes import Scopes
from ..analysis.specs import NotLiteral
from ..compiled import Extern
from ..source import SourceFile
from ..syntax import tree
from . import layout
from .literals import string_literal
from .naming import hidden_by_fields
from .stub_externs import declare_bind, declare_externs
from .stub_types import Stub
from .stub_values import StubValues
from .type_text import class_name


def emit_stub(
    exported: dict[str, tree.Expression | None],
    facts: Facts,
    values: StubValues,
    source: SourceFile,
    runtime: str,
    required: list[Extern],
) -> tuple[str, list[Extern]]:
    """The stub, and the extern tools that it declares. `required` has those of other files.

    `exported` has each name that Python can import, with its value if that never changes.
    """
    scopes, stub = facts.scopes, Stub(values, {*exported, *hidden_by_fields(facts.scopes)})
    shapes = _shapes_in(exported, values)
    for name, kind in shapes.items():
        if kind in values.own and (kind not in stub.classes or name == values.own[kind]):
            stub.classes[kind] = name
    for name, kind in shapes.items():
        if (own := stub.of_shape(kind, name)) != name:
            stub.add(f"{name} = {own}")
    nodes = tree.walk(tree.Block(facts.leading + facts.main))
    keys = (library.field_name(node.key) for node in nodes if type(node) is tree.Index)
    externs = declare_externs(stub, values, library.externs_of(scopes))
    agents = _Agents(stub, scopes, values, runtime, "agent_defaults" in keys, externs + required)
    others, functions = [f"__all__ = [{', '.join(map(string_literal, exported))}]"], []
    for name, value in exported.items():
        if fields := _agent_fields(value, scopes):
            agents.declare(name, fields)
        elif type(value) is tree.Function:
            functions.append(_function(name, value, stub.imported("Any")))
        elif name not in shapes:
            others.append(f"{name}: {stub.imported('Any')}")
    if facts.interface.is_open:
        functions.append(f"def __getattr__(name: str) -> {stub.imported('Any')}: ...")
    for function in functions:
        stub.add(function)
    head = layout.render(source, stub.imports(runtime))[0].rstrip()
    text = "\n\n".join(filter(None, [head, "\n".join(others), *stub.parts])) + "\n"
    is_short = max(map(len, text.split("\n")[1:])) <= layout.WIDTH and text.isascii()
    if is_short and not (stub.classes or externs):
        return text, externs
    import black

    return black.format_str(text, mode=black.Mode(line_length=layout.WIDTH, is_pyi=True)), externs


def _shapes_in(exported: dict[str, tree.Expression | None], values: StubValues) -> dict[str, type]:
    shapes = {}
    for name, value in sorted(exported.items(), key=lambda pair: pair[1].start if pair[1] else 0):
        with suppress(NotLiteral):
            if value and isinstance(data := values.data(value), type):
                shapes[name] = data
    return shapes


def _holds_class(data: Any) -> bool:
    members = data.values() if type(data) is dict else data if type(data) is list else ()
    return isinstance(data, type) or any(map(_holds_class, members))


def _function(name: str, function: tree.Function, anything: str) -> str:
    names = [python_name(each.name) for each in function.parameters]
    usable = names if len({*names, "_"}) > len(names) else []
    parameters = "".join(f"{each}: {anything} = ..., " for each in usable)
    return f"def {name}({parameters}*_: {anything}) -> {anything}: ..."


def _agent_fields(node: tree.Expression | None, scopes: Scopes) -> dict[str, Any] | None:
    """The fields of an `agent` block, or what a call of `llm.agent` has in their place."""
    if type(node) is tree.TaggedBlock and node.tag == "agent":
        named = library.named_fields(node.body) if type(node.body) is tree.TableLiteral else None
        return named and {name: field.value for name, field in named.items()}
    if type(node) is tree.Call and library.builtin_name(node.callee, scopes) == "llm.agent":
        given = dict(zip(("name", "config", "flow", "options"), node.arguments, strict=False))
        if type(flow := given.get("flow")) is tree.Constant and flow.value is None:
            del given["flow"]
        return given | {"params": _field(given.get("options"), "params")}
    return None


def _field(table: tree.Expression | None, name: str) -> tree.Expression | None:
    named = library.named_fields(table) if type(table) is tree.TableLiteral else None
    return named[name].value if named and name in named else None


class _Agents:
    def __init__(
        self,
        stub: Stub,
        scopes: Scopes,
        values: StubValues,
        runtime: str,
        sets_defaults: bool,
        externs: list[Extern],
    ) -> None:
        self._stub, self._scopes, self._values = stub, scopes, values
        self._runtime, self._externs = runtime, externs
        self._sets_defaults = sets_defaults  # Which may give any agent an `output`.

    def declare(self, name: str, fields: dict[str, Any]) -> None:
        config = self._resolved(fields.get("config") or fields.get("fn"))
        answer = self._answer(fields, config, class_name(f"{name}_result"))
        parameters = self._typed(fields.get("params"), name) or self._parameters(fields, config)
        signature = f"def {name}({parameters}) -> {answer}: ..."
        self._stub.add(f"@{self._decorator}\n{signature}")

    @cached_property
    def _decorator(self) -> str:
        if not self._externs:
            return self._stub.imported("typed_agent", self._runtime)
        bind = declare_bind(self._stub, self._externs)
        return f"{self._stub.imported('typed_agent_with', self._runtime)}({bind})"

    def _resolved(self, node: tree.Expression | None) -> tree.Expression | None:
        """Through a name that is read only here, so that nothing else can change its table."""
        variable = self._scopes.variable_of(node)
        value = variable and variable.fixed_value
        if variable and value and (len(variable.reads) == 1 or type(value) is tree.Function):
            return value
        return node

    def _typed(self, params: tree.Expression | None, title: str) -> str | None:
        """The parameters of a `params` table with types, if Python can name them all."""
        params = self._resolved(params)
        named = library.named_fields(params) if type(params) is tree.TableLiteral else None
        if not named or not all(name.isascii() and name.isidentifier() for name in named):
            return None
        types = {name: self._type_of(each.value, f"{title}_{name}") for name, each in named.items()}
        # Python allows no default before a required parameter.
        needed = max(
            (place + 1 for place, each in enumerate(types.values()) if not each[1]), default=0
        )
        return ", ".join(
            f"{python_name(name)}: {types[name][0]}{' = ...' * (place >= needed)}"
            for place, name in enumerate(types)
        )

    def _type_of(self, spec: tree.Expression, title: str) -> tuple[str, bool]:
        """A spec's annotation, and whether it may be left out."""
        from leia_runtime.tooling import field_type, file_as_any

        try:
            data, lists = file_as_any(self._values.data(spec))
            kind = field_type(data, "")
        except (NotLiteral, LeiaError):
            return self._stub.imported("Any"), True
        if lists is None:
            return self._stub.of_annotation(kind.annotation(), title), kind.optional
        files = f"{'list[' * lists}{self._stub.imported('File', self._runtime)}{']' * lists}"
        return files + " | None" * kind.optional, kind.optional

    def _parameters(self, fields: dict[str, Any], config: tree.Expression | None) -> str:
        anything = partial(self._stub.imported, "Any")
        try:
            if fields.get("params") is not None:
                names = self._values.data(fields["params"])
            elif type(config) is tree.Function and not config.variadic:
                names = [parameter.name for parameter in config.parameters]
            elif config is None and "flow" not in fields:
                is_fixed = "user" in fields or "messages" in fields
                return "" if is_fixed else f"user: {anything()}, /"
            else:
                raise NotLiteral
            usable = {name for name in names if type(name) is str and name.isidentifier()}
            if type(names) is not list or len(usable) != len(names):
                raise NotLiteral
        except (NotLiteral, TypeError):
            return f"*args: {anything()}, **kwargs: {anything()}"
        # Leia lets a caller leave arguments out. Only the first is surely needed.
        return ", ".join(
            f"{python_name(name)}: {anything()}{' = ...' * (place > 0)}"
            for place, name in enumerate(names)
        )

    def _answer(self, fields: dict[str, Any], config: tree.Expression | None, title: str) -> str:
        try:
            if "flow" in fields:
                raise NotLiteral
            if config is None:
                outputs = [fields.get("output")]
            elif type(config) is tree.Function:
                tables = [each for each in returned_by(config) if not tree.is_nil(each)]
                outputs = list(map(self._output_of, tables))
            else:
                raise NotLiteral
            shapes = [output and self._values.data(output) for output in outputs]
            if not shapes or shapes.count(shapes[0]) != len(shapes):
                raise NotLiteral
            if outputs[0] and _holds_class(shapes[0]):
                return self._type_of(outputs[0], title)[0]
            if type(shapes[0]) not in (dict, list) and self._sets_defaults:
                raise NotLiteral
            if is_output_spec(shapes[0]):
                return self._stub.of_schema(normalised(shapes[0]), title)
        except (NotLiteral, LeiaError):
            return self._stub.imported("Any")
        return self._stub.of_example(shapes[0], title) if type(shapes[0]) in (dict, list) else "str"

    def _output_of(self, table: tree.Expression) -> tree.Expression | None:
        if type(table) is not tree.TableLiteral or library.named_fields(table) is None:
            raise NotLiteral
        return _field(table, "output")
