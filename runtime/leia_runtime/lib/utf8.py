"""The `utf8` module."""

import unicodedata
from collections.abc import Iterator

from ..program.library import Library
from ..values.arguments import bad_argument, need_integer, need_string
from ..values.encoding import byte_length, bytes_of, first_invalid
from ..values.errors import LeiaError
from ..values.iteration import PairStepper
from ..values.results import Results, Value
from ..values.table import Table
from ..values.text import from_bytes, mend
from . import string
from .characters import WHITE_SPACE, layout_of, span
from .checks import optional_integer, optional_string
from .members import functions_in

_INVALID = "invalid UTF-8 code"
_LAST = 0x10FFFF
_ONE_CHARACTER = from_bytes(b"[\x00-\x7f\xc2-\xfd][\x80-\xbf]*")


def _place(value: Value, default: int, size: int, function: str, position: int) -> int:
    place = optional_integer(value, default, function, position)
    return place if place >= 0 else size + place + 1


def _is_continuation(data: bytes, offset: int) -> bool:
    return offset < len(data) and 0x80 <= data[offset] < 0xC0


def _starting_in(text: str, first: int, last: int) -> str:
    """The characters that start in these bytes. Starting inside one gives invalid bytes."""
    if first > last:
        return ""
    if text.isascii():
        return text[first - 1 : last]
    data = bytes_of(text)
    if _is_continuation(data, last):
        layout = layout_of(text)
        last = layout.offset_of(layout.index_at(last - 1) + 1)
    return from_bytes(data[first - 1 : last])


def len_(s: Value = None, i: Value = None, j: Value = None, *_: Value) -> Results:
    text = need_string(s, "utf8.len", 1)
    if i is None and j is None and layout_of(text).is_valid:
        return len(text)
    size = byte_length(text)
    first, last = _place(i, 1, size, "utf8.len", 2), _place(j, size, size, "utf8.len", 3)
    if not (0 < first <= size + 1 and 0 <= last <= size):
        raise bad_argument("utf8.len", None, "position out of bounds")
    part = _starting_in(text, first, last)
    invalid = first_invalid(part)
    return len(part) if invalid is None else (None, first + byte_length(part[:invalid]))


def sub(s: Value = None, i: Value = None, j: Value = None, *_: Value) -> str:
    text = need_string(s, "utf8.sub", 1)
    first, last = need_integer(i, "utf8.sub", 2), optional_integer(j, -1, "utf8.sub", 3)
    return text[span(len(text), first, last)]


def char(*codes: Value) -> str:
    numbers = [need_integer(code, "utf8.char", place) for place, code in enumerate(codes, 1)]
    if not all(0 <= code <= _LAST and not 0xD800 <= code <= 0xDFFF for code in numbers):
        raise bad_argument("utf8.char", None, "value out of range")
    return "".join(map(chr, numbers))


def codepoint(s: Value = None, i: Value = None, j: Value = None, *_: Value) -> Results:
    text = need_string(s, "utf8.codepoint", 1)
    size = byte_length(text)
    first = _place(i, 1, size, "utf8.codepoint", 2)
    last = _place(j, first, size, "utf8.codepoint", 3)
    if not 0 < first <= size + 1 or last > size:
        raise bad_argument("utf8.codepoint", None, "out of bounds")
    part = _starting_in(text, first, last)
    if first_invalid(part) is not None:
        raise LeiaError(_INVALID)
    return ord(part) if len(part) == 1 else tuple(map(ord, part))


def _walk(text: str) -> Iterator[tuple[int, int]]:
    place = 1
    for character in text:
        code = ord(character)
        if 0xDC80 <= code <= 0xDCFF:  # How a string holds a byte that is not UTF-8.
            raise LeiaError(_INVALID)
        yield place, code
        place += 1 if code < 0x80 else 2 if code < 0x800 else 3 if code < 0x10000 else 4


def codes(s: Value = None, *_: Value) -> Value:
    return PairStepper(_walk(need_string(s, "utf8.codes", 1)))


def offset(s: Value = None, n: Value = None, i: Value = None, *_: Value) -> int | None:
    text, count = need_string(s, "utf8.offset", 1), need_integer(n, "utf8.offset", 2)
    data, layout = bytes_of(text), layout_of(text)
    start = _place(i, 1 if count >= 0 else len(data) + 1, len(data), "utf8.offset", 3) - 1
    if not 0 <= start <= len(data):
        raise bad_argument("utf8.offset", 3, "position out of bounds")
    if count and _is_continuation(data, start):
        raise LeiaError("initial position is a continuation byte")
    index = layout.index_at(start) + (count - 1 if count > 0 else count)
    return layout.offset_of(index) + 1 if 0 <= index <= len(text) else None


def upper(s: Value = None, *_: Value) -> str:
    return string.upper(need_string(s, "utf8.upper", 1))


def lower(s: Value = None, *_: Value) -> str:
    return string.lower(need_string(s, "utf8.lower", 1))


def reverse(s: Value = None, *_: Value) -> str:
    return string.reverse(need_string(s, "utf8.reverse", 1))


def valid(s: Value = None, *_: Value) -> bool:
    return first_invalid(need_string(s, "utf8.valid", 1)) is None


def validate(s: Value = None, *_: Value) -> Table:
    text = need_string(s, "utf8.validate", 1)
    invalid = first_invalid(text)
    before = text[:invalid]
    report = Table(valid=invalid is None, byteCount=byte_length(text), runeCount=len(before))
    if invalid is not None:
        report["pos"] = byte_length(before) + 1
        report["error"] = "invalid UTF-8 encoding"
    return report


def sanitize(s: Value = None, replacement: Value = None, *_: Value) -> str:
    text = need_string(s, "utf8.sanitize", 1)
    stand_in = optional_string(replacement, "\ufffd", "utf8.sanitize", 2)
    if first_invalid(text) is None:
        return text
    return mend(text.translate(dict.fromkeys(range(0xDC80, 0xDD00), stand_in)))


def charclass(code: Value = None, *_: Value) -> str:
    number = need_integer(code, "utf8.charclass", 1)
    character = chr(number if 0 <= number <= _LAST else 0)
    if character in WHITE_SPACE:
        return "S"
    category = unicodedata.category(character)
    return "N" if category == "Nd" else {"L": "L", "P": "P", "S": "P"}.get(category[0], "O")


utf8 = Library("utf8", functions_in(globals()) | {"charpattern": _ONE_CHARACTER})
