"""Noticing that tables have changed, at a small part of the cost of reading them again."""

from itertools import chain, compress, repeat
from operator import attrgetter, getitem, is_
from typing import Any

from ...values.results import Value
from ...values.table import List, Table, TableWithNulls

_fields, _items, _others = map(attrgetter, ("__dict__", "_items", "_others"))
# What another kind of table gives may change while it does not, as through a metatable.
_PLAIN = frozenset([Table, List, TableWithNulls])
_NUMBERS = frozenset([int, float, bool])


def _tables_within(values: list[Value]) -> list[Table]:
    """The values that are tables, and every table that those hold."""
    found: dict[Table, None] = {}
    while new := dict.fromkeys(
        table
        for table in compress(values, map(isinstance, values, repeat(Table)))
        if table not in found
    ):
        found |= new
        values = [*chain(*map(_items, new), *map(dict.values, map(_fields, new)))]
    return list(found)


class Snapshot:
    """Copies of the string keys of `records`, and of the tables in `values` at any depth.

    Each comparison is one call for all the tables, so no Python code runs for any one of them.
    """

    def __init__(self, records: list[Table], values: list[Value]) -> None:
        self._whole = whole = _tables_within(values)
        self._all = records + whole
        self._kinds = [*map(type, self._all)]
        self._is_plain = _PLAIN.issuperset(self._kinds) and not any(map(_others, whole))
        fields, self._lists = [*map(_fields, self._all)], [*map(_items, whole)]
        self._fields, self._items = [*map(dict.copy, fields)], [*map(list.copy, self._lists)]
        # Python finds 1, 1.0 and true equal, so these are compared by identity too.
        entries: list[Any] = [(held, held.items()) for held in fields]
        entries += [(held, enumerate(held)) for held in self._lists if held]
        numbers = [
            (held, key, value)
            for held, pairs in entries
            for key, value in pairs
            if type(value) in _NUMBERS
        ]
        self._holders, self._keys, self._numbers = [*zip(*numbers, strict=True)] or [(), (), ()]

    def is_current(self) -> bool:
        return (
            self._is_plain
            and self._kinds == [*map(type, self._all)]
            and self._fields == [*map(_fields, self._all)]
            and self._items == self._lists
            and not any(map(_others, self._whole))
            and all(map(is_, self._numbers, map(getitem, self._holders, self._keys)))
        )
