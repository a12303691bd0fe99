"""From the spec of a shape's field, such as `["date?"]`, to its Python annotation.

The compiler prints these annotations and the interpreter uses them as they are. Both then get
their JSON Schema from `classes.py`, so they send the same request.
"""

import operator
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import reduce
from types import GenericAlias, NoneType
from typing import Annotated, Any, Literal, NamedTuple, cast, get_args, get_origin

from ..values.jsontext import dumps
from ..values.kinds import type_name
from .checking import Checker
from .classes import form_of
from .instances import plain
from .keywords import Schema, is_keyword, schema_type
from .limits import limited_types
from .schemas import SpecError, completed, named_type, near_keyword, normalised, suits

# By the `format` of a type name's schema, or else by its `type`.
_NAMED: dict[str | None, Any] = {
    **{"string": str, "integer": int, "number": float, "boolean": bool, "null": NoneType},
    **{"decimal": Decimal, "date": date, "date-time": datetime},
    **{"array": list[Any], "object": dict[str, Any], None: Any},
}
# What the limits on a field of each type are held against.
_LIMITED_AS: dict[Any, tuple[type, ...]] = {
    str: (str,),
    int: (int,),
    float: (int,),
    bool: (),
    date: (),
    datetime: (),
    Decimal: (int, str),
    list: (list,),
}
_NOTES = ("title", "description", "default")
_FOR_A_RECORD = "For a record, write shape {...}"


class Field:
    """In `Annotated`: a field's JSON Schema keywords, and its JSON name if that is another."""

    def __init__(self, /, alias: str | None = None, **keywords: Any) -> None:
        self.alias, self.schema_keywords = alias, keywords

    def __repr__(self) -> str:
        given = ({} if self.alias is None else {"alias": self.alias}) | self.schema_keywords
        return f"Field({', '.join(f'{name}={value!r}' for name, value in given.items())})"

    def added_to(self, schema: Schema) -> Schema:
        """The limits of an optional value go on the choice that is not null."""
        keywords = self.schema_keywords
        value, *others = schema.get("anyOf") or [None]
        if others != [{"type": "null"}]:
            return schema | keywords
        notes = {key: keywords[key] for key in keywords if key in _NOTES}
        limits = {key: keywords[key] for key in keywords if key not in _NOTES}
        return schema | {"anyOf": [value | limits, *others]} | notes

    # Pydantic, and so FastAPI, calls these two. Its core schemas are plain dicts.

    def __get_pydantic_core_schema__(self, source: Any, handler: Callable[[Any], Any]) -> Any:
        def checked(value: Any) -> Any:
            checker = Checker({"allOf": [self.schema_keywords]})
            if value is not None and (fault := checker.fault(plain(value))):
                raise ValueError(fault.removeprefix('field "" '))
            return value

        function = {"type": "no-info", "function": checked}
        return {"type": "function-after", "function": function, "schema": handler(source)}

    def __get_pydantic_json_schema__(self, core: Any, handler: Callable[[Any], Schema]) -> Schema:
        return self.added_to(handler(core))


class FieldType(NamedTuple):
    bare: Any
    keywords: Schema = {}
    optional: bool = False

    def annotation(self, alias: str | None = None) -> Any:
        kind = _union([self.bare, NoneType]) if self.optional else self.bare
        if alias is None and not self.keywords:
            return kind
        return Annotated[kind, Field(alias, **self.keywords)]


def field_type(spec: Any, path: str) -> FieldType:
    """`spec` is plain data, in which a shape is its class. Raises SpecError."""
    if isinstance(spec, type):
        return FieldType(spec)
    if type(spec) is str and spec.strip(" ?"):
        schema = named_type(spec, path)
        return FieldType(_NAMED[schema.get("format", schema.get("type"))], {}, spec.endswith("?"))
    if type(spec) is list:
        if len(spec) > 1:
            normalised(spec, path)  # Which refuses it, and shows what to write.
        return FieldType(_list_of(spec[0] if spec else "any", path))
    if type(spec) is dict:
        return _of_keywords(spec, path)
    found = dumps(spec) if type(spec) in (str, int, float, bool) else f"a {type_name(spec)} value"
    raise SpecError(path, f'needs a type such as "string" or "int", not {found}')


def _list_of(item: Any, path: str) -> Any:
    return GenericAlias(list, field_type(item, f"{path}[]").annotation())


def _literal(*values: Any) -> Any:
    return cast(Any, Literal)[values]


def _union(members: list[Any]) -> Any:
    # Python caches `Literal[...] | None`, and may give back one whose values have another order.
    if get_origin(members[0]) is Literal and members[1:] == [NoneType]:
        return _literal(*get_args(members[0]), None)
    return Any if Any in members else reduce(operator.or_, dict.fromkeys(members))


def _of_keywords(spec: Schema, path: str) -> FieldType:
    for key, value in spec.items():
        if type(key) is not str or not is_keyword(key):
            fault = f"has the unknown keyword {dumps(key)}{near_keyword(str(key))}"
            raise SpecError(path, f"{fault}. {_FOR_A_RECORD}")
        if not suits(key, value):
            shown = dumps(_as_data(value))[:60]
            raise SpecError(path, f"cannot have {shown} as its {key}. {_FOR_A_RECORD}")
    rest = dict(spec)
    bare, keywords, optional = _take_type(rest, path)
    optional |= rest.pop("optional", False) or rest.get("required") is False
    if rest.pop("nullable", False):
        bare = _union([bare, NoneType])
    kinds = {type(value) for value in rest.get("enum", ())}
    if kinds and kinds <= ({str, int, bool} if bare is Any else {str, int, bool} & {bare}):
        bare = _literal(*rest.pop("enum"))
    for key in rest:
        wanted = limited_types(key)
        if wanted and set(wanted).isdisjoint(_LIMITED_AS.get(get_origin(bare) or bare, wanted)):
            raise SpecError(path, f"has {key}, which does not apply to its type")
    return FieldType(bare, keywords | completed(_as_data(rest), path), optional)


def _take_type(keywords: Schema, path: str) -> FieldType:
    """Remove the keywords that say what type a field has, and give that."""
    kind = keywords.pop("type", None)
    if schema_type(kind) == "array" and "items" in keywords and "prefixItems" not in keywords:
        return FieldType(_list_of(keywords.pop("items"), path))
    if type(kind) is list and len(kind) > 1 and all(map(schema_type, kind)):
        return _one_of(kind, path)
    if kind is not None:
        return field_type(kind, path)
    if keywords.get("anyOf"):
        return _one_of(keywords.pop("anyOf"), path)
    if keywords.keys() & {"enum", "const", "oneOf", "allOf"} or not keywords:
        return FieldType(Any)
    raise SpecError(path, f"has no type. {_FOR_A_RECORD}")


def _one_of(specs: list[Any], path: str) -> FieldType:
    return FieldType(_union([field_type(spec, path).annotation() for spec in specs]))


def _as_data(value: Any) -> Any:
    """A keyword's value, with each shape in it as its schema."""
    if isinstance(value, type):
        return form_of(value).schema
    if type(value) is dict:
        return {str(key): _as_data(item) for key, item in value.items()}
    if type(value) is list:
        return [*map(_as_data, value)]
    return value if type(value) in (NoneType, str, int, float, bool) else type_name(value)
