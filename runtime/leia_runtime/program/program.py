"""The state that one entry module shares with the files it requires."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

from ..values.results import Results, Value

State = TypeVar("State")

# Weak references to the loaded modules that may yield outside a coroutine's own function.
deep_yielders: set[object] = set()


class Program:
    """Model aliases, agent defaults, loaded modules: whatever two programs must not share."""

    def __init__(self, entry: dict[str, Any] | None = None) -> None:
        self.entry = entry  # The namespace of the generated module that started the program.
        self.states: dict[Callable[[], Any], Any] = {}

    def state(self, kind: Callable[[], State]) -> State:
        """This program's one instance of `kind`, made on first use."""
        found: State | None = self.states.get(kind)
        return self.states.setdefault(kind, kind()) if found is None else found

    def call(self, function: Value, /, *arguments: Value) -> Results:
        """Call a function as part of this program."""
        return function(*arguments)


class ModuleMarker:
    """A generated module's `__leia__`, which ties it to its program.

    Whoever runs a module on behalf of a program puts that in the namespace as `__program__` first.
    """

    def __init__(self, path: str, namespace: dict[str, Any]) -> None:
        self.path, self.namespace = path, namespace
        self.program: Program = namespace.get("__program__") or Program(namespace)


_CALL = Program.call.__code__
_UNATTACHED = Program()


def current_program() -> Program:
    """The program of the nearest generated code or `Program.call` on this thread's stack.

    This is the one lookup by stack frame that decides behaviour. It is what lets Python call a
    generated function or closure with no wrapper: the frame's module names its program.
    """
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_code is _CALL:
            program: Program = frame.f_locals["self"]
            return program
        source = frame.f_globals.get("__leia__")
        if isinstance(source, ModuleMarker):
            return source.program
        frame = frame.f_back
    return _UNATTACHED
