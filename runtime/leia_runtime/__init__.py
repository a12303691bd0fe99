"""What generated code imports. Each name loads its module on first use."""

from importlib import import_module
from typing import Any

from .exports import EXPORTS

# Raised whenever generated code and the runtime stop understanding each other.
INTERFACE = 1

_REBUILD = "Run `leiac build` to generate it again."
_UPGRADE = "Upgrade leiac, or run `leiac build --vendor` to refresh a vendored runtime."


def check_interface(wanted: int) -> None:
    """Refuse code that was generated for another version of the runtime."""
    if wanted != INTERFACE:
        raise ImportError(
            f"This code was generated for runtime interface {wanted}, but the runtime has "
            f"interface {INTERFACE}. {_REBUILD if wanted < INTERFACE else _UPGRADE}"
        )


def __getattr__(name: str) -> Any:
    if name not in EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f".{EXPORTS[name]}", __name__), name)
    return value
