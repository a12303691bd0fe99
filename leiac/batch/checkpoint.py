"""Putting back whatever a row has changed in a loaded program, so that it can serve the next."""

import re
from _thread import LockType
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import _lru_cache_wrapper, cache, partial
from itertools import chain
from operator import attrgetter, is_
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GenericAlias,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    UnionType,
)
from typing import Any, NamedTuple, TypeGuard

from leia_runtime import Table
from leia_runtime.tooling import Library, List

_SCALARS = frozenset([str, int, float, bool, bytes, type(None)])
# Leia code cannot change these, or all programs share them anyway.
_FIXED = (
    *(type, ModuleType, CodeType, GenericAlias, UnionType, _lru_cache_wrapper, re.Pattern),
    *(str, range, date, Decimal, Enum, Library),
)
_CONTAINERS = (object, dict, OrderedDict, list, deque, set, tuple, frozenset)
_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE, which marks a class that is written in C.
# Objects are checked so many at a time, and one by one only in a group that has changed.
_GROUP = 256
# Names in a generated module that Leia code never reads.
_FOR_PYTHON = ("__builtins__", "__getattr__")
_UNSET = object()
_flat = chain.from_iterable
_fields, _items, _others = map(attrgetter, ("__dict__", "_items", "_others"))


class HiddenState(Exception):
    """The program holds something whose state cannot be saved, such as an open file."""


class _Kind(NamedTuple):
    """How objects of one kind are saved and restored.

    `parts` gives containers whose items are the whole state of many objects. It runs for each
    row, so it is made of calls that loop in C.
    """

    parts: Callable[[list[Any]], list[Any]]
    save: Callable[[Any], Any]
    restore: Callable[[Any, Any], object]


def _refill(held: Any, saved: Any) -> None:
    held.clear()
    (held.extend if isinstance(held, (list, deque)) else held.update)(saved)


def _table_parts(tables: list[Any]) -> list[Any]:
    fields = [*map(_fields, tables)]
    # An empty `_others` may be a retrieval index, which checks itself and is worth keeping.
    with_others = [*filter(None, map(_others, tables))]
    kinds = [*map(type, tables)]
    return [kinds, with_others, *fields, *map(dict.values, fields), *map(_items, tables)]


def _save_table(table: Any) -> Any:
    return type(table), _fields(table).copy(), table._items.copy(), table._others or None


def _restore_table(table: Any, saved: Any) -> None:
    kind, fields, items, others = saved
    object.__setattr__(table, "__class__", kind)
    object.__setattr__(table, "_walk", None)
    _refill(_fields(table), fields)
    _refill(table._items, items)
    if others is not None or table._others:
        object.__setattr__(table, "_others", others)


def _slot_value(slot: tuple[Any, Any]) -> Any:
    holder, descriptor = slot
    try:
        return descriptor.__get__(holder)
    except (AttributeError, ValueError):  # An empty slot, or an empty cell.
        return _UNSET


def _restore_slot(slot: tuple[Any, Any], value: Any) -> None:
    holder, descriptor = slot
    if value is not _UNSET:
        descriptor.__set__(holder, value)
    elif _slot_value(slot) is not _UNSET:
        descriptor.__delete__(holder)


def _class_parts(classes: list[Any]) -> list[Any]:
    return [part for each in map(vars, classes) for part in (each, each.values())]


def _restore_class(class_: type, saved: dict[str, Any]) -> None:
    for name in vars(class_).keys() - saved.keys():
        delattr(class_, name)
    for name, value in saved.items():
        if vars(class_)[name] is not value:
            setattr(class_, name, value)


_CLASSES = _Kind(_class_parts, lambda class_: vars(class_).copy(), _restore_class)
_TABLES = _Kind(_table_parts, _save_table, _restore_table)
_DICTS = _Kind(lambda dicts: [*dicts, *map(dict.values, dicts)], dict.copy, _refill)
_COLLECTIONS = _Kind(list, list, _refill)
_SLOTS = _Kind(lambda slots: [[*map(_slot_value, slots)]], _slot_value, _restore_slot)


class _Mark:
    """Tells whether any of some objects has changed since it was made."""

    def __init__(self, kind: _Kind, objects: list[Any]) -> None:
        self._kind, self._objects = kind, objects
        parts = kind.parts(objects)
        self._sizes, self._contents = [*map(len, parts)], [*_flat(parts)]

    def holds(self) -> bool:
        parts = self._kind.parts(self._objects)
        # By identity, since Python finds 1, 1.0 and true equal.
        return self._sizes == [*map(len, parts)] and all(map(is_, self._contents, _flat(parts)))


class _Group:
    def __init__(self, kind: _Kind, objects: list[Any]) -> None:
        self._kind, self._mark = kind, _Mark(kind, objects)
        self._members = [(each, _Mark(kind, [each]), kind.save(each)) for each in objects]

    def restore(self) -> None:
        if not self._mark.holds():
            # Only what changed, since other programs may be reading a constant of the runtime.
            for each, mark, saved in self._members:
                if not mark.holds():
                    self._kind.restore(each, saved)


