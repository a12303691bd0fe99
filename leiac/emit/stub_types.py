"""A stub's imports, and its classes: those of shapes, and TypedDicts for examples and schemas."""

from keyword import iskeyword
from typing import Any

from . import layout
from .literals import string_literal
from .stub_values import StubValues
from .type_text import TypeText, class_name, data_text

_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
# An example's number may come back with a fraction, whatever the example has.
_EXAMPLES = {str: "str", int: "float", float: "float", bool: "bool"}


class Stub:
    """`taken` has the names that an import or a class of the stub's own must not have."""

    def __init__(self, values: StubValues, taken: set[str]) -> None:
        self.parts: list[str] = []
        self.classes: dict[type, str] = {}
        self._values, self._taken = values, taken
        self._imported: dict[str, dict[str, str]] = {}
        self._declared: set[type] = set()
        self._protocols: dict[tuple[str, str], str] = {}

    def add(self, text: str) -> None:
        if self.parts and text.endswith(": ...") and self.parts[-1].endswith(": ..."):
            self.parts[-1] += f"\n{text}"  # As black has it.
        else:
            self.parts.append(text)

    def fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def imported(self, name: str, module: str = "typing") -> str:
        names = self._imported.setdefault(module, {})
        if name not in names:
            names[name] = self.fresh(name)
        return names[name]

    def imports(self, runtime: str) -> list[layout.Statement]:
        """As isort has them: Python's, then the runtime's, then those of the package."""

        def section(module: str) -> int:
            return 2 if module[0] == "." else int(module == runtime)

        lines, last = [], None
        for module in sorted(self._imported, key=lambda each: (section(each), each)):
            origin = layout.NOWHERE if section(module) == last else layout.AFTER_BLANK
            lines += layout.imports_from(module, self._imported[module], origin)
            last = section(module)
        return lines

    def of_annotation(
        self, annotation: Any, title: str, hidden: frozenset[str] = frozenset()
    ) -> str:
        """`title` names a shape that has no name. `hidden` has the fields of the class around."""

        def shape(kind: type) -> str:
            if (name := self.of_shape(kind, title)) in hidden:
                self.add(f"{(alias := self.fresh(f'_{name}'))} = {name}")
                return alias
            return name

        return TypeText(lambda module, name: self.imported(name, module), shape).of(annotation)

    def of_shape(self, kind: Any, title: str) -> str:
        if kind in self._values.imported:
            module, name = self._values.imported[kind]
            return self.imported(name, module)
        if kind not in self.classes:
            self.classes[kind] = self.fresh(f"_{class_name(self._values.own[kind] or title)}")
        if kind not in self._declared:
            self._declared.add(kind)
            name, fields = self.classes[kind], kind.__dataclass_fields__
            rows = "".join(
                f"\n    {key}: {self.of_annotation(each.type, f'{name}_{key}', frozenset(fields))}"
                + " = ..." * (each.default is None)
                for key, each in fields.items()
            )
            decorator = self.imported("dataclass", "dataclasses")
            self.add(f"@{decorator}(kw_only=True)\nclass {name}:{rows or ' ...'}")
        return self.classes[kind]

    def protocol(self, title: str, parameters: str) -> str:
        """A class for the functions that can be called so. Tools that are alike share one."""
        if (title, parameters) not in self._protocols:
            name = self._protocols[title, parameters] = self.fresh(title)
            call = f"def __call__({parameters}) -> object: ..."
            self.parts.append(f"class {name}({self.imported('Protocol')}):\n    {call}\n")
        return self._protocols[title, parameters]

    def of_example(self, example: Any, title: str) -> str:
        if type(example) is list:
            return f"list[{self.of_example(example[0] if example else None, f'{title}Item')}]"
        if type(example) is dict and example:
            members = {key: self.of_example(example[key], _within(title, key)) for key in example}
            return self._typed_dict(title, members)
        return _EXAMPLES.get(type(example)) or self.imported("Any")

    def of_schema(self, schema: Any, title: str) -> str:
        if type(schema) is not dict:
            return self.imported("Any")
        kind, values = schema.get("type"), (
            [schema["const"]] if "const" in schema else schema.get("enum")
        )
        if schema.get("nullable") is True:
            return f"{self.of_schema(schema | {'nullable': False}, title)} | None"
        choices = schema.get("anyOf") or schema.get("oneOf") if kind is None else None
        if type(kind) is list:
            choices = [schema | {"type": each} for each in kind]
        if type(choices) is list and choices:
            records = [each for each in choices if type(each) is dict and "properties" in each]
            titles = (
                f"{title}{records.index(each) + 1}" if each in records[1:] else title
                for each in choices
            )
            return " | ".join(dict.fromkeys(map(self.of_schema, choices, titles)))
        if kind in ("string", None) and type(values) is list and {*map(type, values)} == {str}:
            return f"{self.imported('Literal')}{data_text(values)}"
        if kind == "array":
            item = None if "prefixItems" in schema else schema.get("items")
            return f"list[{self.of_schema(item, f'{title}Item')}]"
        if kind == "object":
            return self._of_object(schema, title)
        return _SCALARS.get(str(kind)) or self.imported("Any")

    def _of_object(self, schema: dict[str, Any], title: str) -> str:
        properties, required = schema.get("properties"), schema.get("required")
        if type(properties) is not dict or not properties:
            return f"dict[str, {self.imported('Any')}]"
        members = {}
        for key, member in properties.items():
            members[key] = annotation = self.of_schema(member, _within(title, key))
            if type(required) is not list or key not in required:
                nullable = f"{annotation.removesuffix(' | None')} | None"
                members[key] = f"{self.imported('NotRequired')}[{nullable}]"
        return self._typed_dict(title, members)

    def _typed_dict(self, title: str, members: dict[str, str]) -> str:
        name, base = self.fresh(title), self.imported("TypedDict")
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
