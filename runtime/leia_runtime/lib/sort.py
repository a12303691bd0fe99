"""The `sort` module. Unlike `table.sort`, it takes values that have no order as equal."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Any

from ..program.library import Library
from ..values import operators
from ..values.arguments import MISSING, need_function, need_table, need_value
from ..values.kinds import is_number, raw_equal
from ..values.ordering import holds, identity, key_for, natural_key, sorted_by_key
from ..values.results import Value, first
from ..values.table import Table, items_of, list_of, set_items
from . import table
from .members import functions_in


def _before(left: Value, right: Value) -> bool:
    comparable = (is_number(left) and is_number(right)) or (type(left) is type(right) is str)
    return comparable and operators.less(left, right)


def _ranks(items: list[Value], key: Value, function: str) -> list[Any]:
    """For each item, something that Python orders as Leia orders the item or its key."""
    if key is not None:
        need_function(key, function, 2)
        items = [first(key(item)) for item in items]
    rank = natural_key(items, _before)
    return items if rank is None else list(map(rank, items))


def _sorter(function: str, descending: bool) -> Callable[..., Table]:
    def in_order(t: Value = None, *_: Value) -> Table:
        target = need_table(t, function, 1)
        items = items_of(target)
        set_items(target, sorted(items, key=natural_key(items, _before), reverse=descending))
        return target

    return in_order


def _extreme(function: str, choose: Callable[..., int]) -> Callable[..., Value]:
    def best(t: Value = None, key: Value = None, *_: Value) -> Value:
        items = list(need_table(t, function, 1))
        ranks = _ranks(items, key, function)
        return items[choose(range(len(items)), key=ranks.__getitem__)] if items else None

    return best


asc = _sorter("sort.asc", descending=False)
desc = _sorter("sort.desc", descending=True)
min_ = _extreme("sort.min", min)
max_ = _extreme("sort.max", max)


def by(t: Value = None, less: Value = None, *_: Value) -> Table:
    target = need_table(t, "sort.by", 1)
    ordered = sorted_by_key(items_of(target), need_function(less, "sort.by", 2))
    set_items(target, ordered or sorted(target, key=key_for(less)))
    return target


def by_key(t: Value = None, key: Value = None, *_: Value) -> Table:
    target = need_table(t, "sort.byKey", 1)
    items = list(target)
    ranks = _ranks(items, need_function(key, "sort.byKey", 2), "sort.byKey")
    set_items(target, [items[at] for at in sorted(range(len(items)), key=ranks.__getitem__)])
    return target


def reverse(t: Value = None, *_: Value) -> Table:
    return table.reverse(need_table(t, "sort.reverse", 1))


def is_sorted(t: Value = None, *_: Value) -> bool:
    ranks = _ranks(items_of(need_table(t, "sort.isSorted", 1)), None, "sort.isSorted")
    return not any(later < earlier for earlier, later in pairwise(ranks))


def bsearch(t: Value = None, wanted: Value = MISSING, *_: Value) -> int | None:
    items = items_of(need_table(t, "sort.bsearch", 1))
    need_value(wanted, "sort.bsearch", 2)
    at = bisect_left(items, True, key=lambda item: not _before(item, wanted))
    return at + 1 if at < len(items) and raw_equal(items[at], wanted) else None


def unique(t: Value = None, *_: Value) -> Table:
    return list_of(next(run) for _key, run in groupby(need_table(t, "sort.unique", 1), identity))


def partition(t: Value = None, test: Value = None, *_: Value) -> tuple[Table, Table]:
    items = list(need_table(t, "sort.partition", 1))
    need_function(test, "sort.partition", 2)
    passing: list[Value] = []
    failing: list[Value] = []
    for item in items:
        (passing if holds(test(item)) else failing).append(item)
    return list_of(passing), list_of(failing)


sort = Library("sort", functions_in(globals()))
