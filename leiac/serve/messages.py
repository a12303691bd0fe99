"""What the server and its child processes say to each other: JSON lists, one on a line."""

from collections.abc import Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from leia_runtime.host.protocol import Request


class Job(NamedTuple):
    path: str
    text: str
    inputs: Any
    # When the time is up, by the clock that all processes share.
    ends: float
    memory_megabytes: int
    traced: bool


class Ask(NamedTuple):
    number: int
    request: Request
    # The model's name in the script, if the script gave it a provider of its own.
    declared: str | None
    # The time that the script's own budget leaves.
    seconds: float | None


class Failure(NamedTuple):
    # "runtime", "timeout" or "memory".
    kind: str
    message: str
    line: int = 0
    # The source line and the calls, as a terminal would show them.
    stack: str = ""


class Malformed(ValueError):
    """Not what a child in good order sends."""


_fields_of = cache(get_type_hints)


def read(kind: Any, data: Any) -> Any:
    """JSON data as a value of an annotated type. A named tuple comes as a list of its fields."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any or type(data) is kind:
        return data
    if kind is float and type(data) is int and abs(data) < 1e300:
        return float(data)
    if origin is UnionType:  # Always `X | None`.
        return None if data is None else read(arguments[0], data)
    if origin in (list, Sequence) and type(data) is list:
        return [read(arguments[0], item) for item in data]
    if origin in (dict, Mapping) and type(data) is dict:
        return {key: read(arguments[1], item) for key, item in data.items()}
    if hasattr(kind, "_fields") and type(data) is list and len(data) == len(kind._fields):
        return kind._make(map(read, _fields_of(kind).values(), data))
    raise Malformed(f"expected {kind}")
