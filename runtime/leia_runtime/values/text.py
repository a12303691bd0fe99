"""Strings as bytes, and values as text.

A Leia string is a `str`. A byte that is not part of valid UTF-8 is held as a lone surrogate
(Python's "surrogateescape"), and `mend` joins such bytes again when they form a character.
"""

from .kinds import type_name
from .results import Value
from .table import Table

_NOT_FINITE = {"inf": "+Inf", "-inf": "-Inf", "nan": "NaN"}
SCALARS = frozenset([type(None), bool, int, float, str])
INFINITY = float("inf")
# The megabytes of memory in which `plain_text` has written an address. A set of the addresses
# themselves would grow with each value.
written_regions: set[int] = set()
REGION = 1 << 20


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def mend(text: str) -> str:
    """The canonical form of text that was joined from pieces."""
    return text if text.isascii() else from_bytes(to_bytes(text))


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
    if (name := type_name(value)) == "file":
        return str(value)  # This raises.
    written_regions.add(id(value) // REGION)
    return f"{name}: {id(value):#x}"


def as_text(value: Value) -> str:
    """A value as `tostring` and `${}` write it."""
    if type(value) is str:
        return value
    if type(value) in SCALARS:
        return plain_text(value)
    text = value._own_text() if isinstance(value, Table) else None
    return plain_text(value) if text is None else text
