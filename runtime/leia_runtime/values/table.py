"""Tables. String keys are instance attributes, keys 1..n a list, and all others a dict.

A table has no public attribute of its own, so every operation is a function here. Generated code
never writes a name that starts with `_` as an attribute, so no field reaches the slots.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from .results import Value

# Python takes True and 1 for one key, so booleans are stored under stand-ins.
_BOOLEAN_KEYS = {True: ("true",), False: ("false",)}
_new = object.__new__


class Table:
    """A Leia table. `t.name` and `t[key]` read nil for an absent key; storing nil removes it."""

    __slots__ = ("__dict__", "__weakref__", "_items", "_length", "_meta", "_others", "_walk")
    _items: list[Value]  # May have holes, but never ends in nil.
    _others: dict[Any, Value] | None
    _meta: Table  # Set on a MetaTable only.
    _length: int  # Set on a ListWithNulls only.

    def __init__(self, /, *items: Value, **fields: Value) -> None:
        if fields:
            if None in fields.values():
                fields = {name: value for name, value in fields.items() if value is not None}
            self.__dict__ = fields
        self._items = listed = [*items]
        self._others = None
        while listed and listed[-1] is None:
            listed.pop()

    def __getattr__(self, name: str) -> Value:
        if name[:1] == "_":
            raise AttributeError(name)
        return None

    if TYPE_CHECKING:  # Any field may be set. Python's own way of doing that is the fastest.

        def __setattr__(self, name: str, value: Value) -> None: ...

    def __getitem__(self, key: Value) -> Value:
        kind = type(key)
        if kind is str:
            return self.__dict__.get(key)
        if kind is int:
            items = self._items
            if 0 < key <= len(items):
                return items[key - 1]
        elif kind is bool:
            key = _BOOLEAN_KEYS[key]
        elif kind is float and key.is_integer():
            return raw_get(self, int(key))
        others = self._others
        return others.get(key) if others else None

    def __setitem__(self, key: Value, value: Value) -> None:
        kind = type(key)
        if kind is str:
            if value is None:
                self.__dict__.pop(key, None)
            else:
                self.__dict__[key] = value
            return
        if kind is int:
            items = self._items
            size = len(items)
            if 0 < key <= size:
                items[key - 1] = value
                while items and items[-1] is None:
                    items.pop()
                return
            if key == size + 1:
                if value is not None:
                    items.append(value)
                    if self._others:
                        _adopt_following(items, self._others)
                return
        elif kind is bool:
            key = _BOOLEAN_KEYS[key]
        elif kind is float and key.is_integer():
            raw_set(self, int(key), value)
            return
        elif key is None or key != key:
            return
        if value is not None:
            if self._others is None:
                object.__setattr__(self, "_others", {key: value})
            else:
                self._others[key] = value
        elif self._others:
            self._others.pop(key, None)

    def __len__(self) -> int:
        return len(self._items)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Value]:
        return iter(self._items)

    def __repr__(self) -> str:
        return _sketch(self, 0)

    def _has_tostring(self) -> bool:
        return False

    def _own_text(self) -> str | None:
        """What `tostring` gives, if a metatable decides that."""
        return None

    def _error_text(self) -> str:
        """This table, raised, as a person should read it."""
        message = self.__dict__.get("message")
        return message if type(message) is str else repr(self)

    def _fields(self) -> dict[str, Value]:
        return self.__dict__


class List(Table):
    """A table made as a list. It differs only in encoding as `[]` when it is empty."""

    __slots__ = ()


class ListWithNulls(List):
    """A list that came with nulls. `#` stops at its last value, but it keeps its full length."""

    __slots__ = ()

    def __setitem__(self, key: Value, value: Value) -> None:
        items, length = self._items, full_length(self)
        if type(key) in (int, float) and 0 < key <= length + 1 and not (key % 1 or self._others):
            if value is not None:
                self._length = max(length, int(key))
                items += [None] * (int(key) - 1 - len(items))
            else:  # As in any list, nil takes the last item away.
                self._length = length - 1 if key == length == len(items) else length
        raw_set(self, key, value)


class TableWithNulls(Table):
    """A table whose None fields are nulls: nil to a script, but kept when it is written out."""

    __slots__ = ()

    def __setattr__(self, name: str, value: Value) -> None:
        self[name] = value


raw_get = Table.__getitem__
raw_set = Table.__setitem__


def _sketch(value: Value, depth: int) -> str:
    """A table's first levels, for a person to read."""
    if not isinstance(value, Table):
        return repr(value)
    if depth > 3:
        return "{...}"
    size = len(value)
    parts = [
        ("" if type(key) is int and 0 < key <= size else f"{key}: ") + _sketch(item, depth + 1)
        for key, item in entries_of(value)
        if not isinstance(key, Table)
    ]
    return "{" + ", ".join(parts) + "}"


