"""State that every copy of the runtime in a process has in common.

A vendored copy has classes of its own, so what is kept here is used by its attributes alone.
"""

import sys
from contextvars import ContextVar
from types import ModuleType
from typing import Any, TypeVar

from .interface import INTERFACE

Thing = TypeVar("Thing")

_NAME = f"_leia_shared_{INTERFACE}"
_THINGS = vars(sys.modules.setdefault(_NAME, ModuleType(_NAME)))


def shared(name: str, fresh: Thing) -> Thing:
    """What the first copy to ask for this name offered."""
    found: Thing = _THINGS.setdefault(name, fresh)
    return found


def shared_variable(name: str, default: Any) -> ContextVar[Any]:
    return shared(name, ContextVar(name, default=default))
