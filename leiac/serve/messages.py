"""What the server and its child processes say to each other: JSON lists, one on a line."""

from typing import Any, NamedTuple

from leia_runtime.host.protocol import Request


class Job(NamedTuple):
    path: str
    text: str
    inputs: Any
    # When the time is up, by the clock that all processes share.
    ends: float
    memory_megabytes: int
    traced: bool


class Ask(NamedTuple):
    number: int
    request: Request
    # The model's name in the script, if the script gave it a provider of its own.
    declared: str | None
    # The time that the script's own budget leaves.
    seconds: float | None


class ChildFailure(NamedTuple):
    # "runtime", "timeout" or "memory".
    kind: str
    message: str
    line: int = 0
    # The source line and the calls, as a terminal would show them.
    stack: str = ""
    hint: str | None = None
