"""Trace events: plain dicts, given to the sinks of the current Host as things happen."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Callable
from time import time
from typing import Any, TypeAlias

from .active import current_host

Event: TypeAlias = dict[str, Any]
Sink: TypeAlias = Callable[[Event], object]

# The fields that can hold model text, a tool's words or a resume token.
_CONTENT = ("token", "message")


def tracing() -> bool:
    """Whether anyone listens. Ask before building fields that cost something."""
    return bool(current_host().sinks)


def emit(type: str, /, **fields: Any) -> None:
    """Send an event of plain data. It never raises. Fields that are None or "" are left out.

    Put content in `token` and `message` only: a sink gets those only if its Host asked.
    """
    if sinks := current_host().sinks:
        event = {"type": type, "step": 0}
        event.update(field for field in fields.items() if field[1] is not None and field[1] != "")
        for sink in sinks:
            sink(event)


def without_content(event: Event) -> Event:
    return {name: value for name, value in event.items() if name not in _CONTENT}


class TraceFile:
    """A sink that writes JSON Lines, each as it happens, so that a killed run keeps its trace."""

    def __init__(self, path: str) -> None:
        import os

        self._path = os.path.abspath(path)
        self._lock = allocate_lock()
        self._sequence = 0
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        open(path, "wb").close()

    def __call__(self, event: Event) -> None:
        from json import dumps

        with self._lock, open(self._path, "a", encoding="ascii") as file:
            self._sequence += 1
            stamp = {"sequence": self._sequence, "timestamp_ms": int(time() * 1000)}
            file.write(dumps(event | stamp, separators=(",", ":"), default=str) + "\n")
