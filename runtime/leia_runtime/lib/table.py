"""The `table` module. The functions before `keys` honour metamethods; the rest are raw."""

from collections.abc import Iterator

from ..program.library import Library
from ..values.arguments import (
    MISSING,
    bad_argument,
    need_function,
    need_integer,
    need_table,
    need_value,
)
from ..values.convert import check_depth
from ..values.errors import LeiaError
from ..values.kinds import raw_equal
from ..values.metatables import MetaTable
from ..values.operators import length
from ..values.ordering import holds, identity, sort_items
from ..values.results import Results, Value, first
from ..values.table import (
    List,
    ListWithNulls,
    Table,
    copy_of,
    entries_of,
    fields_of,
    full_length,
    items_of,
    items_with_nulls,
    keys_of,
    list_of,
    list_with_nulls,
    other_keys,
    raw_get,
    raw_set,
    set_items,
)
from ..values.text import mend, number_text
from .checks import optional_integer, optional_string
from .members import functions_in

_MAX_RANGE = 10_000_000


def _is_plain(t: Value) -> bool:
    """Whether the Python list inside can be changed directly."""
    return (type(t) is List or type(t) is Table) and not t._others


def _size(t: Value, function: str) -> int:
    return length(need_table(t, function, 1))


def _next_place(t: Value, function: str) -> int:
    """Where a new last item goes: after any nulls, so that it replaces none."""
    return (full_length(t) if type(t) is ListWithNulls else _size(t, function)) + 1


def _list_like(t: Table, values: list[Value]) -> List:
    """A new list made from `t`, which keeps nulls if that does."""
    return list_with_nulls(values) if type(t) is ListWithNulls else list_of(values)


def _read(t: Table, start: int, end: int, function: str) -> list[Value]:
    """A new list of `t[start]` to `t[end]`."""
    if type(t) is not MetaTable and start > 0 and 0 <= end <= len(t):
        return items_of(t)[start - 1 : end]
    if end - start + 1 > _MAX_RANGE:
        raise LeiaError(f"{function}: too many elements (the limit is {_MAX_RANGE:,})")
    return [t[place] for place in range(start, end + 1)]


def _write(t: Table, start: int, values: list[Value]) -> None:
    for place, value in enumerate(values, start):
        t[place] = value


def append(t: Value = None, value: Value = None, *more: Value) -> Table:
    if (type(t) is List or type(t) is Table) and value is not None and not (more or t._others):
        t._items.append(value)
        return t
    target = need_table(t, "table.append", 1)
    for each in (value, *more):
        if each is not None:
            target[_next_place(target, "table.append")] = each
    return target


def insert(t: Value = None, *arguments: Value) -> tuple[()]:
    if len(arguments) == 1:
        value = arguments[0]
        if (type(t) is List or type(t) is Table) and value is not None and not t._others:
            t._items.append(value)
        else:
            t[_next_place(t, "table.insert")] = value
        return ()
    size = _size(t, "table.insert")
    if len(arguments) != 2:
        raise LeiaError("wrong number of arguments to 'table.insert'")
    place, value = need_integer(arguments[0], "table.insert", 2), arguments[1]
    if not 0 < place <= size + 1 and not 0 < place <= _next_place(t, "table.insert"):
        raise bad_argument("table.insert", 2, "position out of bounds")
    if _is_plain(t) and value is not None:
        t._items.insert(place - 1, value)
    else:
        if type(t) is ListWithNulls:
            t._length = full_length(t) + 1
        _write(t, place, [value, *_read(t, place, size, "table.insert")])
    return ()


def remove(t: Value = None, position: Value = None, *_: Value) -> Value:
    is_plain = _is_plain(t)
    size = len(t._items) if is_plain else _size(t, "table.remove")
    place = size if position is None else need_integer(position, "table.remove", 2)
    if not is_plain and type(t) is ListWithNulls and 0 < place <= full_length(t):
        t._length, is_plain = full_length(t) - 1, not t._others
        if place > size:
            return None
    if not 0 < place <= size:
        if place not in (size, size + 1):
            raise bad_argument("table.remove", 2, "position out of bounds")
        if place:
            return None
    if is_plain and place:
        items = t._items
        removed = items.pop(place - 1)
        while items and items[-1] is None:
            items.pop()
        return removed
    removed, *following = _read(t, place, size, "table.remove")
    _write(t, place, [*following, None])
    return removed


def join_items(items: list[Value], separator: str, start: int = 1) -> str:
    """`table.concat` of a whole Python list, whose first item has the index `start`."""
    try:
        text = separator.join(items)
    except TypeError:
        text = separator.join(_texts(items, start))
    return text if text.isascii() else mend(text)


def _texts(items: list[Value], start: int) -> Iterator[str]:
    kinds = set(map(type, items))
    if kinds <= {str, int}:
        return map(str, items)
    if kinds <= {str, int, float}:
        return (item if type(item) is str else number_text(item) for item in items)
    place = next(at for at, item in enumerate(items, start) if type(item) not in (str, int, float))
    raise LeiaError(f"invalid value at index {place} in table for 'concat'")


def concat(
    t: Value = None, separator: Value = "", i: Value = None, j: Value = None, *_: Value
) -> str:
    if i is None and j is None and type(separator) is str and (type(t) is List or type(t) is Table):
        return join_items(t._items, separator)
    size = _size(t, "table.concat")
    glue = optional_string(separator, "", "table.concat", 2)
    start = optional_integer(i, 1, "table.concat", 3)
    end = optional_integer(j, size, "table.concat", 4)
    return join_items(_read(t, start, end, "table.concat"), glue, start)


