"""The values of number and string literals."""

import re
from bisect import bisect_right
from itertools import count

from leia_runtime.tooling import INFINITY, dedented, from_bytes

from .problem import Problem

_MAX_NUMBER_LENGTH = 1_000
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-9]{1,3}|.)")
_SIMPLE_ESCAPES = dict(zip("abfnrtv\\\"'", "\a\b\f\n\r\t\v\\\"'", strict=True))


def number_value(text: str, start: int) -> int | float:
    try:
        value = _read_number(text) if len(text) <= _MAX_NUMBER_LENGTH else INFINITY
    except ValueError:
        hint = "numbers look like 12, 1_000, 0xFF, 1.5 or 2e3; a name cannot start with a digit"
        message = f"`{text[:30]}` is not a number"
        raise Problem("bad-number", message, start, start + len(text), hint) from None
    if value == INFINITY:
        hint = "write `math.huge` for infinity"
        raise Problem("bad-number", "this number is too large", start, start + len(text), hint)
    return value


def _read_number(text: str) -> int | float:
    if text[1:2].lower() in ("x", "b", "o"):
        return int(text, 0)
    if not text.replace("_", "").isdigit():
        return float(text)
    is_octal = text[0] == "0" and "8" not in text and "9" not in text
    return int(text, 8 if is_octal else 10)


def _escape_value(escape: str) -> str | None:
    kind = escape[1]
    if kind.isascii() and kind.isdigit():
        return from_bytes(bytes([int(escape[1:])])) if int(escape[1:]) < 256 else None
    if kind not in "xuU":
        return _SIMPLE_ESCAPES.get(kind, escape)
    if len(escape) == 2:
        return None
    code = int(escape[2:], 16)
    if kind == "x":
        return from_bytes(bytes([code]))
    return None if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF else chr(code)


def dedented_around_holes(texts: list[str]) -> list[str]:
    """The texts of a `dedent` string. Each hole counts as one character that is not a space."""
    used = set("".join(texts))
    hole = next(mark for mark in map(chr, count(0xE000)) if mark not in used)
    return dedented(hole.join(texts)).split(hole)


class StringBody:
    """What stands between a string's quotes, with escapes decoded."""

    def __init__(self, literal: str, start: int) -> None:
        width = 3 if literal.startswith("```") else 1
        self.text = literal[width:-width]
        # Matching offsets in the decoded text and in the source: the start, and after each escape.
        self._decoded_places = [0]
        self._source_places = [start + width]
        if literal[0] != "`" and "\\" in literal:
            self.text = _ESCAPE.sub(self._decode, self.text)

    def _decode(self, escape: re.Match[str]) -> str:
        start, end = (self._source_places[0] + place for place in escape.span())
        value = _escape_value(escape[0])
        if value is None:
            hint = r"write \xHH, \uHHHH, \UHHHHHHHH or \0 to \255; a plain backslash is \\"
            raise Problem("bad-escape", f"`{escape[0]}` is not a valid escape", start, end, hint)
        plain = start - self._source_places[-1]
        self._decoded_places.append(self._decoded_places[-1] + plain + len(value))
        self._source_places.append(end)
        return value

    def source_place(self, place: int) -> int:
        """The offset in the source of an offset in the decoded text."""
        run = bisect_right(self._decoded_places, place) - 1
        return self._source_places[run] + place - self._decoded_places[run]
