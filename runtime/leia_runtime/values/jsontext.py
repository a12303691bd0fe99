"""JSON text, byte for byte as Go writes and reads it, through Python's C encoder and decoder."""

import json
import re
from itertools import accumulate
from json.encoder import c_make_encoder, encode_basestring  # type: ignore[attr-defined]
from typing import Any

from .convert import MAX_DATA_DEPTH, check_depth, from_python
from .errors import LeiaError
from .kinds import type_name
from .results import Value
from .table import List, ListWithNulls, Table, entries_of, fields_with_nulls, items_with_nulls
from .text import plain_text

# The encoder writes this in place of the comma between items. It is escaped inside a string, so a
# number can be told from text that looks like one by what follows it.
_COMMA = "\0"
_NUMBER_END = r"(?=[\]}]*+(?:\0|\Z))"
_POINT_ZERO = re.compile(r"\.0" + _NUMBER_END)
_EXPONENT = re.compile(r"e([-+]\d++)" + _NUMBER_END)
_NOT_FINITE = r"(?:NaN|-?Infinity)" + _NUMBER_END
_UP_TO_BRACKET = r'((?:"(?:[^"\\]++|\\.)*+"|\[\]|\{\}|[^"\[\]{}]++)*+)(.?)'
_ESCAPED_IN_GO = [(character, f"\\u{ord(character):04x}") for character in "<>&\u2028\u2029"]
_INVALID_BYTE = "[\ud800-\udfff]"
_SURROGATE_ESCAPE = r"(?i)(\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2})|\\ud[89a-f][\da-f]{2}"

_BRACKET_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
TOO_MANY_DIGITS = "an integer has too many digits for JSON"


def dumps(data: Any, indent: str | int | None = None, *, sort_keys: bool = True) -> str:
    """Leia values or plain data as JSON: compact, or one item on a line if there is an indent."""
    try:
        text = _write(data, ":" if indent is None else ": ", sort_keys)
    except TypeError:  # The keys of a dict are of several types.
        return dumps(from_python(data, null_fields=True), indent, sort_keys=sort_keys)
    text = _escape_as_go(_numbers_as_go(text))
    if indent is None:
        return text.replace(_COMMA, ",")
    return _lay_out(text, " " * indent if isinstance(indent, int) else indent)


def _write(data: Any, colon: str, sort_keys: bool) -> str:
    # The encoder keeps each open table here, and its list or dict. So this measures the depth.
    open_values: dict[int, Any] = {}
    most_open = 2 * MAX_DATA_DEPTH + 2

    def contents(value: Value) -> Any:
        if len(open_values) > most_open:
            raise RecursionError
        kind = type(value)
        if (kind is Table or kind is List) and not value._others:
            items, fields = value._items, value.__dict__
            if fields:
                if not items and None not in fields.values():
                    return fields
            elif items and None not in items:
                return items
        return _contents(value)

    write = c_make_encoder(
        open_values, contents, encode_basestring, None, colon, _COMMA, sort_keys, False, True
    )
    try:
        return "".join(write(data, 0))
    except (ValueError, RecursionError) as error:
        if "digits" not in str(error):
            check_depth(MAX_DATA_DEPTH + 1)
        raise LeiaError(TOO_MANY_DIGITS) from None


def _contents(value: Value) -> Any:
    if not isinstance(value, Table):
        return value._schema() if type_name(value) == "shape" else plain_text(value)
    items, fields = items_with_nulls(value), fields_with_nulls(value)
    if not (items or value._others):
        return items if isinstance(value, List) and not fields else fields
    if not (value._others or fields) and (type(value) is ListWithNulls or None not in items):
        return items
    return fields | {plain_text(key): item for key, item in entries_of(value)}


def _numbers_as_go(text: str) -> str:
    text = _POINT_ZERO.sub("", text)
    # A search for the `e` is quick, where one for the whole number would stop at every digit.
    *pieces, rest = _EXPONENT.split(text)
    text = "".join([*map(_scientific_as_go, pieces[::2], pieces[1::2]), rest])
    if "NaN" in text or "Infinity" in text:
        text = re.sub(_NOT_FINITE, "null", text)
    return text


