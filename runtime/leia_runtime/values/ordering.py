"""Sorting Python lists of Leia values, with as little Python as each case allows."""

from collections.abc import Callable
from functools import cmp_to_key
from itertools import pairwise
from typing import Any

from . import operators
from .arguments import need_function
from .encoding import first_invalid
from .errors import LeiaError
from .kinds import truthy
from .results import Results, Value, first
from .text import to_bytes

_NUMBERS = frozenset([int, float])


def holds(results: Results) -> bool:
    """Whether a callback said yes."""
    return results is True or (results is not False and truthy(first(results)))


def key_for(less: Callable[[Value, Value], Results]) -> Callable[[Value], Any]:
    # Python's sort asks only whether the answer is below zero, so one call is enough. The key
    # is right for `<` alone.
    def compare(left: Value, right: Value) -> int:
        answer = less(left, right)
        if answer is True:
            return -1
        return 0 if answer is False else -holds(answer)

    return cmp_to_key(compare)


def natural_key(
    values: list[Value], otherwise: Callable[[Value, Value], bool]
) -> Callable[[Value], Any] | None:
    """The sort key for Leia's `<`: none where Python's own order is the same."""
    kinds = set(map(type, values))
    if kinds <= _NUMBERS:
        return None
    if kinds == {str}:
        return None if first_invalid("".join(values)) is None else to_bytes
    return key_for(otherwise)


def sorted_by_key(items: list[Value], less: Value) -> list[Value] | None:
    """The items in order, if `compares` has marked the comparator and it need not be called."""
    by_key = getattr(less, "_sorted", None)
    return by_key(items) if by_key else None


def sort_items(items: list[Value], less: Value = None) -> None:
    """`table.sort` on a Python list, which an error leaves as it was."""
    if less is None:
        items[:] = sorted(items, key=natural_key(items, operators.less))
        return
    if (ordered := sorted_by_key(items, need_function(less, "table.sort", 2))) is not None:
        items[:] = ordered
        return
    ordered = sorted(items, key=key_for(less))
    # Ties end up side by side, so this finds a `<=` without doubling every comparison.
    for earlier, later in pairwise(ordered):
        answer = less(later, earlier)
        if answer is not False and holds(answer) and holds(less(earlier, later)):
            raise LeiaError("invalid order function for sorting")
    items[:] = ordered


def identity(value: Value) -> Value:
    """A dict key under which two values meet only if they are raw-equal."""
    if type(value) is bool:
        return (value,)
    return value if value == value else object()
