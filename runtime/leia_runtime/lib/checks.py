"""Argument checks and size limits that the data modules share."""

from ..values.arguments import need_integer, need_string
from ..values.errors import LeiaError
from ..values.results import Value

MAX_STRING_BYTES = 1 << 28


def optional_integer(value: Value, default: int, function: str, position: int) -> int:
    return default if value is None else need_integer(value, function, position)


def optional_string(value: Value, default: str, function: str, position: int) -> str:
    return default if value is None else need_string(value, function, position)


def need_strings(function: str, *values: Value) -> None:
    """The first arguments are all strings."""
    for position, value in enumerate(values, 1):
        need_string(value, function, position)


def check_string_size(size: int, function: str) -> None:
    if size > MAX_STRING_BYTES:
        limit = MAX_STRING_BYTES >> 20
        raise LeiaError(f"{function}: resulting string too large (the limit is {limit} MiB)")
