"""Standard modules, such as `string` and `llm`."""

from __future__ import annotations

from importlib import import_module

from ..shared import shared
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table
from .program import current_program

_RUNTIME = __name__.rsplit(".", 2)[0]

LOADED_LIBRARIES: list[Library] = shared("libraries", [])
# The modules that some Host has left out. Only these pay for a check when a member is read.
GUARDED_NAMES: set[str] = shared("guarded_libraries", set())


def load_member(place: str) -> Value:
    """The object at "module:name", where the module is named from the runtime's root."""
    module, _, name = place.partition(":")
    return getattr(import_module(f"{_RUNTIME}.{module}"), name)


class _Additions(dict[str, Table]):
    """What one program added to the standard modules, by module."""

    def __missing__(self, name: str) -> Table:
        return self.setdefault(name, Table())


class Library(Table):
    """A table that all programs share.

    Its members cannot be replaced, since the compiler relies on what they do. A program may add
    others, which it alone sees. `lazy` gives "module:name" for members that load on first use.
    """

    __slots__ = ("_lazy", "_name")
    _lazy: dict[str, str]
    _name: str

    def __init__(
        self, name: str, members: dict[str, Value], lazy: dict[str, str] | None = None
    ) -> None:
        self.__dict__.update(members)
        slots: dict[str, Value] = {
            "_items": [],
            "_others": None,
            "_name": name,
            "_lazy": lazy or {},
        }
        for slot, value in slots.items():
            object.__setattr__(self, slot, value)
        LOADED_LIBRARIES.append(self)
        if name in GUARDED_NAMES:
            self._guard()

    def _guard(self) -> None:
        from ..host.modules import guard

        guard(self)

    def __getattr__(self, name: str) -> Value:
        if name[:1] == "_":
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, key: Value) -> Value:
        member = self.__dict__.get(key)
        if member is not None:
            return member
        if key in self._lazy:
            return self.__dict__.setdefault(key, load_member(self._lazy[key]))
        return current_program().state(_Additions)[self._name][key]

    def __setitem__(self, key: Value, value: Value) -> None:
        if self._has(key):
            raise LeiaError(f"cannot replace {self._name}.{key}: give your own function a new name")
        current_program().state(_Additions)[self._name][key] = value

    def __setattr__(self, name: str, value: Value) -> None:
        self[name] = value

    def _has(self, key: Value) -> bool:
        return key in self.__dict__ or key in self._lazy

    def _fields(self) -> dict[str, Value]:
        return {name: self[name] for name in sorted({*self.__dict__, *self._lazy})}
