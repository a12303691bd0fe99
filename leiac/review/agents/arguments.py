"""Stand-in arguments for an agent.

Text is a placeholder that names its place, such as `${order.lines[1].sku}`. A number, a date or a
choice is a sample of its type, since code may compute with it.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from leia_runtime import File, Table, from_python, setmetatable
from leia_runtime.tooling import FILE_TYPE, Schema, Value

from ..transcript import PLACEHOLDER_FILE

# Before a place, it names the choice among that place's types, which are counted from 1.
ALTERNATIVE = "the alternative of "
_FORMATS = {"decimal": "2.50", "date": "2001-02-03", "date-time": "2001-02-03T04:05:06Z"}


def placeholder(place: str) -> str:
    return f"${{{place}}}"


class Guide(NamedTuple):
    """What has been found out, by place, about the parameters that have no type."""

    # The fields that the agent reads.
    fields: dict[str, dict[str, None]]
    # The types that are tried in place of text.
    types: Mapping[str, Schema]


class Arguments:
    """The `values` for one call. `chosen` gives some places their value.

    The untyped place `watched` is a table that adds the fields which are read to the guide.
    """

    def __init__(
        self,
        params: Mapping[str, Schema],
        guide: Guide,
        chosen: Mapping[str, Any],
        watched: str = "",
    ) -> None:
        self._guide, self._chosen, self._watched = guide, chosen, watched
        # The samples that each place may have. It has the first, unless another is chosen.
        self.samples: dict[str, list[Any]] = {}
        self.untyped: list[str] = []
        self.values = [self._value(name, schema) for name, schema in params.items()]

    def _value(self, place: str, schema: Any) -> Value:
        if self._chosen.get(place, True) is None:
            return None
        schema = schema if isinstance(schema, dict) else {}
        if samples := self._samples(schema):
            return from_python(self._choose(place, samples))
        if types := _alternatives(schema):
            numbers = list(range(1, len(types) + 1))
            number = self._choose(f"{ALTERNATIVE}{place}", numbers) if types[1:] else 1
            return self._value(place, types[number - 1])
        match schema.get("type"):
            case "string":
                return placeholder(place)
            case "array":
                return Table(self._value(f"{place}[1]", schema.get("items")))
            case "object":
                return self._record(place, schema.get("properties", {}))
            case kind if kind == FILE_TYPE:
                return File(PLACEHOLDER_FILE, name=placeholder(place))
        return self._untyped(place)

    def _choose(self, place: str, samples: list[Any]) -> Any:
        self.samples[place] = samples
        return self._chosen.get(place, samples[0])

    def _samples(self, schema: Schema) -> list[Any]:
        if "const" in schema:
            return [schema["const"]]
        if "enum" in schema:
            return [each for each in schema["enum"] if each is not None]
        if schema.get("type") == "boolean":
            return [True, False]
        if schema.get("type") in ("integer", "number"):
            # No two are alike, so that a swap of two parameters shows.
            return [_within(schema, 2 + len(self.samples))]
        return [_FORMATS[schema["format"]]] if schema.get("format") in _FORMATS else []

    def _record(self, place: str, fields: Mapping[str, Any]) -> Table:
        return Table(**{name: self._value(f"{place}.{name}", fields[name]) for name in fields})

    def _untyped(self, place: str) -> Value:
        if place in self._guide.types:
            return self._value(place, self._guide.types[place])
        self.untyped.append(place)
        fields = self._guide.fields.get(place, {})
        if place == self._watched:
            return self._watcher(place, self._record(place, fields))
        return self._record(place, fields) if fields else placeholder(place)

    def _watcher(self, place: str, known: Table) -> Table:
        def read(_: Table, key: Value) -> Value:
            if type(key) is not str:
                return None
            fields = self._guide.fields.setdefault(place, {})
            fields[key] = None
            # A call shows that this was a method of text, as in `question:upper()`.
            return setmetatable(Table(), Table(__call=lambda *_: fields.pop(key, None)))

        setmetatable(known, Table(__index=read))
        return known


def _alternatives(schema: Schema) -> list[Schema]:
    listed = schema.get("anyOf") or schema.get("oneOf") or []
    if isinstance(kinds := schema.get("type"), list):
        listed = [schema | {"type": kind} for kind in kinds]
    return [each for each in listed if isinstance(each, dict) and each.get("type") != "null"]


def _within(schema: Schema, number: int) -> float:
    """The number, or the nearest to it that the schema's bounds allow."""
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    if low < number < high:
        return number
    whole: int = math.floor(low) + 1 if number <= low else math.ceil(high) - 1
    if low < whole < high:
        return whole
    allowed: float = schema.get("minimum", schema.get("maximum", (low + high) / 2))
    return allowed
