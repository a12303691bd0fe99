"""Standard modules that a Host leaves out.

Generated code imports a module once, before any Host, so the check comes when a member is read.
"""

from collections.abc import Iterable
from typing import Any

from ..program.library import GUARDED_NAMES, LOADED_LIBRARIES, Library
from ..values.results import Value
from .capabilities import require_module


def watch_for(names: Iterable[str]) -> None:
    """From now on these modules, of every copy of the runtime, ask the Host whether they exist."""
    GUARDED_NAMES.update(names)
    for library in LOADED_LIBRARIES:
        if library._name in GUARDED_NAMES:
            library._guard()


def guard(library: Library) -> None:
    plain: Any = type(library)
    if hasattr(plain, "_is_guarded"):
        return
    name = library._name

    def get_attribute(self: Library, attribute: str) -> Value:
        if attribute[:1] != "_":
            require_module(name)
        return object.__getattribute__(self, attribute)

    def get_item(self: Library, key: Value) -> Value:
        require_module(name)
        return plain.__getitem__(self, key)

    methods = {"__getattribute__": get_attribute, "__getitem__": get_item}
    guarded = type(plain.__name__, (plain,), {"__slots__": (), "_is_guarded": True, **methods})
    object.__setattr__(library, "__class__", guarded)
