"""Python's annotations as JSON Schema, and JSON data as values of those types."""

from __future__ import annotations

import re
from collections import abc
from collections.abc import Callable
from enum import Enum
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    NotRequired,
    Required,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

from ..values.kinds import Opaque
from ..values.table import Table
from .checking import Checker
from .foreign import by_pydantic, needs_pydantic, noted
from .keywords import Schema, classes_in

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_COLLECTIONS: dict[Any, Callable[[Any], Any]] = {
    **dict.fromkeys([list, abc.Sequence, abc.Iterable, abc.Collection], list),
    **{set: set, abc.Set: set, frozenset: frozenset, tuple: tuple},
}


def _as_it_is(data: Any) -> Any:
    return data


class Form(NamedTuple):
    """A type's schema, and what makes a value of it from data that fits the schema."""

    schema: Schema
    read: Callable[[Any], Any] = _as_it_is


class Member(NamedTuple):
    annotation: Any
    required: bool


class Forms:
    """Makes forms that share the `$defs` of one schema.

    If `lenient`, reading drops a key that a record does not name. Otherwise it is refused.
    """

    def __init__(self, lenient: bool = False) -> None:
        self._lenient = lenient
        self.definitions: Schema = {}
        self._open: list[type] = []

    def fits(self, data: Any, schema: Schema) -> bool:
        whole = {"$schema": "", "$defs": self.definitions}
        try:
            return Checker(whole, from_script=True).passes(data, schema)
        except re.error:
            return False

    def of(self, annotation: Any) -> Form:
        origin, parts = get_origin(annotation) or annotation, get_args(annotation)
        if annotation in (Any, object):
            return Form({})
        if needs_pydantic(annotation):
            return Form(*by_pydantic(annotation, self.definitions))
        if origin is Annotated:
            schema, read = self.of(parts[0])
            for note in reversed(parts[1:]):
                if type(note) is str:
                    schema = schema | {"description": note}
                elif hasattr(note, "added_to"):  # The `Field` of a shape.
                    schema = note.added_to(schema)
                else:
                    schema = noted(schema, note)
            return Form(schema, read)
        if origin in (Union, UnionType):
            return self._union(parts)
        if origin is Literal and None in parts and len(parts) > 1:
            values = tuple(part for part in parts if part is not None)
            return self._union((cast(Any, Literal)[values], NoneType))
        if origin is Literal:
            return _choice(parts)
        if origin in _SCALARS:
            return Form({"type": _SCALARS[origin]}, origin if origin in (int, float) else _as_it_is)
        if origin is tuple and parts and parts[-1] is not ...:
            return self._tuple(parts)
        if origin in _COLLECTIONS:
            item, collect = self.of(parts[0] if parts else Any), _COLLECTIONS[origin]
            schema = {"type": "array", "items": item.schema}
            return Form(schema, lambda data: collect(map(item.read, data)))
        if origin in (dict, abc.Mapping) and (not parts or parts[0] in (str, Any)):
            item = self.of(parts[1] if parts else Any)
            schema = {"type": "object", "additionalProperties": item.schema}
            return Form(schema, lambda data: {key: item.read(data[key]) for key in data})
        if origin in (Required, NotRequired):
            return self.of(parts[0])
        if hasattr(annotation, "__supertype__"):
            return self.of(annotation.__supertype__)
        return self._class(annotation)

    def _union(self, parts: tuple[Any, ...]) -> Form:
        forms = [self.of(part) for part in parts]
        not_null = [form for form, part in zip(forms, parts, strict=True) if part is not NoneType]

        def read(data: Any) -> Any:
            if data is not None and len(not_null) == 1:
                return not_null[0].read(data)
            fitting = [form for form in forms if self.fits(data, form.schema)]
            return min(fitting, key=lambda form: _unnamed(data, form.schema)).read(data)

        return Form({"anyOf": [form.schema for form in forms]}, read)

    def _tuple(self, parts: tuple[Any, ...]) -> Form:
        forms, size = [self.of(part) for part in parts], len(parts)
        schemas = [form.schema for form in forms]
        alike = schemas.count(schemas[0]) == size
        items = {"items": schemas[0]} if alike else {"prefixItems": schemas, "items": {}}
        return Form(
            {"type": "array", **items, "minItems": size, "maxItems": size},
            lambda data: tuple(form.read(item) for form, item in zip(forms, data, strict=True)),
        )

    def _class(self, kind: Any) -> Form:
        import dataclasses

        from .instances import TEXTS, json_name

        if kind in TEXTS:
            named, read = TEXTS[kind]
            return Form({"type": "string"} | ({"format": named} if named else {}), read)
        if isinstance(kind, type) and issubclass(kind, Enum):
            return _choice(tuple(kind))
        if hasattr(kind, "__required_keys__"):  # A TypedDict, of `typing_extensions` too.
            # The class cannot see these marks if its annotations are strings.
            marks: dict[Any, bool] = {Required: True, NotRequired: False}
            needed = {
                name: marks.get(get_origin(hint), name in kind.__required_keys__)
                for name, hint in get_type_hints(kind, include_extras=True).items()
            }
        elif isinstance(kind, type) and dataclasses.is_dataclass(kind):
            absent = dataclasses.MISSING
            fields = [field for field in dataclasses.fields(kind) if field.init]
            needed = {each.name: each.default is each.default_factory is absent for each in fields}
        else:
            raise TypeError(f"a model cannot give a value of the type {kind!r}")
        if kind in self._open:
            raise TypeError(f"{kind.__name__} holds itself: use a pydantic model for that")
        self._open.append(kind)
        hints = get_type_hints(kind, include_extras=True)
        names = {json_name(kind, name): name for name in needed}
        form = self.record({key: Member(hints[name], needed[name]) for key, name in names.items()})
        self._open.pop()
        return Form(
            form.schema, lambda data: kind(**{names[k]: v for k, v in form.read(data).items()})
        )

    def record(self, members: dict[str, Member], others: Form | None = None) -> Form:
        """Named members, read as a dict. `others` is the form of any that it does not name."""
        forms = {name: self.of(member.annotation) for name, member in members.items()}
        required = [name for name, member in members.items() if member.required]

        def read(data: dict[str, Any]) -> dict[str, Any]:
            if others is None and (unknown := data.keys() - forms.keys()):
                if not self._lenient:
                    raise ValueError(f'there is no field "{min(unknown)}"')
                data = {name: data[name] for name in data if name in forms}
            found = {}
            for name, value in data.items():
                form = forms.get(name) or others or Form({})
                # A null that the type does not allow stands for a member that was left out.
                if value is not None or self.fits(None, form.schema):
                    found[name] = form.read(value)
            return dict.fromkeys(required) | found  # A null, which a table cannot hold.

        schema = {
            "type": "object",
            "properties": {name: form.schema for name, form in forms.items()},
            "required": required,
            "additionalProperties": others.schema if others else False,
        }
        return Form(schema, read)


