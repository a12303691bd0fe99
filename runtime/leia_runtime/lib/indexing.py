"""Indexing a value that may be a string, whose methods are the members of `string`."""

from functools import cache

from ..program.library import Library
from ..values.errors import LeiaError
from ..values.kinds import type_name
from ..values.results import Results, Value
from ..values.table import List, Table


@cache
def _string() -> Library:
    from .string import string

    return string


def index(container: Value, key: Value) -> Value:
    """`container[key]`, where the container may not be a table."""
    kind = type(container)
    if type(key) is int and (kind is List or kind is Table):  # An item, without a second call.
        items = container._items
        if 0 < key <= len(items):
            return items[key - 1]
    if isinstance(container, Table):
        return container[key]
    if kind is str:
        if type(key) is not str:
            return None
        if _string()._has(key):
            return _string()[key]
    if (name := type_name(container)) == "file":
        return container[key]
    raise LeiaError(f"attempt to index a {name} value")


def set_index(container: Value, key: Value, value: Value) -> None:
    """`container[key] = value`, where the container may not be a table."""
    kind = type(container)
    if type(key) is int and (kind is List or kind is Table) and value is not None:
        items = container._items
        if 0 < key <= len(items):
            items[key - 1] = value
            return
    if not isinstance(container, Table):
        raise LeiaError(f"attempt to index a {type_name(container)} value")
    container[key] = value


def optional(container: Value, key: Value) -> Value:
    """`container[key]` on the left of `||`, so that `err.message || err` serves a string too."""
    return method(container, key) if type(container) is str else index(container, key)


def method(receiver: Value, name: str) -> Value:
    """The function that `receiver:name(...)` calls."""
    if type(receiver) is str:
        return _string().__dict__.get(name) or _string()[name]
    return receiver[name] if isinstance(receiver, Table) else index(receiver, name)


def call_method(receiver: Value, name: str, /, *arguments: Value) -> Results:
    """`receiver:name(arguments)`, for arguments that cannot change the receiver."""
    function = receiver[name] if isinstance(receiver, Table) else method(receiver, name)
    return function(receiver, *arguments)
