"""`next`, which remembers where each walk has got to, so that a whole walk is linear."""

from weakref import WeakKeyDictionary

from ..values.arguments import need_table
from ..values.kinds import raw_equal
from ..values.results import Results, Value
from ..values.table import Table, items_of, keys_of, other_keys, raw_get

# For each table in mid-walk: its keys, and the place of the one given last.
_walks: WeakKeyDictionary[Table, tuple[list[Value], int]] = WeakKeyDictionary()


def _first_key(table: Table) -> Value:
    for entries in (enumerate(items_of(table), 1), type(table)._fields(table).items()):
        for key, value in entries:
            if value is not None:
                return key
    stored = next(iter(table._others or ()), None)
    return other_keys(table)[0] if type(stored) is tuple else stored


def _entry_after(table: Table, keys: list[Value], last: int) -> Results:
    for place in range(last + 1, len(keys)):
        value = raw_get(table, keys[place])
        if value is not None:
            _walks[table] = keys, place
            return keys[place], value
    _walks.pop(table, None)
    return None


def next_entry(table: Value = None, key: Value = None, *_: Value) -> Results:
    keys, last = _walks.get(need_table(table, "next", 1)) or ([None], 0)
    if key is None:
        key = _first_key(table)
        if raw_equal(keys[last], key):
            _walks.pop(table, None)  # A new walk must not go on with the keys of an old one.
        return None if key is None else (key, raw_get(table, key))
    if raw_equal(keys[last], key):
        entry = _entry_after(table, keys, last)
        if entry is not None or raw_get(table, key) is None:
            return entry
    elif raw_get(table, key) is None:
        return next_entry(table)
    keys = keys_of(table)
    last = next((place for place, known in enumerate(keys) if raw_equal(known, key)), -1)
    return _entry_after(table, keys, last)