def _adopt_following(items: list[Value], others: dict[Any, Value]) -> None:
    while len(items) + 1 in others:
        items.append(others.pop(len(items) + 1))


def record_of(fields: dict[str, Value]) -> Table:
    """A table that takes the dict for its own, with no copy."""
    made = _new(Table)
    made.__dict__, made._items, made._others = fields, [], None
    return made


def list_of(values: Iterable[Value]) -> List:
    """A new list of the values."""
    made = _new(List)
    made._others = None
    made._items = items = list(values)
    while items and items[-1] is None:
        items.pop()
    return made


def list_with_nulls(values: list[Value]) -> List:
    """A new list of the values, in which None is a null."""
    made = list_of(values)
    if None in values:
        made.__class__, made._length = ListWithNulls, len(values)
    return made


def full_length(table: Table) -> int:
    """`#table`, with the nulls at the end counted."""
    return max(table._length, len(table)) if type(table) is ListWithNulls else len(table)


def items_with_nulls(table: Table) -> list[Value]:
    """The items, with the nulls at the end. The result is only for reading."""
    if type(table) is not ListWithNulls:
        return table._items
    return table._items + [None] * (table._length - len(table))


def fields_with_nulls(table: Table) -> dict[str, Value]:
    return table.__dict__.copy() if type(table) is TableWithNulls else fields_of(table)


def items_of(table: Table) -> list[Value]:
    """The live Python list of keys 1..n. To change its length, use `push` or `set_items`."""
    return table._items


def set_items(table: Table, values: list[Value]) -> None:
    """Replace keys 1..n with the values, ignoring any metatable."""
    items = table._items
    items[:] = values
    others = table._others
    if others:
        for key in [key for key in others if type(key) is int and 0 < key <= len(items)]:
            del others[key]
    while items and items[-1] is None:
        items.pop()
    if others:
        _adopt_following(items, others)


def push(table: Table, value: Value) -> None:
    """Store the value at `#table + 1`, ignoring any metatable."""
    raw_set(table, len(table._items) + 1, value)


def fields_of(table: Table) -> dict[str, Value]:
    """A new dict of the string keys, in insertion order."""
    fields = type(table)._fields(table)
    if None in fields.values():  # A bare attribute store leaves nil in place.
        return {name: value for name, value in fields.items() if value is not None}
    return fields.copy()


def other_keys(table: Table) -> list[Value]:
    """The keys that are neither strings nor in 1..n."""
    return [key == ("true",) if type(key) is tuple else key for key in table._others or ()]


def keys_of(table: Table) -> list[Value]:
    """Every key in traversal order: 1..n, then strings and then the rest, as inserted."""
    places = [place for place, item in enumerate(table._items, 1) if item is not None]
    return [*places, *fields_of(table), *other_keys(table)]


def entries_of(table: Table) -> list[tuple[Value, Value]]:
    """Every key with its value, in traversal order."""
    return [(key, raw_get(table, key)) for key in keys_of(table)]


def is_empty(table: Table) -> bool:
    if table._items or table._others:
        return False
    return all(value is None for value in type(table)._fields(table).values())


def copy_of(table: Table) -> Table:
    """A shallow copy, without the metatable."""
    kind = type(table)
    made = (List if kind is List else Table)(*table._items, **kind._fields(table))
    made._others = table._others.copy() if table._others else None
    if kind is ListWithNulls or kind is TableWithNulls:
        made.__dict__, made._length = fields_with_nulls(table), full_length(table)
        made.__class__ = kind
    return made


class Entry:
    """A keyed field among the arguments of `mixed_table`."""

    __slots__ = ("key", "value")

    def __init__(self, key: Value, value: Value) -> None:
        self.key = key
        self.value = value


def mixed_table(*parts: Value) -> Table:
    """A table literal of items and entries. The items take their places, then the entries."""
    made = Table(*[part for part in parts if type(part) is not Entry])
    for part in parts:
        if type(part) is Entry:
            raw_set(made, part.key, part.value)
    return made
