"""A quick test that the items of a long list fit their schema, taking one field of all at a time.

It may refuse what fits. The checker then walks the items, and so finds and words any fault.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any

from ..values.convert import MAX_DATA_DEPTH
from .keywords import Schema
from .limits import LIMITS, broken_limits

# A float is left out of "integer", since the checker has to change a whole one.
_TYPES: dict[str, set[type]] = {
    "string": {str},
    "integer": {int},
    "number": {int, float},
    "boolean": {bool},
    "null": {type(None)},
    "object": {dict},
    "array": {list},
}
_LEFT_TO_THE_CHECKER = frozenset(
    ["allOf", "oneOf", "not", "if", "prefixItems", "contains"]
    + ["dependentRequired", "patternProperties", "propertyNames"]
)
# All values keep these limits if the least and the greatest do.
_RANGES = frozenset(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"])
_SIZES = frozenset(["minLength", "maxLength", "minItems", "maxItems"])


def surely_fit(
    items: list[Any], schema: Any, referred: Callable[[Any], Any], depth: int, exact: bool
) -> bool:
    """`referred` gives the schema that a `$ref` names. `depth` and `exact` are the checker's."""

    def fit(values: list[Any], schema: Any, depth: int) -> bool:
        if type(schema) is not dict or not values:
            return schema is not False or not values
        kinds = set(map(type, values))
        if depth > MAX_DATA_DEPTH or not _fit_alone(values, kinds, schema):
            return False
        if "$ref" in schema:
            target = referred(schema["$ref"])
            if target is None or not fit(values, target, depth + 1):
                return False
        for kind in kinds:
            alike = values if len(kinds) == 1 else [each for each in values if type(each) is kind]
            if not all(fit(*part, depth + 1) for part in _parts(alike, schema, exact)):
                return False
        return True

    with suppress(re.error):
        return fit(items, schema, depth)
    return False


def _allowed_types(schema: Any) -> set[type]:
    names = schema.get("type") if type(schema) is dict else None
    if not names:
        return set().union(*_TYPES.values())
    listed = names if type(names) is list else [names]
    return set().union(*(_TYPES.get(name, ()) for name in listed if type(name) is str))


def _fit_alone(values: list[Any], kinds: set[type], schema: Schema) -> bool:
    """Whether the values have the right types and keep the limits, their members aside."""
    if not _LEFT_TO_THE_CHECKER.isdisjoint(schema) or not kinds <= _allowed_types(schema):
        return False
    limits = LIMITS.intersection(schema)
    if not limits:
        return True
    # NaN is neither the least nor the greatest.
    if limits <= _RANGES and kinds <= {int, float} and all(each == each for each in values):
        values = [min(values), max(values)]
    elif limits <= _SIZES and kinds in ({str}, {list}):
        values = [min(values, key=len), max(values, key=len)]
    elif kinds in ({str}, {int}):
        values = list(set(values))
    return not any(any(broken_limits(value, schema)) for value in values)


def _parts(values: list[Any], schema: Schema, exact: bool) -> list[tuple[list[Any], Any]]:
    """What else must fit what, for values of one type. Nothing fits the schema `False`."""
    kind, parts = type(values[0]), []
    if "anyOf" in schema:
        choices = schema["anyOf"] if type(schema["anyOf"]) is list else []
        # A whole float under a union may be due to become an integer.
        is_plain = kind is not float or not any(map(float.is_integer, values))
        likely = (each for each in choices if is_plain and kind in _allowed_types(each))
        parts.append((values, next(likely, False)))
    if kind is list:
        parts.append((list(chain.from_iterable(values)), schema.get("items")))
    elif kind is dict:
        parts += _fields(values, schema, exact)
    return parts


def _fields(records: list[Schema], schema: Schema, exact: bool) -> list[tuple[list[Any], Any]]:
    properties, required = schema.get("properties") or {}, schema.get("required") or []
    others = schema.get("additionalProperties")
    if type(properties) is not dict or type(required) is not list:
        return [(records, False)]
    columns = {
        name: [record[name] for record in records if name in record]
        for name in {*properties, *map(str, required)}
    }
    if any(len(columns[name]) < len(records) for name in map(str, required)):
        return [(records, False)]
    parts = []
    for name, member in properties.items():
        values = columns[name]
        if not exact and name not in required:
            values = [value for value in values if value is not None]
        parts.append((values, member))
    if others or (exact and others is not None):
        rest = [record[name] for record in records for name in record if name not in properties]
        parts.append((rest, others))
    return parts
