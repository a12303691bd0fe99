"""Tables that the compiler made Python lists and dicts, having seen all that is done with them."""

from collections.abc import Iterator
from functools import partial
from itertools import count, takewhile
from math import ceil, floor, sqrt
from operator import is_not

from .errors import LeiaError
from .iteration import Pairs
from .operators import at_most
from .ordering import sort_items
from .results import Value
from .table import List, Table, list_of, record_of
from .text import INFINITY, number_text

__all__ = ["ceil", "floor", "sqrt"]

_new = object.__new__
_is_value = partial(is_not, None)


def table_or_error(function: Value, table: Value) -> Value:
    """The table. If it is nil, the library function that was to get it raises its own error."""
    return function(None) if table is None else table


def add_item(items: list[Value], value: Value) -> None:
    if value is not None:
        items.append(value)


def decimals(number: float, count: int) -> str:
    """`string.format("%.Nf", number)`."""
    return f"{number:.{count}f}" if abs(number) < INFINITY else number_text(number)


def as_table(held: list[Value] | dict[Value, Value] | None) -> Table | None:
    """A table for the library to work on: over the same items or fields, or a copy of an Array."""
    if type(held) is list:
        table = _new(List)
        table._items, table._others = held, None
        return table
    if type(held) is Array:
        return held.as_table()
    return record_of(held) if isinstance(held, dict) else None


def sliced(items: list[Value], first: int, last: int | None = None) -> list[Value]:
    """`table.slice`, for positions that are integers."""
    return items[max(first - 1, 0) : None if last is None else max(last, 0)]


def item(items: list[Value], key: Value) -> Value:
    """`items[key]`, counted from 1."""
    if items is None:
        raise LeiaError("attempt to index a nil value")
    if type(key) is int:
        try:
            return items[key - 1] if key > 0 else None
        except IndexError:
            return None
    return item(items, int(key)) if type(key) is float and key.is_integer() else None


def set_item(items: list[Value], key: Value, value: Value) -> None:
    """`items[key] = value`, where the value is nil, or the key is 1 or within the list."""
    if value is not None and items and type(key) is int:
        items[key - 1] = value
    else:
        as_table(items)[key] = value  # type: ignore[index]


def pop_item(items: list[Value]) -> Value:
    """`table.remove(items)`. The holes before the last item go with it."""
    last = items.pop() if items else None
    if items and items[-1] is None:
        trimmed(items)
    return last


def trimmed(items: list[Value]) -> list[Value]:
    """The same list, less the holes at its end."""
    while items and items[-1] is None:
        items.pop()
    return items


def store(table: dict[Value, Value], key: Value, value: Value) -> None:
    """`table[key] = value`, where either may be nil."""
    if table is None:
        raise LeiaError("attempt to index a nil value")
    if value is None:
        table.pop(key, None)
    elif key is not None and key == key:
        table[key] = value


def merged(table: dict[str, Value], other: dict[str, Value]) -> dict[str, Value]:
    """`table.merge`, of dicts in which None may stand for a missing key."""
    table.update([(name, value) for name, value in other.items() if value is not None])
    return table


def entries(table: dict[Value, Value], keys: list[Value] | None = None) -> Pairs:
    """The keys present now, each with the value it has when it is reached."""
    return ((key, table[key]) for key in keys or list(table) if key in table)


class Array(dict[Value, Value]):
    """A table whose keys are all numbers. Reads, and stores of anything but nil, run in C."""

    __slots__ = ("_known",)

    def __init__(self, *items: Value) -> None:
        for place, value in enumerate(items, 1):
            if value is not None:
                self[place] = value
        self._known: int = max(self, default=0)  # The length, but for what was added since.

    @classmethod
    def of(cls, entries: dict[Value, Value]) -> "Array":
        made = cls()
        made.update(entries)
        return made

    def __missing__(self, key: Value) -> None:
        return None

    def __len__(self) -> int:
        size = self._known
        while size + 1 in self:
            size = self._known = size + 1
        return size

    def put(self, key: Value, value: Value) -> None:
        """`array[key] = value`, where either may be nil."""
        if type(key) is int and value is not None:
            self[key] = value
            return
        size = len(self)
        store(self, int(key) if type(key) is float and key.is_integer() else key, value)
        while size and size not in self:
            size -= 1
        self._known = size

    def swap(self, key: Value, other: Value) -> None:
        one, two = self.get(key), self.get(other)
        if one is None or two is None:
            self.put(key, two)
            self.put(other, one)
        else:
            self[key], self[other] = two, one

    def append(self, value: Value) -> None:
        size = self._known
        if size + 1 in self:
            size = len(self)
        if value is not None:
            self[size + 1] = value
            self._known = size + 1

    def remove_last(self) -> Value:
        size = len(self)
        last = self[size]
        self.put(size, None)
        return last

    def copy(self) -> "Array":
        made = Array.of(self)
        made._known = self._known
        return made

    def sliced(self, first: int, last: int | None = None) -> list[Value]:
        end = len(self) if last is None else min(last, len(self))
        return list(map(self.get, range(max(first, 1), end + 1)))

    def as_list(self) -> List:
        return list_of(self.sliced(1))

    def as_table(self) -> Table:
        table, places = self.as_list(), range(1, len(self) + 1)
        table._others = {key: value for key, value in self.items() if key not in places} or None
        return table

    def sort(self, less: Value = None) -> None:
        items = list(self.as_list())
        sort_items(items, less)
        for place, value in enumerate(items, 1):
            self.put(place, value)

    def pairs(self) -> Pairs:
        places = range(1, len(self) + 1)
        listed = [place for place in places if place in self]
        return entries(self, listed + [key for key in self if key not in places])

    def ipairs(self) -> Pairs:
        return enumerate(takewhile(_is_value, map(self.get, count(1))), 1)


def put_item(array: Array | None, key: Value, value: Value) -> None:
    """`array.put`, where the array may be nil too."""
    if array is None:
        raise LeiaError("attempt to index a nil value")
    array.put(key, value)


def _count_slowly(start: int, bound: Value) -> Iterator[int]:
    while at_most(start, bound):
        yield start
        start += 1


def up_to(start: int, bound: Value) -> range | Iterator[int]:
    """The values of `i` in `for i := start; i <= bound; i++`."""
    return range(start, bound + 1) if type(bound) is int else _count_slowly(start, bound)
