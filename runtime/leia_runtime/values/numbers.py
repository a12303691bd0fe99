"""Reading a number from text."""

from .results import Value
from .text import INFINITY

_SPACE = " \t\n\r\v\f"
_HEX_DIGITS = frozenset("0123456789abcdefABCDEF")
_DECIMAL_CHARACTERS = frozenset("0123456789+-.eE")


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
            return int(text, 16) if _HEX_DIGITS.issuperset(unsigned[2:]) else float.fromhex(text)
        if not _DECIMAL_CHARACTERS.issuperset(text):
            return None
        if unsigned.isdigit():
            return int(text)
        number = float(text)
    except (ValueError, OverflowError):
        return None
    return number if abs(number) != INFINITY else None
