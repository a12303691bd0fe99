"""The `.pyi` file of a module that exports agents: their parameters and their answers' types."""

from __future__ import annotations

from collections.abc import Iterator
from keyword import iskeyword
from typing import Any

from leia_runtime.shapes.keywords import is_output_schema
from leia_runtime.shapes.schemas import normalised
from leia_runtime.values.names import python_name

from ..analysis import library
from ..analysis.facts import Facts
from ..analysis.scopes import Scopes
from ..source import SourceFile
from ..syntax import tree
from . import layout
from .literals import string_literal

_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
# An example's number may come back with a fraction, whatever the example has.
_EXAMPLES = {str: "str", int: "float", float: "float", bool: "bool"}


class _NotLiteral(Exception):
    """The value is known only when the program runs."""


def emit_stub(
    exported: dict[str, tree.Expression | None],
    facts: Facts,
    source: SourceFile,
    runtime: str,
) -> str | None:
    """`exported` has each name that Python can import, with its value if that never changes."""
    scopes = facts.scopes
    agents = {
        name: fields for name in exported if (fields := _agent_fields(exported[name], scopes))
    }
    if not agents:
        return None
    nodes = tree.walk(tree.Block(facts.leading + facts.main))
    keys = (library.field_name(node.key) for node in nodes if type(node) is tree.Index)
    stub = _Stub(scopes, set(exported), sets_defaults="agent_defaults" in keys)
    for name, fields in agents.items():
        stub.declare_agent(name, fields)
    anything, others = stub.imported("Any"), [
        f"__all__ = [{', '.join(map(string_literal, exported))}]"
    ]
    for name, value in exported.items():
        if type(value) is tree.Function:
            names = [python_name(each.name) for each in value.parameters]
            usable = names if len({*names, "_"}) > len(names) else []
            parameters = "".join(f"{each}: {anything} = ..., " for each in usable)
            stub.add(f"def {name}({parameters}*_: {anything}) -> {anything}: ...")
        elif name not in agents:
            others.append(f"{name}: {anything}")
    if facts.interface.is_open:
        stub.add(f"def __getattr__(name: str) -> {anything}: ...")
    head = layout.render(source, stub.imports(runtime))[0].rstrip()
    parts = [head, "\n".join(others), *stub.parts]
    text = "\n\n".join(filter(None, parts)) + "\n"
    if max(map(len, text.split("\n")[1:])) <= layout.WIDTH and text.isascii():
        return text
    import black

    return black.format_str(text, mode=black.Mode(line_length=layout.WIDTH, is_pyi=True))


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


def _returned(node: tree.Node) -> Iterator[tree.Expression]:
    """The first value of each of a function's own `return` statements, unless it is nil."""
    for child in tree.children(node):
        if type(child) is tree.Return:
            yield from (
                value
                for value in child.values[:1]
                if not (type(value) is tree.Constant and value.value is None)
            )
        elif not isinstance(child, tree.Expression):
            yield from _returned(child)


