"""State that every copy of the runtime in a process has in common.

A vendored copy has classes of its own, exceptions and files aside, so what is kept here is used
by its attributes alone.
"""

import sys
from contextvars import ContextVar
from types import ModuleType
from typing import Any, TypeVar

from .interface import INTERFACE

Thing = TypeVar("Thing")

_PREFIX = "_leia_shared_"
_NAME = f"{_PREFIX}{INTERFACE}"
_THINGS = vars(sys.modules.setdefault(_NAME, ModuleType(_NAME)))


def shared(name: str, fresh: Thing) -> Thing:
    """What the first copy to ask for this name offered."""
    found: Thing = _THINGS.setdefault(name, fresh)
    return found


def shared_class(kind: type[Thing]) -> type[Thing]:
    """So that `except` and `isinstance` know its instances, whichever copy they name."""
    return shared(kind.__name__, kind)


def shared_variable(name: str, default: Any) -> ContextVar[Any]:
    return shared(name, ContextVar(name, default=default))


def other_interface() -> str | None:
    """The interface number of a loaded copy that shares nothing with this one, if there is one."""
    others = (name for name in list(sys.modules) if name.startswith(_PREFIX) and name != _NAME)
    return next((name.removeprefix(_PREFIX) for name in others), None)