def form_of(output: Any) -> Form:
    """The whole schema of an output, and what makes its instances.

    `output` is a class, another annotation, or a table that holds a shape, such as `[Invoice]`.
    """
    if isinstance(output, Table):
        if not (shapes := [each for each in classes_in(output) if isinstance(each, Opaque)]):
            raise TypeError("write Python's classes as an annotation, such as list[Invoice]")
        output = cast(Any, shapes[0])._annotation_of(output)
    forms = Forms(lenient=True)
    schema, read = forms.of(output)
    return Form(schema | ({"$defs": forms.definitions} if forms.definitions else {}), read)


def _unnamed(data: Any, schema: Schema) -> int:
    """How many keys reading would drop. Of a union's records, the one that drops fewest wins."""
    if type(data) is list and type(schema.get("items")) is dict:
        return sum(_unnamed(item, schema["items"]) for item in data)
    known = schema.get("properties")
    if type(data) is not dict or known is None:
        return 0
    return sum(_unnamed(data[key], known[key]) if key in known else 1 for key in data)


def _choice(values: tuple[Any, ...]) -> Form:
    from .instances import plain

    data = [plain(value) for value in values]
    kinds = {_SCALARS.get(type(item)) for item in data}
    typed = {"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {}
    return Form(typed | {"enum": data}, lambda item: values[data.index(item)])
