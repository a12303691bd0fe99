"""The keywords of a schema that limit one value, without looking at its members' schemas."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..values.jsontext import dumps
from .keywords import Schema

_NUMBER = (int, float)
# For each keyword: the types that it limits, the test that must hold, and the fault's wording.
_BOUNDS: dict[str, tuple[tuple[type, ...], Callable[[Any, Any], bool], str]] = {
    "minimum": (_NUMBER, operator.ge, "must be at least {}"),
    "maximum": (_NUMBER, operator.le, "must be at most {}"),
    "exclusiveMinimum": (_NUMBER, operator.gt, "must be greater than {}"),
    "exclusiveMaximum": (_NUMBER, operator.lt, "must be less than {}"),
    "multipleOf": (_NUMBER, lambda *pair: _is_multiple(*pair), "must be a multiple of {}"),
    "minLength": ((str,), operator.ge, "must have at least {} characters"),
    "maxLength": ((str,), operator.le, "must have at most {} characters"),
    "minItems": ((list,), operator.ge, "must have at least {} items"),
    "maxItems": ((list,), operator.le, "must have at most {} items"),
    "minProperties": ((dict,), operator.ge, "must have at least {} fields"),
    "maxProperties": ((dict,), operator.le, "must have at most {} fields"),
}
LIMITS = frozenset([*_BOUNDS, "enum", "const", "pattern", "format", "uniqueItems"])

DECIMAL = r"-?[0-9]+(\.[0-9]+)?"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[-+][0-9]{2}:[0-9]{2})?"
# For each format: its pattern, the class of `datetime` that must also read it, and what to write.
_FORMATS = {
    "date": (_DATE, "date", "a date, as YYYY-MM-DD"),
    "date-time": (f"{_DATE}[T ]{_TIME}", "datetime", "a date and time, as YYYY-MM-DDThh:mm:ss"),
    "time": (_TIME, "time", "a time, as hh:mm:ss"),
    "decimal": (DECIMAL, "", "a decimal number, as digits with at most one point"),
    "uuid": (r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "", "a UUID"),
    "email": (r"[^@\s]+@[^@\s]+", "", "an email address"),
    "uri": (r"[A-Za-z][A-Za-z0-9+.-]*:\S*", "", "a URI, with its scheme"),
}


def broken_limits(data: Any, schema: Schema) -> Iterator[str]:
    kind = type(data)
    allowed = [schema["const"]] if "const" in schema else None
    for values in (allowed, schema.get("enum")):
        # A list in Leia cannot end in nil, so the type alone may allow null.
        is_listed = type(values) is list and (data is not None or "type" not in schema)
        if is_listed and not _is_among(data, values or []):
            yield "is not one of the allowed values"
    is_decimal = kind is str and schema.get("format") == "decimal" and re.fullmatch(DECIMAL, data)
    for keyword in sorted(_BOUNDS.keys() & schema):
        (types, holds, wording), bound = _BOUNDS[keyword], schema[keyword]
        if type(bound) not in _NUMBER:
            continue
        if kind in types:
            is_kept = holds(data if kind in _NUMBER else len(data), bound)
        else:
            is_kept = not (is_decimal and types is _NUMBER) or holds(_exact(data), _exact(bound))
        if not is_kept:
            yield wording.format(dumps(bound))
    if kind is list and schema.get("uniqueItems") and len({*map(_identity, data)}) < len(data):
        yield "must not have the same item twice"
    if kind is str and type(pattern := schema.get("pattern")) is str and not matches(pattern, data):
        yield f"must match the pattern {pattern}"
    if kind is str and (form := _FORMATS.get(str(schema.get("format")))):
        pattern, reader, wanted = form
        if not re.fullmatch(pattern, data) or (reader and not _exists(reader, data)):
            yield f"must be {wanted}"


def limited_types(keyword: str) -> tuple[type, ...]:
    """The types of value that a bound applies to. Empty for any other keyword."""
    return _BOUNDS[keyword][0] if keyword in _BOUNDS else ()


def matches(pattern: str, text: str) -> bool:
    """Raises re.error for a pattern that cannot be read."""
    if "\\p" in pattern.lower() or "(?<" in pattern:
        from .patterns import translated

        pattern = translated(pattern)
    return re.search(pattern, text) is not None


def _is_among(data: Any, values: list[Any]) -> bool:
    return data in values if type(data) is str else _identity(data) in map(_identity, values)


def _identity(data: Any) -> Any:
    """Hashable, and equal where JSON's values are: 1 is 1.0, but not true."""
    if type(data) is dict:
        return frozenset((name, _identity(member)) for name, member in data.items())
    if type(data) is list:
        return tuple(map(_identity, data))
    return (bool, data) if type(data) is bool else data


def _is_multiple(number: float, step: float) -> bool:
    return bool(step and _exact(number) % _exact(step) == 0)


def _exact(number: Any) -> Any:
    """By the digits as written, so that 0.3 is a multiple of 0.1."""
    from decimal import Decimal
    from fractions import Fraction

    return number if isinstance(number, Fraction) else Fraction(Decimal(str(number)))


def _exists(reader: str, text: str) -> bool:
    import datetime

    try:
        getattr(datetime, reader).fromisoformat(text)
    except ValueError:
        return False
    return True
