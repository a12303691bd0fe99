"""The `defer` statement."""

from __future__ import annotations

from contextvars import ContextVar
from types import TracebackType

from .results import Value

# Set once deferred calls have run for an error, which may be about to end the current task.
unwinding = ContextVar("unwinding", default=False)


class Deferred:
    """The deferred calls of one function call, which run last first when the `with` block ends."""

    __slots__ = ("_calls",)

    def __init__(self) -> None:
        self._calls: list[tuple[Value, tuple[Value, ...]]] = []

    def __call__(self, function: Value, /, *arguments: Value) -> None:
        self._calls.append((function, arguments))

    def __enter__(self) -> Deferred:
        return self

    def __exit__(
        self, kind: type | None, raised: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if raised is not None and self._calls:
            if not isinstance(raised, Exception):
                return  # An exit or an abandoned coroutine runs no more of the program.
            unwinding.set(True)
        failure = None
        for function, arguments in reversed(self._calls):
            try:
                function(*arguments)
            except Exception as error:
                failure = failure or error
        if failure is not None and raised is None:
            raise failure