class _Stub:
    def __init__(self, scopes: Scopes, taken: set[str], sets_defaults: bool) -> None:
        self.parts: list[str] = []
        self._scopes, self._taken = scopes, taken
        self._imported: dict[str, str] = {}
        self._sets_defaults = sets_defaults  # Which may give any agent an `output`.

    def add(self, text: str) -> None:
        if self.parts and text.endswith(": ...") and self.parts[-1].endswith(": ..."):
            self.parts[-1] += f"\n{text}"  # As black has it.
        else:
            self.parts.append(text)

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def imported(self, name: str) -> str:
        if name not in self._imported:
            self._imported[name] = self._fresh(name)
        return self._imported[name]

    def imports(self, runtime: str) -> list[layout.Statement]:
        typing = dict(self._imported)
        ours = {"typed_agent": typing.pop("typed_agent")}
        return [
            *layout.imports_from("typing", typing, layout.AFTER_BLANK),
            *layout.imports_from(runtime, ours, layout.AFTER_BLANK),
        ]

    def declare_agent(self, name: str, fields: dict[str, Any]) -> None:
        config = self._resolved(fields.get("config") or fields.get("fn"))
        title = "".join(word[:1].upper() + word[1:] for word in name.split("_"))
        answer = self._answer(fields, config, f"{title}Result".lstrip("0123456789"))
        signature = f"def {name}({self._parameters(fields, config)}) -> {answer}: ..."
        self.add(f"@{self.imported('typed_agent')}\n{signature}")

    def _resolved(self, node: tree.Expression | None) -> tree.Expression | None:
        """Through a name that is read only here, so that nothing else can change its table."""
        variable = self._scopes.variable_of(node)
        value = variable and variable.fixed_value
        if variable and value and (len(variable.reads) == 1 or type(value) is tree.Function):
            return value
        return node

    def _parameters(self, fields: dict[str, Any], config: tree.Expression | None) -> str:
        anything = self.imported("Any")
        try:
            if fields.get("params") is not None:
                names = self._data(fields["params"])
            elif type(config) is tree.Function and not config.variadic:
                names = [parameter.name for parameter in config.parameters]
            elif config is None and "flow" not in fields:
                is_fixed = "user" in fields or "messages" in fields
                return "" if is_fixed else f"user: {anything}, /"
            else:
                raise _NotLiteral
            usable = {name for name in names if type(name) is str and name.isidentifier()}
            if type(names) is not list or len(usable) != len(names):
                raise _NotLiteral
        except (_NotLiteral, TypeError):
            return f"*args: {anything}, **kwargs: {anything}"
        # Leia lets a caller leave arguments out. Only the first is surely needed.
        return ", ".join(
            f"{python_name(name)}: {anything}{' = ...' * (place > 0)}"
            for place, name in enumerate(names)
        )

    def _answer(self, fields: dict[str, Any], config: tree.Expression | None, title: str) -> str:
        try:
            if "flow" in fields:
                raise _NotLiteral
            if config is None:
                outputs = [fields.get("output")]
            elif type(config) is tree.Function:
                outputs = [self._output_of(table) for table in _returned(config.body)]
            else:
                raise _NotLiteral
            shapes = [output and self._data(output) for output in outputs]
            if not shapes or shapes.count(shapes[0]) != len(shapes):
                raise _NotLiteral
            if type(shapes[0]) not in (dict, list) and self._sets_defaults:
                raise _NotLiteral
        except _NotLiteral:
            return self.imported("Any")
        if is_output_schema(shapes[0]):
            return self._of_schema(normalised(shapes[0]), title)
        return self._of_example(shapes[0], title) if type(shapes[0]) in (dict, list) else "str"

    def _output_of(self, table: tree.Expression) -> tree.Expression | None:
        if type(table) is not tree.TableLiteral or library.named_fields(table) is None:
            raise _NotLiteral
        return _field(table, "output")

    def _data(self, node: tree.Expression | None) -> Any:
        """A literal as the plain data that the runtime makes of it."""
        match self._resolved(node):
            case tree.Constant(value):
                return value
            case tree.Unary("-", tree.Constant(int() | float() as number)):
                return -number
            case tree.Call(callee, [spec]) if (
                library.builtin_name(callee, self._scopes) == "llm.schema"
            ):
                return normalised(self._data(spec))
            case tree.TableLiteral(fields, is_list) as table:
                if (fields or is_list) and all(field.key is None for field in fields):
                    return [self._data(field.value) for field in fields]
                if (named := library.named_fields(table)) is not None:
                    members = {name: self._data(field.value) for name, field in named.items()}
                    return {name: value for name, value in members.items() if value is not None}
        raise _NotLiteral

    def _of_example(self, example: Any, title: str) -> str:
        if type(example) is list:
            return f"list[{self._of_example(example[0] if example else None, f'{title}Item')}]"
        if type(example) is dict and example:
            members = {key: self._of_example(example[key], _within(title, key)) for key in example}
            return self._typed_dict(title, members)
        return _EXAMPLES.get(type(example)) or self.imported("Any")

    def _of_schema(self, schema: Any, title: str) -> str:
        if type(schema) is not dict:
            return self.imported("Any")
        kind, values = schema.get("type"), schema.get("enum")
        if schema.get("nullable") is True:
            return f"{self._of_schema(schema | {'nullable': False}, title)} | None"
        choices = schema.get("anyOf") or schema.get("oneOf") if kind is None else None
        if type(kind) is list:
            choices = [schema | {"type": each} for each in kind]
        if type(choices) is list and choices:
            return " | ".join(dict.fromkeys(self._of_schema(each, title) for each in choices))
        if kind == "string" and type(values) is list and {*map(type, values)} == {str}:
            return f"{self.imported('Literal')}[{', '.join(map(string_literal, values))}]"
        if kind == "array":
            item = None if "prefixItems" in schema else schema.get("items")
            return f"list[{self._of_schema(item, f'{title}Item')}]"
        if kind == "object":
            return self._of_object(schema, title)
        return _SCALARS.get(str(kind)) or self.imported("Any")

    def _of_object(self, schema: dict[str, Any], title: str) -> str:
        properties, required = schema.get("properties"), schema.get("required")
        if type(properties) is not dict or not properties:
            return f"dict[str, {self.imported('Any')}]"
        members = {}
        for key, member in properties.items():
            members[key] = annotation = self._of_schema(member, _within(title, key))
            if type(required) is not list or key not in required:
                nullable = f"{annotation.removesuffix(' | None')} | None"
                members[key] = f"{self.imported('NotRequired')}[{nullable}]"
        return self._typed_dict(title, members)

    def _typed_dict(self, title: str, members: dict[str, str]) -> str:
        name, base = self._fresh(title), self.imported("TypedDict")
        if all(_is_attribute(key) for key in members):
            rows = "".join(f"\n    {key}: {annotation}" for key, annotation in members.items())
            self.add(f"class {name}({base}):{rows}")
        else:
            rows = ", ".join(f"{string_literal(key)}: {members[key]}" for key in members)
            self.add(f'{name} = {base}("{name}", {{{rows}}})')
        return name


def _is_attribute(key: str) -> bool:
    return key.isascii() and key.isidentifier() and not iskeyword(key) and key[:2] != "__"


def _within(title: str, key: str) -> str:
    return title + "".join(filter(str.isalnum, key.title().encode("ascii", "ignore").decode()))
