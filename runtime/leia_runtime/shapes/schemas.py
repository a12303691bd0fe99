"""From a short spec such as `{name: "string", tags: ["string"]}` to a JSON Schema."""

from typing import Any

from .keywords import COMBINATIONS, DEFINITIONS, Schema, is_explicit, only_keywords, schema_type


def _is_descriptor(spec: Schema) -> bool:
    """A nested table with no `type` that tells of its field, as `{enum: [...]}` does."""
    if not only_keywords(spec) or "type" in spec:
        return False
    description = spec.get("description")
    return (
        any(type(spec.get(name)) is bool for name in ("optional", "required"))
        or type(spec.get("enum")) is list
        or "const" in spec
        or (type(description) is str and not schema_type(description.removesuffix("?")))
    )


def normalised(spec: Any, root: bool = True) -> Schema:
    if type(spec) is str:
        kind = schema_type(spec.removesuffix("?")) or "string"
        return _object_of({}) if kind == "object" else {"type": kind}
    if type(spec) is list:
        return {"type": "array", "items": normalised(spec[0], False)} if spec else {"type": "array"}
    if type(spec) is not dict:
        return {"type": {bool: "boolean", int: "number", float: "number"}.get(type(spec), "string")}
    if is_explicit(spec) or (type(spec.get("fields")) is dict and only_keywords(spec)):
        return _completed(spec)
    if root:
        return _object_of(spec)
    if not spec:
        return {"type": "object"}
    if not _is_descriptor(spec):
        return _object_of(spec)
    if "items" in spec:
        return _completed({"type": "array", **spec})
    values = spec.get("enum")
    if type(values) is list and all(type(value) is str for value in values):
        return _completed({"type": "string", **spec})
    return _completed(spec)


def _completed(spec: Schema) -> Schema:
    schema: Schema = {}
    for key, value in spec.items():
        if key == "type":
            schema[key] = [*map(schema_type, value)] if type(value) is list else schema_type(value)
        elif key in ("properties", *DEFINITIONS) and type(value) is dict:
            schema[key] = {name: _member(member) for name, member in value.items()}
        elif key in COMBINATIONS and type(value) is list:
            schema[key] = [*map(_member, value)]
        elif key == "items":
            schema[key] = _member(value)
        elif key == "fields":
            if type(value) is dict and "properties" not in spec:
                schema = _object_of(value) | schema
        elif key == "required":
            if type(value) is not bool:
                schema[key] = value or []
        elif key != "optional":
            schema[key] = value
    if schema.get("type") is None:
        schema.pop("type", None)
        schema = {"type": "object"} | schema if "properties" in schema else schema
    if schema.get("type") == "object":
        schema.setdefault("additionalProperties", False)
    return schema


def _member(spec: Any) -> Schema:
    """A part of an explicit schema, where `{}` and `{minimum: 0}` mean what JSON Schema says."""
    if type(spec) is dict and "type" not in spec and only_keywords(spec):
        return _completed(spec)
    return normalised(spec, False)


def _object_of(fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": {name: normalised(spec, False) for name, spec in fields.items()},
        "required": [name for name, spec in fields.items() if not _is_optional(spec)],
        "additionalProperties": False,
    }


def _is_optional(spec: Any) -> bool:
    if type(spec) is not dict:
        return type(spec) is str and spec.endswith("?")
    flagged = spec.get("optional") is True or spec.get("required") is False
    return flagged and only_keywords(spec)