def unpack(t: Value = None, i: Value = None, j: Value = None, *_: Value) -> Results:
    end = optional_integer(j, _size(t, "table.unpack"), "table.unpack", 3)
    values = _read(t, optional_integer(i, 1, "table.unpack", 2), end, "table.unpack")
    return values[0] if len(values) == 1 else tuple(values)


def pack(*values: Value) -> Table:
    return Table(*values, n=len(values))


def move(
    t: Value = None,
    start: Value = None,
    end: Value = None,
    to: Value = None,
    into: Value = None,
    *_: Value,
) -> Table:
    source = need_table(t, "table.move", 1)
    start, end = need_integer(start, "table.move", 2), need_integer(end, "table.move", 3)
    to = need_integer(to, "table.move", 4)
    target = source if into is None else need_table(into, "table.move", 5)
    _write(target, to, _read(source, start, end, "table.move"))
    return target


def sort(t: Value = None, less: Value = None, *_: Value) -> tuple[()]:
    items = _read(t, 1, _size(t, "table.sort"), "table.sort")
    sort_items(items, less)
    if type(t) is MetaTable:
        _write(t, 1, items)
    else:
        set_items(t, items)
    return ()


def _items(t: Value, function: str, position: int = 1) -> list[Value]:
    return items_of(need_table(t, function, position))


def _values(t: Table) -> list[Value]:
    listed = [item for item in items_of(t) if item is not None]
    return [*listed, *fields_of(t).values(), *(raw_get(t, key) for key in other_keys(t))]


def keys(t: Value = None, *_: Value) -> Table:
    return list_of(keys_of(need_table(t, "table.keys", 1)))


def values(t: Value = None, *_: Value) -> Table:
    return list_of(_values(need_table(t, "table.values", 1)))


def to_array(t: Value = None, *_: Value) -> Table:
    return values(need_table(t, "table.toArray", 1))


def count(t: Value = None, *_: Value) -> int:
    return len(_values(need_table(t, "table.count", 1)))


def _place_of(items: list[Value], wanted: Value) -> int | None:
    place = 0
    while wanted is not None:
        try:
            place = items.index(wanted, place) + 1
        except ValueError:
            break
        if raw_equal(items[place - 1], wanted):  # Python takes true for 1.
            return place
    return None


def contains(t: Value = None, wanted: Value = MISSING, *_: Value) -> bool:
    items = _items(t, "table.contains")
    need_value(wanted, "table.contains", 2)
    return _place_of(_values(t) if t._others or type(t)._fields(t) else items, wanted) is not None


def index_of(t: Value = None, wanted: Value = MISSING, *_: Value) -> int | None:
    return _place_of(_items(t, "table.indexOf"), need_value(wanted, "table.indexOf", 2))


def copy(t: Value = None, *_: Value) -> Table:
    return copy_of(need_table(t, "table.copy", 1))


def merge(t: Value = None, other: Value = None, *_: Value) -> Table:
    target = need_table(t, "table.merge", 1)
    store = raw_set if type(target) is MetaTable else type(target).__setitem__
    for key, value in entries_of(need_table(other, "table.merge", 2)):
        store(target, key, value)
    return target


def slice_(t: Value = None, start: Value = None, end: Value = None, *_: Value) -> Table:
    items = items_with_nulls(need_table(t, "table.slice", 1))
    start = need_integer(start, "table.slice", 2)
    end = optional_integer(end, len(items), "table.slice", 3)
    return _list_like(t, items[max(start - 1, 0) : max(end, 0)])


def reverse(t: Value = None, *_: Value) -> Table:
    target = need_table(t, "table.reverse", 1)
    set_items(target, items_of(target)[::-1])
    return target


def unique(t: Value = None, *_: Value) -> Table:
    firsts: dict[Value, Value] = {}
    for item in _items(t, "table.unique"):
        if item is not None:
            firsts.setdefault(identity(item), item)
    return list_of(firsts.values())


def zip_(t: Value = None, other: Value = None, *_: Value) -> Table:
    return list_of(map(List, _items(t, "table.zip"), _items(other, "table.zip", 2)))


def flatten(t: Value = None, depth: Value = None, *_: Value) -> Table:
    items = _items(t, "table.flatten")
    deepest = optional_integer(depth, -1, "table.flatten", 2)
    flat: list[Value] = []

    def add(nested: list[Value], level: int) -> None:
        check_depth(level)
        for item in nested:
            if level != deepest and isinstance(item, Table):
                add(items_of(item), level + 1)
            elif item is not None:
                flat.append(item)

    add(items, 0)
    return list_of(flat)


def _snapshot(t: Value, f: Value, function: str) -> list[Value]:
    """The list as it is now, so that a callback which appends to it cannot loop for ever."""
    items = _items(t, function)
    need_function(f, function, 2)
    return items.copy()


def map_(t: Value = None, f: Value = None, *_: Value) -> Table:
    results = [f(item, place) for place, item in enumerate(_snapshot(t, f, "table.map"), 1)]
    results += items_with_nulls(t)[len(t) :]
    return _list_like(t, [*map(first, results)] if tuple in map(type, results) else results)


def filter_(t: Value = None, f: Value = None, *_: Value) -> Table:
    numbered = enumerate(_snapshot(t, f, "table.filter"), 1)
    return _list_like(t, [item for place, item in numbered if holds(f(item, place))])


def reduce(t: Value = None, f: Value = None, total: Value = MISSING, *_: Value) -> Value:
    need_value(total, "table.reduce", 3)
    for item in _snapshot(t, f, "table.reduce"):
        total = f(total, item)
        if type(total) is tuple:
            total = first(total)
    return total


def from_array(t: Value = None, key: Value = None, *_: Value) -> Table:
    made = Table()
    for item in _snapshot(t, key, "table.fromArray"):
        made[first(key(item))] = item
    return made


table = Library("table", functions_in(globals(), but=[join_items]) | {"spread": unpack})
