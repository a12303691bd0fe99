"""Trace events: plain dicts, given to the sinks of the current Host as things happen."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from time import time
from typing import Any, TypeAlias, TypeVar

from ..locks import mutex
from .active import current_host
from .journaling import is_replaying

Event: TypeAlias = dict[str, Any]
Sink: TypeAlias = Callable[[Event], object]
Answer = TypeVar("Answer")

# The fields that can hold model text, a tool's words or a resume token.
_CONTENT = ("token", "message")


def tracing() -> bool:
    """Whether anyone listens. Ask before building fields that cost something."""
    return bool(current_host().sinks)


def emit(type: str, /, **fields: Any) -> None:
    """Send an event of plain data. It never raises. Fields that are None or "" are left out.

    Put content in `token` and `message` only: a sink gets those only if its Host asked.
    """
    if (sinks := current_host().sinks) and not is_replaying():
        event = {"type": type, "step": 0}
        event.update(field for field in fields.items() if field[1] is not None and field[1] != "")
        for sink in sinks:
            sink(event)


def as_agent(name: str, call: Callable[[], Answer]) -> Answer:
    """Make an agent's call through the `around_agent(name, call)` of each sink that has one."""
    for wrapper in current_host().agent_wrappers:
        call = partial(wrapper, name, call)
    return call()


def without_content(event: Event) -> Event:
    return {name: value for name, value in event.items() if name not in _CONTENT}


class TraceFile:
    """A sink that appends JSON Lines, each as it happens, so that a killed run keeps its trace.

    A line goes out in one write, so several sinks and processes can share a file.
    """

    _descriptor = -1

    def __init__(self, path: str, fresh: bool = False) -> None:
        self._path = path
        self._lock = mutex()
        self._sequence = 0
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | (os.O_TRUNC if fresh else 0)
        self._descriptor = os.open(path, flags, 0o666)

    def __call__(self, event: Event) -> None:
        from json import dumps

        with self._lock:
            self._sequence += 1
            stamp = {"sequence": self._sequence, "timestamp_ms": int(time() * 1000)}
            line = (dumps(event | stamp, separators=(",", ":"), default=str) + "\n").encode()
            try:
                while line:
                    line = line[os.write(self._descriptor, line) :]
            except OSError as error:
                error.filename = self._path
                raise

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        # Not when a Host is left, since it may be entered again.
        if self._descriptor >= 0:
            close(self._descriptor)
