"""The `json` module, and decoding straight into tables."""

import re
from json import JSONDecoder
from typing import Any

from ..program.library import Library
from ..values.arguments import MISSING, bad_argument, need_string, need_value
from ..values.errors import LeiaError
from ..values.jsonfaults import syntax_fault
from ..values.jsontext import (
    TOO_MANY_DIGITS,
    decodable,
    dumps,
    refuse_constant,
    replace_invalid_bytes,
)
from ..values.results import Results, Value
from ..values.table import List, Table, list_with_nulls
from ..values.text import mend
from .checks import optional_string

_MAX_INDENT = 100
_NEGATIVE_ZERO = re.compile(r"-0(?![.\d])")
_new = object.__new__


def _record(fields: dict[str, Any]) -> Table:
    for name, value in fields.items():
        if type(value) is list:
            fields[name] = _list(value)
    table = _new(Table)
    table.__dict__ = fields
    table._items = []
    table._others = None
    return table


def _list(items: list[Any]) -> List:
    if list in map(type, items):
        items = [_list(item) if type(item) is list else item for item in items]
    if None in items:
        return list_with_nulls(items)
    table = _new(List)
    table._items = items
    table._others = None
    return table


def _integer_or_negative_zero(digits: str) -> int | float:
    return -0.0 if digits == "-0" else int(digits)


_decode = JSONDecoder(object_hook=_record, parse_constant=refuse_constant).decode
_decode_with_negative_zero = JSONDecoder(
    object_hook=_record, parse_constant=refuse_constant, parse_int=_integer_or_negative_zero
).decode


def parse(text: str) -> Value:
    """The value of a JSON document. Raises LeiaError with Go's message."""
    text = replace_invalid_bytes(text.removeprefix("\ufeff"), "\ufffd")
    try:
        text = decodable(text)
    except ValueError as too_deep:
        raise LeiaError(syntax_fault(text) or str(too_deep)) from None
    try:
        value = (_decode_with_negative_zero if _NEGATIVE_ZERO.search(text) else _decode)(text)
    except ValueError:
        raise LeiaError(syntax_fault(text) or TOO_MANY_DIGITS) from None
    return _list(value) if type(value) is list else value


def encode(value: Value = MISSING, *_: Value) -> str:
    return dumps(need_value(value, "json.encode", 1))


def pretty(value: Value = MISSING, indent: Value = None, *_: Value) -> str:
    need_value(value, "json.pretty", 1)
    if type(indent) is not int:
        indent = optional_string(indent, "  ", "json.pretty", 2)
    if not 0 <= (len(indent) if isinstance(indent, str) else indent) <= _MAX_INDENT:
        raise bad_argument("json.pretty", 2, f"an indent of at most {_MAX_INDENT} expected")
    return mend(dumps(value, indent))


def decode(s: Value = None, *_: Value) -> Results:
    text = need_string(s, "json.decode", 1)
    try:
        return parse(text)
    except LeiaError as error:
        return None, error.value


def valid(s: Value = None, *_: Value) -> bool:
    return type(decode(need_string(s, "json.valid", 1))) is not tuple


json = Library(
    "json", {"encode": encode, "pretty": pretty, "indent": pretty, "decode": decode, "valid": valid}
)
