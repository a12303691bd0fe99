"""From a short spec such as `{name: "string", tags: ["string"]}` to a JSON Schema.

A table is either keywords or a record's fields. One that could be both is refused.
"""

from typing import Any

from ..values.errors import LeiaError
from ..values.jsontext import dumps
from .keywords import (
    COMBINATIONS,
    HOLD_LIST,
    HOLD_NAMED,
    HOLD_ONE,
    KEYWORDS,
    TYPE_NAMES,
    Schema,
    is_keyword,
    only_keywords,
    schema_type,
)

_LITERALS = {bool: "boolean", int: "number", float: "number", type(None): "string"}
# The keywords that make a table a schema, wherever it stands.
_DEFINING = ("$schema", "$ref", "properties", "fields", "enum", *COMBINATIONS)
_NUMBER_KEYWORDS = {name for name, kinds in KEYWORDS.items() if float in kinds}
_ARRAY_KEYWORDS = ("items", "prefixItems", "minItems", "maxItems", "uniqueItems")
_TESTS = ("if", "not", "contains")
_AS_FIELDS = "If these are the fields of a record, write {fields: {...}}"


class SpecError(LeiaError):
    """`path` leads to the field at fault."""

    def __init__(self, path: str, fault: str) -> None:
        super().__init__(
            f"bad schema: field {dumps(path)} {fault}" if path else f"bad schema: {fault}"
        )


def named_type(name: str, path: str = "") -> Schema:
    """The schema for a type's name, less any final `?`."""
    plain = name.removesuffix("?").strip().lower()
    if plain in TYPE_NAMES:
        return TYPE_NAMES[plain].copy()
    if plain == "file":
        raise SpecError(path, 'has the type "file", which only an agent\'s parameter can have')
    from difflib import get_close_matches

    advice = "use string, int, number, bool, decimal, date, datetime or any"
    if plain.endswith("[]"):
        advice = f"for a list, write [{dumps(plain[:-2])}]"
    elif "|" in plain:
        advice = f"for a choice, write {_as_enum([part.strip() for part in name.split('|')])}"
    elif near := get_close_matches(plain, TYPE_NAMES, 1, 0.75):
        advice = f"did you mean {dumps(near[0])}?"
    raise SpecError(path, f"has the unknown type {dumps(name)}: {advice}")


def normalised(spec: Any, path: str = "") -> Schema:
    """Raises SpecError."""
    if type(spec) is str:
        schema = named_type(spec, path)
        return _object_of({}, path) if schema.get("type") == "object" else schema
    if type(spec) is list:
        if len(spec) > 1:
            raise SpecError(path, f"lists several types. For a choice, write {_as_enum(spec)}")
        return {"type": "array"} | ({"items": normalised(spec[0], f"{path}[]")} if spec else {})
    if type(spec) is not dict:
        return {"type": _LITERALS[type(spec)]}
    if not spec and path:
        return {"type": "object"}
    return completed(spec, path) if _is_keywords(spec, path) else _object_of(spec, path)


def _as_enum(values: list[Any]) -> str:
    if all(type(value) is str and value not in TYPE_NAMES for value in values):
        return f"llm.enum({', '.join(map(dumps, values))})"
    return "llm.one_of(...)"


def _is_type_name(value: Any) -> bool:
    return type(value) is str and value != "" and value.removesuffix("?") in TYPE_NAMES


def _could_be_field(value: Any) -> bool:
    """A field has a type for its value, where a keyword, even a misspelt one, mostly has not."""
    return _is_type_name(value) or type(value) in (list, dict)


def _is_keywords(spec: Schema, path: str) -> bool:
    """Whether the table holds keywords, and not the fields of a record."""
    kind = spec.get("type")
    names = kind if type(kind) is list else [kind]
    is_typed = bool(names) and all(_is_type_name(name) or schema_type(name) for name in names)
    others = {key: value for key, value in spec.items() if not is_keyword(key)}
    defines = [key for key in _DEFINING if key in spec and suits(key, spec[key])]
    if "$schema" in spec or "$ref" in spec or ("properties" in defines and kind == "object"):
        return True
    if others:
        looks_like_fields = all(map(_could_be_field, others.values()))
        return is_typed and not (looks_like_fields and schema_type(kind) not in ("object", "array"))
    doubts = [key for key, value in spec.items() if _reads_as_field(key, value, names)]
    describes = bool(path) and any(
        key in ("description", "optional", "const", *_NUMBER_KEYWORDS)
        or (key == "required" and type(spec[key]) is bool)
        for key in spec.keys() - doubts
    )
    if not (is_typed or defines or describes):
        return False
    if doubts:
        fault = f"reads two ways, as {dumps(doubts[0])} may be a keyword or a field"
        raise SpecError(path, f"{fault}. {_AS_FIELDS}")
    if not (is_typed or defines) and spec.keys() <= _NUMBER_KEYWORDS:
        raise SpecError(path, f'has limits but no type: add type: "number". {_AS_FIELDS}')
    return True


