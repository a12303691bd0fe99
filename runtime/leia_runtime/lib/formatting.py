"""`string.format`. Python's `%` does the whole job where it is known to give the same text."""

import re
from functools import lru_cache

from ..values.arguments import bad_argument, need_integer, need_string
from ..values.errors import LeiaError
from ..values.numbers import to_number
from ..values.results import Value
from ..values.text import INFINITY, mend, number_text, plain_text

_NAME = "string.format"
_MAX_WIDTH_DIGITS = 6
_MAX_SIGNATURES = 1024
_PIECE = re.compile(r"[^%]+|%([-+ #0]*)([0-9]*)(\.[0-9]*)?(.?)", re.DOTALL)
_QUOTED = str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\0": "\\0"})

# The (format, *argument types) for which `%` gives the right text, and whether a type is float.
_direct: dict[tuple[Value, ...], bool] = {}


def format_text(template: Value = None, *values: Value) -> str:
    signature: tuple[Value, ...]
    if len(values) == 2:
        signature = (template, type(values[0]), type(values[1]))
    else:
        signature = (template, *map(type, values))
    has_float = _direct.get(signature)
    if has_float is not None:
        text: str = template % values
        if not (has_float and ("inf" in text or "nan" in text)):
            return text if text.isascii() else mend(text)
    return _format_by_piece(need_string(template, _NAME, 1), values, signature)


def _format_by_piece(template: str, values: tuple[Value, ...], signature: tuple[Value, ...]) -> str:
    written = []
    used, direct = 0, True
    for piece in _parse(template):
        if isinstance(piece, str):
            written.append(piece)
            continue
        if used == len(values):
            raise bad_argument(_NAME, used + 2, "no value")
        direct = direct and type(values[used]) in piece.direct_types
        written.append(piece.write(values[used], used + 2))
        used += 1
    if direct and used == len(values):
        if len(_direct) >= _MAX_SIGNATURES:
            _direct.clear()
        _direct[signature] = float in signature
    return mend("".join(written))


class _Directive:
    def __init__(self, flags: str, width: str, precision: str, verb: str) -> None:
        if not verb or max(len(width), len(precision) - 1) > _MAX_WIDTH_DIGITS:
            raise LeiaError("invalid format string")
        if verb not in "diuxXofeEgGscq":
            raise LeiaError(f"invalid format specifier '%{verb}'")
        self.flags, self.width, self.verb = flags, int(width or 0), verb
        self.python = f"%{flags}{width}{precision}{verb}"
        self.precision = precision
        self.is_shortest = verb in "gG" and not precision
        self.direct_types: tuple[type, ...] = ()
        if verb == "s":
            self.direct_types = (str, int)
        elif verb in "diuxXo" and "#" not in flags and not precision:
            self.direct_types = (int,)
        elif verb in "feg" and not self.is_shortest:
            self.direct_types = (int, float)

    def write(self, value: Value, position: int) -> str:
        verb = self.verb
        if verb == "s":
            return self.python % plain_text(value)
        if verb == "q":
            return _literal(value, position)
        number = to_number(value)
        if number is None:
            raise bad_argument(_NAME, position, "number expected")
        if verb in "feEgG":
            return self._write_float(float(number))
        integer = need_integer(number, _NAME, position)
        if verb == "c":
            is_character = 0 <= integer <= 0x10FFFF and not 0xD800 <= integer <= 0xDFFF
            return self._pad(chr(integer) if is_character else "\ufffd")
        return self._write_integer(integer)

    def _write_integer(self, integer: int) -> str:
        """As in C, a precision is the fewest digits to write, and turns off padding with zeros."""
        is_octal_form = self.verb == "o" and "#" in self.flags
        if not self.precision and not is_octal_form:
            return self.python % integer
        fewest = int(self.precision[1:] or 0) if self.precision else 1
        digits = (f"%{self.verb}" % abs(integer)).lstrip("0").zfill(fewest)
        if is_octal_form and digits[:1] != "0":
            digits = "0" + digits
        elif "#" in self.flags and self.verb in "xX" and digits:
            digits = f"0{self.verb}{digits}"
        return self._pad_number(digits, integer < 0)

    def _write_float(self, number: float) -> str:
        if not abs(number) < INFINITY:
            return self._pad(number_text(number))
        if not self.is_shortest:
            return self.python % number
        text = number_text(number)
        digits = text.lstrip("-")
        return self._pad_number(digits.upper() if self.verb == "G" else digits, text != digits)

    def _pad_number(self, digits: str, negative: bool) -> str:
        flags = self.flags
        text = ("-" if negative else "+" if "+" in flags else " " if " " in flags else "") + digits
        if "0" in flags and "-" not in flags and not self.precision:
            sign = text.removesuffix(digits)
            return sign + digits.zfill(self.width - len(sign))
        return self._pad(text)

    def _pad(self, text: str) -> str:
        return text.ljust(self.width) if "-" in self.flags else text.rjust(self.width)


def _literal(value: Value, position: int) -> str:
    if type(value) is str:
        return f'"{value.translate(_QUOTED)}"'
    if value is None or type(value) in (bool, int, float):
        return plain_text(value)
    raise bad_argument(_NAME, position, "value has no literal form")


@lru_cache(maxsize=512)
def _parse(template: str) -> list[str | _Directive]:
    return [
        (
            found[0].replace("%%", "%")
            if found[1] is None or found[0] == "%%"
            else _Directive(*found.groups(""))
        )
        for found in _PIECE.finditer(template)
    ]
