"""Standard modules, such as `string` and `llm`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module

from ..shared import shared
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table
from .program import current_program

_RUNTIME = __name__.rsplit(".", 2)[0]

# Raises if the current Host has left out the module of this name.
Check = Callable[[str], None]

_libraries: list[Library] = shared("libraries", [])
_checks: dict[str, Check] = shared("library_checks", {})


def guard_libraries(names: Iterable[str], check: Check) -> None:
    """Make these modules, in every copy of the runtime, call `check` when a member is read.

    Generated code imports a module before any Host exists, so the check cannot come sooner. The
    modules that no Host leaves out pay nothing for it.
    """
    _checks.update(dict.fromkeys(names, check))
    for library in _libraries:
        library._expose_members()


def load_member(place: str) -> Value:
    """The object at "module:name", where the module is named from the runtime's root."""
    module, _, name = place.partition(":")
    return getattr(import_module(f"{_RUNTIME}.{module}"), name)


class _Additions(dict[str, Table]):
    """What one program added to the standard modules, by module."""

    def __missing__(self, name: str) -> Table:
        return self.setdefault(name, Table())


class _Guarded(dict[str, Value]):
    """A guarded library's `__dict__`. It stays empty, so that every read comes to `get`."""

    def __init__(self, name: str, members: dict[str, Value]) -> None:
        self._name, self._members = name, members

    def get(self, key: str, default: Value = None, /) -> Value:
        _checks[self._name](self._name)
        return self._members.get(key, default)


class Library(Table):
    """A table that all programs share.

    Its members cannot be replaced, since the compiler relies on what they do. A program may add
    others, which it alone sees. `lazy` gives "module:name" for members that load on first use,
    and `load` gives the member at such a place.
    """

    __slots__ = ("_lazy", "_load", "_members", "_name")
    _lazy: dict[str, str]
    _load: Callable[[str], Value]
    _members: dict[str, Value]
    _name: str

    def __init__(
        self,
        name: str,
        members: dict[str, Value],
        lazy: dict[str, str] | None = None,
        load: Callable[[str], Value] = load_member,
    ) -> None:
        slots: dict[str, Value] = {"_items": [], "_others": None, "_name": name, "_load": load}
        for slot, value in {**slots, "_members": dict(members), "_lazy": lazy or {}}.items():
            object.__setattr__(self, slot, value)
        _libraries.append(self)
        self._expose_members()

    def _expose_members(self) -> None:
        name, members = self._name, self._members
        fields = _Guarded(name, members) if name in _checks else members
        object.__setattr__(self, "__dict__", fields)

    def __getattr__(self, name: str) -> Value:
        if name[:1] == "_":
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, key: Value) -> Value:
        member = self.__dict__.get(key)
        if member is not None:
            return member
        if key in self._lazy:
            return self._members.setdefault(key, self._load(self._lazy[key]))
        return current_program().state(_Additions)[self._name][key]

    def __setitem__(self, key: Value, value: Value) -> None:
        if self._has(key):
            raise LeiaError(f"cannot replace {self._name}.{key}: give your own function a new name")
        current_program().state(_Additions)[self._name][key] = value

    def __setattr__(self, name: str, value: Value) -> None:
        self[name] = value

    def _has(self, key: Value) -> bool:
        return key in self._members or key in self._lazy

    def _fields(self) -> dict[str, Value]:
        return {name: self[name] for name in sorted({*self._members, *self._lazy})}
