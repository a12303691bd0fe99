"""Strings as bytes, and conversions between text and numbers.

A Leia string is a `str`. A byte that is not part of valid UTF-8 is held as a lone surrogate
(Python's "surrogateescape"), and `mend` joins such bytes again when they form a character.
"""

from .errors import LeiaError
from .kinds import type_name
from .recent import for_recent_strings
from .results import Value, first
from .table import MetaTable, metamethod

_SPACE = " \t\n\r\v\f"
_HEX_DIGITS = frozenset("0123456789abcdefABCDEF")
_DECIMAL_CHARACTERS = frozenset("0123456789+-.eE")
_NOT_FINITE = {"inf": "+Inf", "-inf": "-Inf", "nan": "NaN"}
INFINITY = float("inf")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def mend(text: str) -> str:
    """The canonical form of text that was joined from pieces."""
    return text if text.isascii() else from_bytes(to_bytes(text))


# `to_bytes`, for a string that is likely to be asked about again.
bytes_of = for_recent_strings(to_bytes)


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(bytes_of(text))


def number_text(number: float) -> str:
    """A number as `..` writes it: the shortest digits, and an exponent from 1e6."""
    text = repr(number)
    if type(number) is int:
        return text
    if text in _NOT_FINITE:
        return _NOT_FINITE[text]
    if "e" in text or abs(number) < 1e6:
        return text.removesuffix(".0")
    whole, fraction = text.lstrip("-").split(".")
    digits = (whole + fraction).rstrip("0")
    mantissa = f"{digits[0]}.{digits[1:]}".rstrip(".")
    return f"{'-' if number < 0 else ''}{mantissa}e+{len(whole) - 1:02}"


def plain_text(value: Value) -> str:
    """A value as `print` writes it, with no `__tostring`."""
    kind = type(value)
    if kind is str:
        text: str = value
        return text
    if kind is int:
        return repr(value)
    if kind is float:
        text = number_text(value)
        return text + ".0" if text.lstrip("-").isdigit() else text
    if value is None:
        return "nil"
    if kind is bool:
        return "true" if value else "false"
    return f"{type_name(value)}: {id(value):#x}"


def as_text(value: Value) -> str:
    """A value as `tostring` and `${}` write it."""
    if type(value) is str:
        return value
    if type(value) is not MetaTable:
        return plain_text(value)
    handler = metamethod(value, "__tostring")
    if handler is None:
        name = metamethod(value, "__name")
        return f"{name}: {id(value):#x}" if type(name) is str else plain_text(value)
    text = first(handler(value))
    if type(text) is not str:
        raise LeiaError("'__tostring' must return a string")
    return text


def to_number(value: Value) -> int | float | None:
    """A number as it is, a numeric string as its number, and anything else as nil."""
    if type(value) is int or type(value) is float:
        return value
    if type(value) is not str:
        return None
    text = value.strip(_SPACE)
    unsigned = text[1:] if text[:1] in ("+", "-") else text
    try:
        if unsigned[:2] in ("0x", "0X"):
            return int(text, 16) if _HEX_DIGITS.issuperset(unsigned[2:]) else None
        if not _DECIMAL_CHARACTERS.issuperset(text):
            return None
        if unsigned.isdigit():
            return int(text)
        number = float(text)
    except ValueError:
        return None
    return number if abs(number) != INFINITY else None
