"""`next`, which remembers where each walk has got to, so that a whole walk is linear."""

from ..values.arguments import need_table
from ..values.errors import LeiaError
from ..values.ordering import identity
from ..values.results import Results, Value
from ..values.table import Table, items_of, keys_of, other_keys, raw_get


class _Walk:
    """A table's keys in order. As in Lua, a removed key keeps its place until one is added."""

    def __init__(self, table: Table, keys: list[Value]) -> None:
        self.keys = keys
        self.places = {identity(key): place for place, key in enumerate(keys)}
        self.last = -1  # The place of the key that was given last.
        object.__setattr__(table, "_walk", self)


def _first_key(table: Table) -> Value:
    for entries in (enumerate(items_of(table), 1), type(table)._fields(table).items()):
        for key, value in entries:
            if value is not None:
                return key
    stored = next(iter(table._others or ()), None)
    return other_keys(table)[0] if type(stored) is tuple else stored


def _entry_after(table: Table, walk: _Walk, last: int) -> Results:
    for place in range(last + 1, len(walk.keys)):
        value = raw_get(table, walk.keys[place])
        if value is not None:
            walk.last = place
            return walk.keys[place], value
    return None


def next_entry(table: Value = None, key: Value = None, *_: Value) -> Results:
    walk = getattr(need_table(table, "next", 1), "_walk", None) or _Walk(table, [])
    if key is None:
        if (key := _first_key(table)) is None:
            return None
        if identity(key) not in walk.places:
            _Walk(table, keys_of(table))
        elif walk.places[identity(key)] == walk.last:
            walk.last = -1  # A new traversal must check whether keys were added.
        return key, raw_get(table, key)
    place, is_removed = walk.places.get(identity(key)), raw_get(table, key) is None
    if place is None and is_removed:
        raise LeiaError("invalid key to 'next'")
    if place is not None and place == walk.last:
        entry = _entry_after(table, walk, place)
        if entry is not None or is_removed:
            return entry
    keys, known = keys_of(table), iter(walk.places)
    if not all(identity(each) in known for each in keys):  # One was added, or has moved.
        walk = _Walk(table, [key, *keys] if is_removed else keys)
    return _entry_after(table, walk, walk.places[identity(key)])
