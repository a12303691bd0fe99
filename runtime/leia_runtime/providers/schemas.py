"""Fitting a JSON Schema to what a provider's structured output accepts."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)


def _rewrite(schema: Any, change: Callable[[Json], None]) -> Any:
    """A copy in which `change` has seen every schema, the inner ones first."""
    if type(schema) is list:
        return [_rewrite(item, change) for item in schema]
    if type(schema) is not dict:
        return schema
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs", "definitions") and type(value) is dict:
            copy[keyword] = {name: _rewrite(item, change) for name, item in value.items()}
        elif keyword in ("items", "anyOf", "oneOf", "allOf"):
            copy[keyword] = _rewrite(value, change)
    if copy.get("type") == "object" or "properties" in copy:
        copy.setdefault("additionalProperties", False)
    change(copy)
    return copy


def all_required(schema: Json) -> Any:
    """OpenAI's strict mode has no optional fields, so each is required but may be null."""
    return _rewrite(schema, _require_all)


def _require_all(schema: Json) -> None:
    properties = schema.get("properties")
    if type(properties) is dict:
        required = schema.get("required")
        required = required if type(required) is list else []
        optional = [name for name in properties if name not in required]
        for name in optional:
            properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
        schema["required"] = required + optional


def without_bounds(schema: Json) -> Any:
    """Anthropic refuses numeric and length bounds, so they move into the description."""
    return _rewrite(schema, _describe_bounds)


def _describe_bounds(schema: Json) -> None:
    bounds = ", ".join(f"{name}: {schema.pop(name)}" for name in _BOUNDS if name in schema)
    if bounds:
        schema["description"] = f"{schema.get('description', '')} ({bounds})".lstrip()
