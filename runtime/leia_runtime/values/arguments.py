"""Argument checks for library functions. `function` is a full name such as "string.upper"."""

from .errors import LeiaError
from .kinds import is_function
from .results import Value
from .table import Table
from .text import INFINITY

# The default of a parameter that may be nil, but may not be left out.
MISSING = object()


def bad_argument(function: str, position: int | None, reason: str) -> LeiaError:
    place = f" #{position}" if position else ""
    return LeiaError(f"bad argument{place} to '{function}' ({reason})")


def need_value(value: Value, function: str, position: int) -> Value:
    if value is MISSING:
        raise bad_argument(function, position, "value expected")
    return value


def need_string(value: Value, function: str, position: int) -> str:
    if type(value) is str:
        return value
    raise bad_argument(function, position, "string expected")


def need_table(value: Value, function: str, position: int) -> Table:
    if isinstance(value, Table):
        return value
    raise bad_argument(function, position, "table expected")


def need_number(value: Value, function: str, position: int) -> int | float:
    if type(value) is int or type(value) is float:
        return value
    raise bad_argument(function, position, "number expected")


def need_integer(value: Value, function: str, position: int) -> int:
    """An integer, or a finite float truncated toward zero."""
    if type(value) is int:
        return value
    if type(value) is float and abs(value) < INFINITY:
        return int(value)
    raise bad_argument(function, position, "integer expected")


def need_function(value: Value, function: str, position: int) -> Value:
    if is_function(value):
        return value
    raise bad_argument(function, position, "function expected")
