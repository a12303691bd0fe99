"""Telling a JSON Schema from an example, both of which are plain data."""

from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]

_TYPE_NAMES = {
    **dict.fromkeys(["string", "str", ""], "string"),
    **dict.fromkeys(["number", "num", "float", "double"], "number"),
    **dict.fromkeys(["integer", "int"], "integer"),
    **dict.fromkeys(["boolean", "bool"], "boolean"),
    **dict.fromkeys(["object", "table"], "object"),
    **dict.fromkeys(["array", "list"], "array"),
    "null": "null",
}
COMBINATIONS = ("anyOf", "oneOf", "allOf")
DEFINITIONS = ("$defs", "definitions")
# All that a schema or a field's descriptor may hold. A table with any other key lists fields.
_KEYWORDS = frozenset(
    [
        *("type", "title", "description", "default", "examples", "format", "enum", "const"),
        *("properties", "fields", "required", "optional", "nullable", "additionalProperties"),
        *("items", "prefixItems", "minItems", "maxItems", "uniqueItems", "minLength", "maxLength"),
        *("pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
        *("minProperties", "maxProperties", "deprecated", "not", *COMBINATIONS, *DEFINITIONS),
    ]
)


def schema_type(name: Any) -> str | None:
    return _TYPE_NAMES.get(name.strip().lower()) if type(name) is str else None


def only_keywords(spec: Schema) -> bool:
    return all(key in _KEYWORDS or key.startswith(("$", "x-")) for key in spec)


def is_explicit(spec: Any) -> bool:
    """Whether this is a JSON Schema, and not a record that has a field `type` or `properties`."""
    if type(spec) is not dict:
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