def suits(keyword: str, value: Any) -> bool:
    """A script's empty table may be a list."""
    kinds = KEYWORDS.get(keyword, (object,))
    return object in kinds or type(value) in kinds or (list in kinds and value == {})


def _reads_as_field(keyword: str, value: Any, types: list[Any]) -> bool:
    if keyword in ("title", "description", "pattern"):
        return _is_type_name(value) or type(value) is not str
    if keyword == "format":
        return type(value) is not str or bool(value and schema_type(value.removesuffix("?")))
    if keyword in _ARRAY_KEYWORDS and all(type(name) is str for name in types):
        return "array" not in (
            named_type(name).get("type") for name in types if _is_type_name(name)
        )
    return not suits(keyword, value) and _could_be_field(value)


def completed(spec: Schema, path: str, is_test: bool = False) -> Schema:
    """A table of keywords, with the specs in it as schemas.

    One that `is_test`, as under `if`, gains no keyword, since that would change what passes it.
    """
    schema: Schema = {}
    for key, value in spec.items():
        if not is_keyword(key):
            raise SpecError(
                path, f"has the unknown keyword {dumps(key)}{near_keyword(key)}. {_AS_FIELDS}"
            )
        if not suits(key, value):
            raise SpecError(path, f"cannot have {dumps(value)[:60]} as its {key}. {_AS_FIELDS}")
        if key == "type":
            schema |= _type_of(value, path) | schema
        elif key == "fields":
            schema = (_object_of(value, path) if "properties" not in spec else {}) | schema
        elif key in HOLD_NAMED:
            schema[key] = {
                name: _member(each, _inside(path, name), is_test) for name, each in value.items()
            }
        elif key in HOLD_LIST:
            schema[key] = [_member(each, path, is_test) for each in value]
        elif key in HOLD_ONE and (key == "items" or type(value) is not bool):
            place = f"{path}[]" if key == "items" else path
            schema[key] = _member(value, place, is_test or key in _TESTS)
        elif key == "required":
            schema |= {} if type(value) is bool else {key: value or []}
        elif key != "optional":
            schema[key] = value
    return schema if is_test else _with_type(schema)


def _type_of(kind: Any, path: str) -> Schema:
    if type(kind) is str:
        return named_type(kind, path)
    if type(kind) is list and kind and all(map(schema_type, kind)):
        return {"type": [*map(schema_type, kind)]}
    return normalised(kind, path or "type")


def _with_type(schema: Schema) -> Schema:
    if "type" not in schema and "properties" in schema:
        schema = {"type": "object"} | schema
    if schema.get("type") == "object":
        schema.setdefault("additionalProperties", False)
    return schema


def _member(spec: Any, path: str, is_test: bool) -> Schema:
    """A part of a JSON Schema, where a table of keywords means what that standard says."""
    if type(spec) is dict and only_keywords(spec) and all(suits(*pair) for pair in spec.items()):
        return completed(spec, path, is_test)
    return normalised(spec, path or "[]")


def _object_of(fields: Schema, path: str) -> Schema:
    return {
        "type": "object",
        "properties": {name: _field(spec, _inside(path, name)) for name, spec in fields.items()},
        "required": [name for name, spec in fields.items() if not _is_optional(spec, name)],
        "additionalProperties": False,
    }


def _field(spec: Any, path: str) -> Schema:
    """A field's table of keywords may leave out a type that its other keywords imply."""
    schema = normalised(spec, path)
    if "type" not in schema and "items" in schema:
        return {"type": "array"} | schema
    if "type" not in schema and "enum" in schema and all(type(v) is str for v in schema["enum"]):
        return {"type": "string"} | schema
    return schema


def _is_optional(spec: Any, path: str) -> bool:
    if type(spec) is not dict:
        return type(spec) is str and spec.endswith("?")
    flagged = spec.get("optional") is True or spec.get("required") is False
    return (
        bool(spec)
        and _is_keywords(spec, path)
        and (flagged or _is_optional(spec.get("type"), path))
    )


def _inside(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def near_keyword(key: str) -> str:
    from difflib import get_close_matches

    near = [name for name in KEYWORDS if name.startswith(key)] or get_close_matches(
        key, KEYWORDS, 1
    )
    return f" (did you mean {near[0]}?)" if near else ""
