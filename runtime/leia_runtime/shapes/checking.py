"""Whether JSON data fits an example or a schema. Keys that the shape does not name always pass."""

import operator
import re
from collections.abc import Callable
from typing import Any

from ..values.convert import MAX_DATA_DEPTH
from ..values.jsontext import dumps
from ..values.kinds import raw_equal
from .keywords import Schema, is_output_schema

# Each Python type: its name in a fault, and in a schema.
_TYPES = {
    str: ("string", "string"),
    int: ("number", "number"),
    float: ("number", "number"),
    bool: ("bool", "boolean"),
    dict: ("table", "object"),
    list: ("table", "array"),
    type(None): ("nil", "null"),
}

# For each keyword: the types that it limits, the test that must hold, and the fault's wording.
_BOUNDS = {
    "minimum": ((int, float), operator.ge, "must be at least {}"),
    "maximum": ((int, float), operator.le, "must be at most {}"),
    "exclusiveMinimum": ((int, float), operator.gt, "must be greater than {}"),
    "exclusiveMaximum": ((int, float), operator.lt, "must be less than {}"),
    "minLength": ((str,), operator.ge, "must have at least {} characters"),
    "maxLength": ((str,), operator.le, "must have at most {} characters"),
    "minItems": ((list,), operator.ge, "must have at least {} items"),
    "maxItems": ((list,), operator.le, "must have at most {} items"),
}


class Misfit(Exception):
    """The first thing that is wrong. Its path is added on the way out, so a pass builds none."""

    def __init__(self, fault: str, *path: str | int) -> None:
        self.fault, self.path = fault, list(path)

    def __str__(self) -> str:
        steps = (f"[{step}]" if type(step) is int else f".{step}" for step in reversed(self.path))
        place = dumps("".join(steps).removeprefix("."))
        return f"field {place} {self.fault}" if self.fault else f"missing field {place}"


def _wrong_type(data: Any, wanted: str) -> Misfit:
    name, exact = _TYPES[type(data)]
    both_tables = name == "table" and wanted in ("object", "array")
    return Misfit(f"has type {exact if both_tables else name}, want {wanted}")


def _listed(schema: Schema, keyword: str) -> list[Any]:
    members = schema.get(keyword) or []
    if type(members) is not list:
        raise Misfit(f"has a schema whose {keyword} is not a list")
    return members


def _within(step: str | int, check: Callable[..., None], data: Any, shape: Any, depth: int) -> None:
    try:
        check(data, shape, depth)
    except Misfit as misfit:
        misfit.path.append(step)
        raise


class Checker:
    """`from_script` says that the data was a table, in which `{}` may well mean an empty list."""

    def __init__(self, shape: Any, from_script: bool = False) -> None:
        self._root, self._from_script = shape, from_script

    def fault(self, data: Any) -> str | None:
        try:
            (self._schema if is_output_schema(self._root) else self._example)(data, self._root, 0)
        except Misfit as misfit:
            return str(misfit)
        return None

    def _is_array(self, data: Any) -> bool:
        return type(data) is list or (self._from_script and data == {})

    def _example(self, data: Any, example: Any, depth: int) -> None:
        if example is None:
            return
        if data is None:
            raise Misfit("")
        wanted = _TYPES[type(example)][0]
        if _TYPES[type(data)][0] != wanted:
            raise _wrong_type(data, wanted)
        if type(example) is dict:
            fields = data if type(data) is dict else {}
            for name, member in example.items():
                _within(name, self._example, fields.get(name), member, depth)
        elif type(example) is list:
            if not self._is_array(data):
                raise _wrong_type(data, "array")
            for place, item in enumerate(data if example else (), 1):
                _within(place, self._example, item, example[0], depth)

    def _has_type(self, data: Any, name: Any) -> bool:
        if name == "integer":
            return type(data) is int or (type(data) is float and data.is_integer())
        if name == "array":
            return self._is_array(data)
        return bool(name == _TYPES[type(data)][1])

    def _schema(self, data: Any, schema: Any, depth: int) -> None:
        if type(schema) is not dict or (data is None and schema.get("nullable") is True):
            return
        if depth > MAX_DATA_DEPTH:
            raise Misfit("is nested too deeply for its schema")
        if "$ref" in schema:
            self._schema(data, self._referred(schema["$ref"]), depth + 1)
        if wanted := schema.get("type"):
            names = wanted if type(wanted) is list else [wanted]
            if not any(self._has_type(data, name) for name in names):
                raise (
                    Misfit("") if data is None else _wrong_type(data, " or ".join(map(str, names)))
                )
        allowed = [schema["const"]] if "const" in schema else schema.get("enum")
        # A list in Leia cannot end in nil, so the type alone may allow null.
        is_listed = type(allowed) is list and (data is not None or not wanted)
        if is_listed and not any(raw_equal(data, value) for value in allowed or ()):
            raise Misfit("is not one of the allowed values")
        self._bounds(data, schema)
        self._combinations(data, schema, depth + 1)
        if type(data) is dict:
            self._members(data, schema, depth + 1)
        elif type(data) is list:
            leading = _listed(schema, "prefixItems")
            for place, item in enumerate(data):
                member = leading[place] if place < len(leading) else schema.get("items")
                _within(place + 1, self._schema, item, member, depth + 1)

    def _members(self, data: dict[str, Any], schema: Schema, depth: int) -> None:
        properties, required = schema.get("properties"), schema.get("required")
        properties = properties if type(properties) is dict else {}
        required = required if type(required) is list else []
        for name in map(str, required):
            # A table cannot hold nil, so there a null and a missing field are the same.
            if data.get(name) is None and not (
                (name in data or self._from_script)
                and name in properties
                and self._passes(None, properties[name], depth)
            ):
                raise Misfit("", name)
        for name, member in properties.items():
            if data.get(name) is not None:
                _within(name, self._schema, data[name], member, depth)
        if type(others := schema.get("additionalProperties")) is dict:
            for name, value in data.items():
                if name not in properties:
                    _within(name, self._schema, value, others, depth)

    def _passes(self, data: Any, schema: Any, depth: int) -> bool:
        try:
            self._schema(data, schema, depth)
        except Misfit:
            return False
        return True

    def _combinations(self, data: Any, schema: Schema, depth: int) -> None:
        for member in _listed(schema, "allOf"):
            self._schema(data, member, depth)
        choices = _listed(schema, "anyOf")
        if choices and not any(self._passes(data, member, depth) for member in choices):
            raise Misfit("matches none of the allowed shapes")
        choices = _listed(schema, "oneOf")
        if choices and sum(self._passes(data, member, depth) for member in choices) != 1:
            raise Misfit("does not match exactly one of the allowed shapes")

    def _bounds(self, data: Any, schema: Schema) -> None:
        for keyword in sorted(_BOUNDS.keys() & schema):
            (types, holds, wording), bound = _BOUNDS[keyword], schema[keyword]
            size = len(data) if type(data) in (str, list) else data
            if type(data) in types and type(bound) in (int, float) and not holds(size, bound):
                raise Misfit(wording.format(dumps(bound)))
        if type(data) is str and type(pattern := schema.get("pattern")) is str:
            try:
                if not re.search(pattern, data):
                    raise Misfit(f"must match the pattern {pattern}")
            except re.error as error:
                raise Misfit(f"has a pattern that cannot be read: {error}") from None

    def _referred(self, reference: Any) -> Any:
        start, *steps = str(reference).split("/")
        found = self._root if start == "#" else None
        for step in steps:
            found = found.get(step) if type(found) is dict else None
        if found is None:
            raise Misfit(f"refers to {reference}, which is not in the schema")
        return found