class Checkpoint:
    """The state of all that `roots` lead to, apart from instances of `shared`.

    Raises HiddenState for any object that it does not know how to save.
    """

    def __init__(self, roots: Iterable[object], shared: tuple[type, ...]) -> None:
        self._found: dict[_Kind, list[Any]] = {_TABLES: [], _DICTS: [], _COLLECTIONS: []}
        self._found |= {_SLOTS: [], _CLASSES: []}
        # The generated modules met so far. Only their functions lead to their classes.
        self._modules: set[str] = set()
        self._locks: list[LockType] = []
        seen: dict[int, object] = {}
        pending, skipped = list(roots), (*_FIXED, *shared)
        while pending:
            each = pending.pop()
            if type(each) not in _SCALARS and id(each) not in seen:
                seen[id(each)] = each
                if self._is_leia_class(each):
                    pending += self._class(each)
                elif not isinstance(each, skipped):
                    pending += self._visit(each)
        if any(lock.locked() for lock in self._locks):
            raise HiddenState("lock")
        self._groups = [
            _Group(kind, objects[start : start + _GROUP])
            for kind, objects in self._found.items()
            for start in range(0, len(objects), _GROUP)
        ]

    def restore(self) -> bool:
        """Whether all is as it was. No other thread may be using the objects."""
        for group in self._groups:
            group.restore()
        return not any(lock.locked() for lock in self._locks)

    def _is_leia_class(self, each: Any) -> TypeGuard[type]:
        """Whether it is a table that the compiler made a class, and so can be stored to."""
        return type(each) is type and each.__module__ in self._modules

    def _class(self, class_: type) -> Iterator[object]:
        self._found[_CLASSES].append(class_)
        yield from class_.__bases__
        for name, value in vars(class_).items():
            if name not in ("__dict__", "__weakref__"):
                yield value.__func__ if type(value) is staticmethod else value

    def _visit(self, each: Any) -> Iterator[object]:
        """Note an object's state, and give the objects that it leads to."""
        kind = type(each)
        if isinstance(each, Table):
            self._found[_TABLES].append(each)
            yield from _fields(each).values()
            yield from each._items
            yield each._others or None
            if kind is not Table and kind is not List:
                yield from self._slots(each, but=("_items", "_others", "_walk"))
        elif kind is FunctionType:
            yield from (each.__closure__, each.__defaults__, each.__kwdefaults__, vars(each))
            if "__leia__" in each.__globals__:  # Those of the runtime belong to no program.
                self._modules.add(each.__globals__["__name__"])
                yield each.__globals__
        elif kind is CellType:
            self._found[_SLOTS].append(slot := (each, vars(CellType)["cell_contents"]))
            yield _slot_value(slot)
        elif isinstance(each, (MethodType, BuiltinFunctionType)):
            yield from (each.__self__, getattr(each, "__func__", None))
        elif kind is partial:
            yield from (each.func, each.args, each.keywords, vars(each))
        elif kind is MappingProxyType:
            yield from each.values()
        elif kind is LockType:
            self._locks.append(each)
        elif self._is_leia_class(kind):
            self._found[_SLOTS].append((each, vars(object)["__class__"]))
            yield from (kind, vars(each))
        else:
            yield from self._instance(each)

    def _instance(self, each: Any) -> Iterator[object]:
        _check_transparent(each.__class__)
        if isinstance(each, dict):
            self._found[_DICTS].append(each)
            yield from each
            yield from (value for name, value in each.items() if name not in _FOR_PYTHON)
        elif isinstance(each, (list, deque, set)):
            self._found[_COLLECTIONS].append(each)
            yield from each
        elif isinstance(each, (tuple, frozenset)):
            yield from each
        if type(each).__dictoffset__:
            yield vars(each)
        yield from self._slots(each)

    def _slots(self, holder: Any, but: tuple[str, ...] = ()) -> Iterator[object]:
        for descriptor in _slots_of(holder.__class__):
            if descriptor.__name__ not in but:
                self._found[_SLOTS].append(slot := (holder, descriptor))
                yield _slot_value(slot)


@cache
def _check_transparent(kind: type) -> None:
    """A class that is written in C may have state that no attribute shows."""
    for base in kind.__mro__:
        is_native = base.__flags__ & _IMMUTABLE_TYPE or base.__module__ == "_random"
        if is_native and base not in _CONTAINERS and base.__module__ != "typing":
            raise HiddenState(base.__name__)


@cache
def _slots_of(kind: type) -> list[Any]:
    members = _flat(vars(base).values() for base in kind.__mro__)
    return [each for each in members if type(each) is MemberDescriptorType]
