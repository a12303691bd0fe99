"""What the journal of a flow or a resumed run is told and asked, by the layers below it."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from .protocol import Request, Result


class Journaling(Protocol):
    """Notes the steps of a flow or a resumed run, and answers those that it has taken before."""

    # Whether the running code is only catching up with an earlier run, and so should be silent.
    is_replaying: bool

    def request(self, request: Request, send: Callable[[], Result]) -> Result: ...

    def pay(self, call: Any) -> None:
        """Count a tool call. One that is answered counts only against the run's own budgets."""

    def tool(
        self, call: Any, run: Callable[[], tuple[Any, Any]], is_agent: bool
    ) -> tuple[Any, Any]: ...

    def has_made(self, call: Any) -> bool:
        """Whether the earlier run had begun this tool call."""

    def decision(self, call: Any, tools: list[Any]) -> tuple[bool, Any]:
        """Whether a call that needs approval has been decided, and its error if it was denied."""

    def paused(self, token: str, withdraw: Callable[[], bool]) -> None: ...

    def branch(self) -> Journaling:
        """That of a new task."""


journaling: ContextVar[Journaling | None] = ContextVar("journaling", default=None)


def is_replaying(call: Any = None) -> bool:
    """Whether what happens now, or a tool call that is about to, has been told of before."""
    if (steps := journaling.get()) is None:
        return False
    return steps.is_replaying or (call is not None and steps.has_made(call))
