"""Comparators that the compiler has described, so that a sort can go by key without calling them.

The keys are read raw. If one is missing, or they are not all numbers or all strings, then calling
the comparator might run a metamethod or fail, and so it is called.
"""

from collections.abc import Callable
from functools import partial
from operator import ne
from typing import Any, NamedTuple, TypeVar

from .encoding import byte_length
from .native import Array, item
from .operators import less
from .ordering import natural_key
from .results import Value
from .table import List, Table, raw_get

Function = TypeVar("Function", bound=Callable[..., object])


class KeyOf:
    """A step that looks a value up in a table, as `counts[word]` does."""

    def __init__(self, table: Value) -> None:
        self.table = table


class Attribute(NamedTuple):
    """A step that reads a field of a table that the compiler made an instance of a class."""

    name: str


class Criterion(NamedTuple):
    """`path` leads from an item to what is compared, or to what has that length if `by_length`."""

    path: tuple[Value, ...]
    by_length: bool
    is_descending: bool


def ascending(*path: Value, by_length: bool = False) -> Criterion:
    return Criterion(path, by_length, False)


def descending(*path: Value, by_length: bool = False) -> Criterion:
    return Criterion(path, by_length, True)


def compares(*criteria: Criterion) -> Callable[[Function], Function]:
    """Marks a comparator that goes by these criteria, each breaking the ties of the one before."""

    def mark(comparator: Function) -> Function:
        vars(comparator)["_sorted"] = partial(_sorted, criteria)
        return comparator

    return mark


def _sorted(criteria: tuple[Criterion, ...], items: list[Value]) -> list[Value] | None:
    for criterion in reversed(criteria):  # Each pass is stable, so the first criterion sorts last.
        if (keys := _keys(criterion, items)) is None:
            return None
        # Python asks for each item's key once, in order.
        key = None if keys is items else partial(next, iter(keys))
        items = sorted(items, key=key, reverse=criterion.is_descending)
    return items


def _keys(criterion: Criterion, values: list[Value]) -> list[Any] | None:
    """For each value, something that Python orders as the criterion does."""
    for step in criterion.path:
        values = _followed(step, values)
    if criterion.by_length:
        values = list(map(_length, values))
    kinds = set(map(type, values))
    if kinds == {str}:
        key = natural_key(values, less)
        return values if key is None else list(map(key, values))
    has_nan = float in kinds and kinds <= {int, float} and any(map(ne, values, values))
    return values if kinds <= {int, float} and not has_nan else None


def _followed(step: Value, values: list[Value]) -> list[Value]:
    if type(step) is KeyOf:
        return [_read(step.table, value) for value in values]
    if type(step) is Attribute:
        return [getattr(value, step.name, None) for value in values]
    if type(step) is str:
        kinds = set(map(type, values))
        if kinds == {Table}:
            return [value.__dict__.get(step) for value in values]
        if kinds == {dict}:
            return [value.get(step) for value in values]
    return [_read(value, step) for value in values]


def _read(table: Value, key: Value) -> Value:
    """`table[key]` for a table in any of its forms, or nil if it takes more than a raw read."""
    if isinstance(table, Table):
        return raw_get(table, key)
    if type(key) is not str and type(key) is not int:
        return None
    if type(table) is list:
        return item(table, key)
    return table.get(key) if isinstance(table, dict) else None


def _length(value: Value) -> int | None:
    if type(value) is str:
        return byte_length(value)
    return len(value) if type(value) in (Table, List, list, Array) else None
