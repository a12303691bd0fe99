"""The words of a schema, and telling apart an example, a JSON Schema and a class."""

from typing import Any, TypeAlias, get_origin

from ..values.convert import check_depth
from ..values.results import Value
from ..values.table import Table

Schema: TypeAlias = dict[str, Any]

_JSON_TYPES = {
    **dict.fromkeys(["string", "str", ""], "string"),
    **dict.fromkeys(["number", "num", "float", "double"], "number"),
    **dict.fromkeys(["integer", "int"], "integer"),
    **dict.fromkeys(["boolean", "bool"], "boolean"),
    **dict.fromkeys(["object", "table"], "object"),
    **dict.fromkeys(["array", "list"], "array"),
    "null": "null",
}
# Every name that a field's type may have, with its schema.
TYPE_NAMES: dict[str, Schema] = {
    **{name: {"type": kind} for name, kind in _JSON_TYPES.items()},
    "decimal": {"type": "string", "format": "decimal"},
    "date": {"type": "string", "format": "date"},
    "datetime": {"type": "string", "format": "date-time"},
    "any": {},
}

# The `type` of a `file` parameter, as a fault names it. It is never sent.
FILE_TYPE = "image or PDF"

COMBINATIONS = ("anyOf", "oneOf", "allOf")
# A schema has at least one of these.
_TELLING = frozenset(["$schema", "$ref", "type", "properties", *COMBINATIONS])
_MADE_SPECS = (
    {"type", "properties", "required", "additionalProperties"},
    {"type", "enum"},
    {"anyOf"},
)
DEFINITIONS = ("$defs", "definitions")
# The keywords that hold a schema, a list of schemas, and a table of schemas by name.
HOLD_ONE = (
    "items",
    "additionalProperties",
    "contains",
    "propertyNames",
    "not",
    "if",
    "then",
    "else",
)
HOLD_LIST = (*COMBINATIONS, "prefixItems")
HOLD_NAMED = ("properties", "patternProperties", *DEFINITIONS)

_NUMBER, _ANY = (int, float), (object,)
_COUNTS = ("Items", "Length", "Properties", "Contains")
# All that a schema may hold, each with the types of its value. The checker heeds every keyword
# here that limits a value. `fields` and `optional` are shorthands of ours.
KEYWORDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(["type", "default", "const", "discriminator"], _ANY),
    **dict.fromkeys(["title", "description", "format", "pattern"], (str,)),
    **dict.fromkeys(["contentMediaType", "contentEncoding"], (str,)),
    **dict.fromkeys(["optional", "nullable", "uniqueItems"], (bool,)),
    **dict.fromkeys(["deprecated", "readOnly", "writeOnly"], (bool,)),
    **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], _NUMBER),
    **dict.fromkeys(
        ["multipleOf", *(end + of for end in ("min", "max") for of in _COUNTS)], _NUMBER
    ),
    **dict.fromkeys(HOLD_ONE, _ANY),
    **dict.fromkeys([*HOLD_LIST, "enum", "examples"], (list,)),
    **dict.fromkeys([*HOLD_NAMED, "fields", "dependentRequired"], (dict,)),
    "required": (list, bool),
}


def schema_type(name: Any) -> str | None:
    """JSON Schema's name for one of its types, in any of our spellings."""
    return _JSON_TYPES.get(name.strip().lower()) if type(name) is str else None


def takes_files(schema: Any) -> bool:
    """Whether a parameter is a file, or a list of them."""
    return type(schema) is dict and (
        schema.get("type") == FILE_TYPE or takes_files(schema.get("items"))
    )


def is_keyword(key: str) -> bool:
    return key in KEYWORDS or key.startswith(("$", "x-"))


def only_keywords(spec: Schema) -> bool:
    return all(map(is_keyword, spec))


def is_explicit(spec: Any) -> bool:
    """Whether this is a JSON Schema, and not a record that has a field `type` or `properties`."""
    if type(spec) is not dict or _TELLING.isdisjoint(spec):
        return False
    kind, has_properties = spec.get("type"), type(spec.get("properties")) is dict
    if "$schema" in spec or "$ref" in spec or (has_properties and schema_type(kind) == "object"):
        return True
    kinds = kind if type(kind) is list else [kind]
    typed = bool(kinds) and all(map(schema_type, kinds))
    combined = any(type(spec.get(name)) is list for name in COMBINATIONS)
    return combined or ((typed or has_properties) and only_keywords(spec))


def is_output_schema(shape: Any) -> bool:
    """An `output` is a table, so `{type: "string", title: ""}` can only be an example of one."""
    return is_explicit(shape) and schema_type(shape.get("type")) in ("object", "array", None)


def is_made_spec(data: Any) -> bool:
    """Whether it is what `llm.schema`, `llm.enum` or `llm.one_of` gives."""
    return type(data) is dict and data.keys() in _MADE_SPECS and is_explicit(data)


def is_output_spec(shape: Any) -> bool:
    """Whether an `output` as written is a schema, or a list of one, and so no example."""
    is_list_of_one = type(shape) is list and len(shape) == 1
    return is_made_spec(shape[0]) if is_list_of_one else is_output_schema(shape)


def classes_in(value: Value, depth: int = 0) -> list[Any]:
    """The shapes, Python classes and annotations that a value is or holds."""
    if not isinstance(value, Table):
        return [value] if isinstance(value, type) or get_origin(value) else []
    check_depth(depth)
    found = []
    for member in (*value._items, *value.__dict__.values()):
        if type(member) not in (str, int, float, bool):
            found += classes_in(member, depth + 1)
    return found
