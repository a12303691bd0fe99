"""What `range` walks: tables, iterator functions and channels."""

from collections.abc import Iterable, Iterator

from .errors import LeiaError
from .kinds import Opaque, type_name
from .results import Results, Value, every, first, take
from .table import List, Table, fields_of, keys_of, raw_get

Pairs = Iterator[tuple[Value, Value]]


class Stepper:
    """A Python iterator of result tuples as a Leia iterator function."""

    __slots__ = ("_steps",)

    def __init__(self, steps: Iterator[tuple[Value, ...]]) -> None:
        self._steps = steps

    def __call__(self, *_: Value) -> Results:
        return next(self._steps, None)


class PairStepper(Stepper):
    """A Stepper whose every step has two results, so that a Python loop can unpack them."""

    __slots__ = ()

    def __iter__(self) -> Pairs:
        return self._steps


def walk_table(table: Table) -> Pairs:
    """The keys present now, each with the value it has when it is reached."""
    if table._others or type(table) not in (Table, List):
        keys = keys_of(table)
        return ((key, value) for key in keys if (value := raw_get(table, key)) is not None)
    return _walk_plain(table, table._items.copy(), fields_of(table))


def _walk_plain(table: Table, items: list[Value], names: Iterable[str]) -> Pairs:
    for place, item in enumerate(items, 1):
        if item is not None:
            now = table._items
            value = now[place - 1] if place <= len(now) else raw_get(table, place)
            if value is not None:
                yield place, value
    for name in names:
        if (value := table.__dict__.get(name)) is not None:
            yield name, value


def _walk_function(function: Value, arguments: tuple[Value, ...]) -> Pairs:
    """`arguments` is empty, or holds a state and a control value, which each key replaces."""
    while True:
        results = function(*arguments)
        key, value = take(2, results) if type(results) is tuple else (results, None)
        if key is None:
            return
        yield key, value
        arguments = arguments and (arguments[0], key)


def each(results: Results) -> Pairs:
    """The two variables of `for a, b := range e` for each pass, given all results of `e`."""
    source = first(results)
    if isinstance(source, Table):
        return walk_table(source)
    if type(source) is PairStepper:
        return iter(source)
    if callable(source):
        rest = every(results)[1:]
        return _walk_function(source, rest and take(2, rest))
    if isinstance(source, Opaque) and hasattr(source, "__iter__"):
        return ((value, None) for value in source)
    raise LeiaError(f"cannot range over {type_name(source)}")
