"""Reading JSON data into the named tuples whose annotations describe it."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from ..values.file import Part

_EXPECTED = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class Malformed(ValueError):
    """Data that is not of the form that was expected."""


class RecordedFile(NamedTuple):
    """In a request that has been read, this stands for a File, whose bytes are not written."""

    name: str
    type: str
    size: int
    sha256: str


def read(kind: Any, data: Any, path: str = "") -> Any:
    """The data as a value of that type. Null, or a missing field, is its type's zero.

    A named tuple is an object, with `TopP` or `topp` for `top_p`, or a list of all its fields.
    """
    if kind is Any or type(data) is kind:
        return data
    form, inner = _layout(kind)
    if form is UnionType:  # `X | None`, or a part of a message.
        if kind == Part:
            return data if type(data) is str else read(RecordedFile, data, path)
        return None if data is None else read(inner, data, path)
    is_tuple = type(inner) is dict
    if data is None:
        data = form()
    elif form is float and type(data) is int and abs(data) < 1e300:
        data = float(data)
    elif is_tuple and type(data) is list and len(data) == len(inner):
        data = dict(zip(inner, data, strict=True))
    if type(data) is not form:
        raise Malformed(f"{path[1:] or 'the record'} must be {_EXPECTED[form]}")
    if is_tuple:
        values = []
        for name, hint, zero in _spelled(kind, tuple(data)):
            value = data.get(name, zero)
            is_ready = type(value) is hint or hint is Any  # Most are, which saves the call.
            values.append(value if is_ready else read(hint, value, f"{path}.{name}"))
        return kind._make(values)
    if form is list:
        items = [read(inner, item, f"{path}[{at}]") for at, item in enumerate(data)]
        return tuple(items) if inner is Part else items  # As a Message has them by default.
    if form is dict:
        return {key: read(inner, item, f"{path}.{key}") for key, item in data.items()}
    return data


@lru_cache(256)
def _spelled(kind: Any, names: tuple[str, ...]) -> list[tuple[str | None, Any, Any]]:
    """Each field's name in an object that has these names, its type, and its zero if a scalar."""
    spelled = {name.lower(): name for name in names}
    return [
        (spelled.get(field), hint, hint() if hint in (str, int, float, bool) else None)
        for field, hint in _layout(kind)[1].items()
    ]


@cache
def _layout(kind: Any) -> tuple[Any, Any]:
    """The type that stands for this one in JSON data, and that of its items or of each field."""
    if hasattr(kind, "_fields"):
        return dict, {name.replace("_", ""): hint for name, hint in get_type_hints(kind).items()}
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (dict, Mapping):
        return dict, arguments[1]
    if origin in (list, Sequence):
        return list, arguments[0]
    return (origin, arguments[0]) if origin is UnionType else (kind, None)
