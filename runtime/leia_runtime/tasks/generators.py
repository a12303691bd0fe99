"""Coroutines that need no thread, because the compiler made their functions Python generators.

A generator can pause only in its own frame. So it runs on its resumer's thread only while no loaded
module may yield from anywhere else. Otherwise it gets a thread, like any other coroutine.
"""

from __future__ import annotations

from _thread import _local
from collections.abc import Callable, Generator
from types import FunctionType
from typing import Protocol, TypeAlias

from ..values.errors import LeiaError
from ..values.results import Results, Value, every

MAX_NESTING = 1000
_IS_GENERATOR = 0x20  # inspect.CO_GENERATOR

Values: TypeAlias = tuple[Value, ...]
Steps: TypeAlias = Generator[Results, Values | None, Results]


class Routine(Protocol):
    status: str
    depth: int

    def pause(self, values: Values) -> Values: ...


class _Running(_local):
    routine: Routine | None = None  # The innermost coroutine that runs on this thread.


running = _Running()


def is_generator(function: Value) -> bool:
    return type(function) is FunctionType and bool(function.__code__.co_flags & _IS_GENERATOR)


def not_resumable(status: str) -> LeiaError:
    return LeiaError(f"cannot resume {'dead' if status == 'dead' else 'non-suspended'} coroutine")


def depth_under(outer: Routine) -> int:
    if outer.depth >= MAX_NESTING:
        raise LeiaError("call depth limit exceeded")
    return outer.depth + 1


def run_to_end(steps: Steps, sent: Values | None, pause: Callable[[Values], Values]) -> Results:
    """Run a generator on a coroutine's thread, which pauses at each of its yields."""
    while True:
        try:
            yielded = steps.send(sent)
        except StopIteration as end:
            return end.value
        sent = pause(every(yielded))


class Threadless:
    __slots__ = ("depth", "function", "status", "steps")

    def __init__(self, function: Value) -> None:
        self.status, self.depth, self.function = "suspended", 0, function
        self.steps: Steps | None = None

    def resume(self, arguments: Values) -> Results:
        outer = running.routine
        depth = 1 if outer is None else depth_under(outer)
        if self.status != "suspended":  # No call comes before the store, so no other task does.
            raise not_resumable(self.status)
        self.status, self.depth, running.routine = "running", depth, self
        if outer is not None:
            outer.status = "normal"
        status = "dead"
        try:
            if self.steps is None:
                self.steps, self.function = self.function(*arguments), None
                results = next(self.steps)
            else:
                results = self.steps.send(arguments)
            status = "suspended"
            return results
        except StopIteration as end:
            return end.value
        finally:
            self.status, running.routine = status, outer
            if outer is not None:
                outer.status = "running"

    def pause(self, values: Values) -> Values:
        raise LeiaError("attempt to yield from code that Python supplied")
