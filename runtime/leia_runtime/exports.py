"""Names that a stub lists for editors and type checkers, and that load on first use."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exports_in(namespace: dict[str, Any]) -> dict[str, str]:
    """The module of each name in a module's stub, whose lines are `from .MODULE import X as X`."""
    stub = namespace["__loader__"].get_data(namespace["__file__"].removesuffix("c") + "i").decode()
    imports = (line.split() for line in stub.splitlines() if line.startswith("from ."))
    return {words[-1]: words[1][1:] for words in imports}


def lazy_exports(namespace: dict[str, Any]) -> tuple[list[str], Callable[[str], Any]]:
    """The `__all__` and `__getattr__` of the module that has these globals."""
    homes = exports_in(namespace)

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        namespace[name] = getattr(import_module(f".{homes[name]}", __package__), name)
        return namespace[name]

    return sorted(homes), load