def _scientific_as_go(text: str, power: str) -> str:
    """Text that ends in a number's digits, with the exponent that followed them."""
    before = text.rstrip(".0123456789")
    digits, exponent = text[len(before) :].replace(".", ""), int(power)
    if -6 <= exponent < 0:
        return before + "0." + "0" * (-exponent - 1) + digits
    if 0 < exponent < 21:
        return before + digits.ljust(exponent + 1, "0")
    return f"{text}e{power.replace('-0', '-')}"


def _escape_as_go(text: str) -> str:
    for character, escape in _ESCAPED_IN_GO:
        if character in text:
            text = text.replace(character, escape)
    return replace_invalid_bytes(text, r"\\ufffd")


def replace_invalid_bytes(text: str, replacement: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return re.sub(_INVALID_BYTE, replacement, text)
    return text


def _lay_out(text: str, indent: str) -> str:
    pieces = []
    depth, new_line = 0, "\n"
    for run, bracket in re.findall(_UP_TO_BRACKET, text):
        pieces.append(run.replace(_COMMA, "," + new_line))
        if bracket:
            opens = bracket in "[{"
            depth += 1 if opens else -1
            new_line = "\n" + indent * depth
            pieces.append(bracket + new_line if opens else new_line + bracket)
    return "".join(pieces)


def refuse_constant(constant: str) -> Value:
    raise ValueError(f"{constant} is not a JSON number")


def _finite(digits: str) -> float:
    if abs(number := float(digits)) == float("inf"):
        raise ValueError(f"{digits[:40]} is too large a number")
    return number


class RepeatedKey(ValueError):
    """An object has a key twice, so one of the values would be lost."""


def _object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        repeated = next(name for name, _ in pairs if members.pop(name, pairs) is pairs)
        raise RepeatedKey(f"has the key {dumps(repeated)} twice in one object")
    return members


_decode_unique = json.JSONDecoder(
    parse_constant=refuse_constant, parse_float=_finite, object_pairs_hook=_object_of
).decode
# It refuses NaN and the infinities, but trusts the text not to nest too deeply.
decode_strictly = json.JSONDecoder(parse_constant=refuse_constant, parse_float=_finite).decode


def loads(text: str, *, unique_keys: bool = False) -> Any:
    """Plain Python data, from text that may be anyone's. Raises ValueError."""
    return (_decode_unique if unique_keys else decode_strictly)(decodable(text))


def repeated_keys(text: str) -> list[tuple[dict[str, Any], RepeatedKey]]:
    """Each object that has a key twice, as `loads` reads it, with its fault."""
    found: list[tuple[dict[str, Any], RepeatedKey]] = []

    def noted(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        try:
            return _object_of(pairs)
        except RepeatedKey as repeat:
            found.append((dict(pairs), repeat))
            return dict(pairs)

    json.loads(decodable(text), object_pairs_hook=noted)
    return found


def decodable(text: str) -> str:
    """The text, made safe for Python's decoder. Raises ValueError if it nests too deeply."""
    if "\\" in text and ("\\ud" in text or "\\uD" in text):
        text = replace_lone_surrogates(text)
    if text.count("{") + text.count("[") > MAX_DATA_DEPTH and _is_too_deep(text):
        raise ValueError(f"JSON is nested more than {MAX_DATA_DEPTH} deep")
    return text


def replace_lone_surrogates(text: str) -> str:
    """JSON text in which an escape for half a character is one for U+FFFD."""
    return re.sub(_SURROGATE_ESCAPE, lambda escape: escape[1] or "\\ufffd", text)


def _is_too_deep(text: str) -> bool:
    """Checked ahead, since the decoder would overflow the C stack under a high recursion limit."""
    data = text.encode()
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = data.translate(_BRACKET_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    if len(structure) <= MAX_DATA_DEPTH:
        return False
    steps = memoryview(b"".join(structure.split(b'"')[::2])).cast("b")
    return max(accumulate(steps), default=0) > MAX_DATA_DEPTH
