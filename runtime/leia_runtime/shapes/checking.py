"""Whether JSON data fits an example or a schema.

Two things pass that JSON Schema would refuse: a key that the shape does not name, and a null in a
field that may be left out. Neither applies where it would change the meaning of a test, as under
`not`, or in telling the members of a `oneOf` apart.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeAlias

from ..values.convert import MAX_DATA_DEPTH
from ..values.file import File
from ..values.jsontext import dumps
from .columns import surely_fit
from .keywords import FILE_TYPE, Schema, is_output_schema, schema_type
from .limits import LIMITS, broken_limits, matches

MOST_FAULTS = 30

# Each Python type: its name in a fault, and in a schema.
_TYPES = {
    str: ("string", "string"),
    int: ("number", "number"),
    float: ("number", "number"),
    bool: ("bool", "boolean"),
    dict: ("table", "object"),
    list: ("table", "array"),
    type(None): ("nil", "null"),
    File: ("file", FILE_TYPE),
}
_LOGIC = frozenset(["$ref", "allOf", "anyOf", "oneOf", "not", "if"])
_ADD_FIELDS = frozenset(["allOf", "if", "patternProperties"])
_MOST_STEPS = 4
_LONG_LIST = 8
_MISSING = ""

# The steps from the value that was checked to the one at fault, and what is wrong there.
Fault: TypeAlias = tuple[tuple[str | int, ...], str]


class NotJson(str):
    """The fault of a text that cannot be parsed, which some callers word in their own way."""


class Checker:
    """`from_script` says that the data was a table, where `{}` may be a list and nil is absent."""

    def __init__(self, shape: Any, from_script: bool = False) -> None:
        self._root, self._from_script = shape, from_script
        self.is_schema = is_output_schema(shape)
        # What each member of a union said of each value, so that nested unions take linear time.
        self._tried: dict[tuple[int, int, bool], list[Fault]] = {}
        self._passed: dict[tuple[int, int, bool], bool] = {}
        self._whole_floats: list[tuple[Any, Any]] = []

    def faults(self, data: Any) -> list[str]:
        """The first MOST_FAULTS. In data that fits, 2.0 becomes 2 where an integer is wanted."""
        self._tried, self._passed, self._whole_floats = {}, {}, []
        if self.is_schema:
            found = self._schema(data, self._root, 0, False)
        else:
            found = self._example(data, self._root)
        try:
            faults = [worded(*fault) for fault in islice(found, MOST_FAULTS)]
        except re.error as error:
            return [f"has a schema with a pattern that cannot be read: {error}"]
        for holder, key in () if faults else self._whole_floats:
            holder[key] = int(holder[key])
        return list(dict.fromkeys(faults))

    def fault(self, data: Any) -> str | None:
        return next(iter(self.faults(data)), None)

    def passes(self, data: Any, part: Any, depth: int = 0, exact: bool = False) -> bool:
        """Whether the data fits a part of the schema. It looks no further than the first fault."""
        key = id(data), id(part), exact
        if key not in self._passed:
            self._passed[key] = not any(self._schema(data, part, depth, exact))
        return self._passed[key]

    def choices(self, schema: Any, depth: int = 0) -> list[Schema]:
        """The members of a union, past references. `{}` stands for one that is not that plain."""
        if type(schema) is not dict or depth > _MOST_STEPS:
            return [{}]
        members = [*_part(schema, "anyOf", list), *_part(schema, "oneOf", list)]
        members += [self._referred(schema["$ref"])] if "$ref" in schema else []
        if not _ADD_FIELDS.isdisjoint(schema) or (members and "properties" in schema):
            return [{}]
        return [choice for each in members for choice in self.choices(each, depth + 1)] or [schema]

    def _example(self, data: Any, example: Any) -> Iterator[Fault]:
        wanted = _TYPES[type(example)][0]
        if example is None:
            return
        if _TYPES[type(data)][0] != wanted:
            yield _wrong_type(data, wanted)
        elif type(example) is dict:
            fields = data if type(data) is dict else {}
            for name, member in example.items():
                if not _are_like_scalars(field := fields.get(name), member):
                    yield from _under(name, self._example(field, member))
        elif type(example) is list and not self._has_type(data, "array"):
            yield _wrong_type(data, "array")
        elif type(example) is list and example:
            for place, item in enumerate(data, 1):
                if not _are_like_scalars(item, example[0]):
                    yield from _under(place, self._example(item, example[0]))

    def _has_type(self, data: Any, name: Any) -> bool:
        if name == _TYPES[type(data)][1]:
            return True
        if name == FILE_TYPE:
            return False
        name = schema_type(name)  # A tool's schema may have a type that we do not know.
        if name == "integer":
            return type(data) is int or (type(data) is float and data.is_integer())
        if name == "array" and self._from_script and data == {}:
            return True
        return name in (None, _TYPES[type(data)][1])

    def _allows_type(self, data: Any, schema: Any) -> bool:
        names = schema.get("type") if type(schema) is dict else None
        if type(names) is list:
            return any(self._has_type(data, name) for name in names)
        return not names or self._has_type(data, names)

    def _schema(self, data: Any, schema: Any, depth: int, exact: bool) -> Iterator[Fault]:
        """If `exact`, just as JSON Schema has it."""
        if type(schema) is not dict or (data is None and schema.get("nullable") is True):
            if schema is False:
                yield (), "is not allowed"
            return
        if depth > MAX_DATA_DEPTH:
            yield (), "is nested too deeply for its schema"
            return
        if not self._allows_type(data, schema):
            names = schema["type"]
            yield _wrong_type(data, " or ".join(map(str, names)) if type(names) is list else names)
            return
        if not LIMITS.isdisjoint(schema):
            yield from (((), fault) for fault in broken_limits(data, schema))
        if not _LOGIC.isdisjoint(schema):
            yield from self._logic(data, schema, depth + 1, exact)
        if type(data) is dict:
            yield from self._fields(data, schema, depth + 1, exact)
        elif type(data) is list:
            yield from self._items(data, schema, depth + 1, exact)

    def _member(
        self, holder: Any, key: Any, schema: Any, depth: int, exact: bool
    ) -> Iterator[Fault]:
        data = holder[key]
        if type(data) is float and data.is_integer() and _wants_integer(schema):
            self._whole_floats.append((holder, key))
        step = key + 1 if type(key) is int else key
        return _under(step, self._schema(data, schema, depth, exact))

    def _fields(self, data: Schema, schema: Schema, depth: int, exact: bool) -> Iterator[Fault]:
        properties, required = _part(schema, "properties", dict), _part(schema, "required", list)
        for name, needed in _part(schema, "dependentRequired", dict).items():
            required = [*required, *needed] if name in data else required
        for name in map(str, required):
            if name not in data:
                may_be_nil = self._from_script and name in properties
                if not may_be_nil or self._try(None, properties[name], depth, exact):
                    yield (name,), _MISSING
        for name, member in properties.items():
            if name in data and (data[name] is not None or exact or name in required):
                yield from self._member(data, name, member, depth, exact)
        patterns, others = _part(schema, "patternProperties", dict), schema.get(
            "additionalProperties"
        )
        others = others if others or exact else None
        for name in data if patterns or others is not None else ():
            members = [member for pattern, member in patterns.items() if matches(pattern, name)]
            for member in members if members or name in properties else [others]:
                yield from self._member(data, name, member, depth, exact)
        for name in data if "propertyNames" in schema else ():
            if self._try(name, schema["propertyNames"], depth, True):
                yield (name,), "has a name that is not allowed"

    def _items(self, data: list[Any], schema: Schema, depth: int, exact: bool) -> Iterator[Fault]:
        leading, others = _part(schema, "prefixItems", list), schema.get("items")
        is_long = len(data) >= _LONG_LIST and not leading
        all_fit = is_long and surely_fit(data, others, self._referred, depth, exact)
        for place in range(0 if all_fit else len(data)):
            member = leading[place] if place < len(leading) else others
            yield from self._member(data, place, member, depth, exact)
        if "contains" in schema:
            count = sum(not self._try(item, schema["contains"], depth, True) for item in data)
            if not schema.get("minContains", 1) <= count <= schema.get("maxContains", count):
                yield (), f"has the wrong number of items like {dumps(schema['contains'])}"

    def _logic(self, data: Any, schema: Schema, depth: int, exact: bool) -> Iterator[Fault]:
        members = [*_part(schema, "allOf", list)]
        if "$ref" in schema:
            members.append(self._referred(schema["$ref"]))
            if members[-1] is None:
                yield (), f"refers to {schema['$ref']}, which is not in the schema"
        if "if" in schema:
            members.append(
                schema.get("else" if self._try(data, schema["if"], depth, True) else "then")
            )
        for member in members:
            yield from self._try(data, member, depth, exact)
        if "not" in schema and not self._try(data, schema["not"], depth, True):
            yield (), f"must not fit {dumps(schema['not'])}"
        choices = _part(schema, "anyOf", list)
        if choices and not any(self.passes(data, choice, depth, exact) for choice in choices):
            yield from self._nearest(data, choices, depth, exact)
        if choices := _part(schema, "oneOf", list):
            count = sum(not self._try(data, choice, depth, True) for choice in choices)
            count = count or sum(not self._try(data, choice, depth, exact) for choice in choices)
            if count > 1:
                yield (), "does not match exactly one of the allowed shapes"
            elif not count:
                yield from self._nearest(data, choices, depth, exact)

    def _nearest(self, data: Any, choices: list[Any], depth: int, exact: bool) -> list[Fault]:
        """Why a value fits no member of a union: what is wrong with it as the most likely one."""
        likely = [choice for choice in choices if self._allows_type(data, choice)]
        tries = [self._try(data, choice, depth, exact) for choice in likely]
        if len(tries) == 1 and all(choice in (*likely, {"type": "null"}) for choice in choices):
            return tries[0]
        return [((), "matches none of the allowed shapes"), *min(tries, key=len, default=[])]

    def _try(self, data: Any, schema: Any, depth: int, exact: bool) -> list[Fault]:
        key = id(data), id(schema), exact
        if key not in self._tried:
            self._tried[key] = [*islice(self._schema(data, schema, depth, exact), MOST_FAULTS)]
        return self._tried[key]

    def _referred(self, reference: Any) -> Any:
        start, *steps = str(reference).split("/")
        found = self._root if start == "#" else None
        for step in steps:
            name = step.replace("~1", "/").replace("~0", "~")
            found = found.get(name) if type(found) is dict else None
        return found


def _are_like_scalars(data: Any, example: Any) -> bool:
    """The usual case, which need not pay for a walk."""
    return (kind := type(data)) is type(example) and kind is not dict and kind is not list


def _part(schema: Schema, keyword: str, kind: type) -> Any:
    """A script's empty table may stand for either kind."""
    part = schema.get(keyword)
    return part if type(part) is kind else kind()


def _wants_integer(schema: Any) -> bool:
    choices = [schema, *_part(schema, "anyOf", list)] if type(schema) is dict else []
    names = [choice.get("type") for choice in choices if type(choice) is dict]
    names = [each for name in names for each in (name if type(name) is list else [name])]
    return "integer" in names and "number" not in names


def _under(step: str | int, faults: Iterator[Fault]) -> Iterator[Fault]:
    return (((step, *path), fault) for path, fault in faults)


def _wrong_type(data: Any, wanted: str) -> Fault:
    name, exact = _TYPES[type(data)]
    both_tables = name == "table" and wanted in ("object", "array")
    fault = f"has type {exact if both_tables else name}, want {wanted}"
    return (), _MISSING if data is None else fault


def worded(path: tuple[str | int, ...], fault: str) -> str:
    steps = (f"[{step}]" if type(step) is int else f".{step}" for step in path)
    place = dumps("".join(steps).removeprefix("."))
    return f"field {place} {fault}" if fault else f"missing field {place}"
