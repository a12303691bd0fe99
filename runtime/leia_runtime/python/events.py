"""What `Agent.events` gives. `ToolCall` is the class that providers use, in `host/protocol.py`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..host.protocol import ToolCall, event_json
from ..shared import shared_class

if TYPE_CHECKING:
    from .pending import ApprovalPending


@shared_class
class Text(NamedTuple):
    """A piece of a reply. `turn` counts from 1, and a reply's `first` piece starts its text.

    A repair has the turn of the answer that it replaces, so its first piece starts that afresh.
    """

    text: str
    turn: int = 1
    first: bool = False

    def to_json(self) -> str:
        return event_json("text", **self._asdict())


@shared_class
class Partial:
    """The structured output read so far, as unchecked plain data. It replaces the one before."""

    __match_args__ = ("value", "turn")

    def __init__(self, read: Callable[[], Any], turn: int = 1) -> None:
        self._read, self.turn = read, turn

    @cached_property
    def value(self) -> Any:
        """Built when it is first asked for. It shares nothing with any other event's."""
        return self._read()

    def to_json(self) -> str:
        return event_json("partial", value=self.value, turn=self.turn)

    def __repr__(self) -> str:
        return f"Partial(value={self.value!r}, turn={self.turn})"


@shared_class
class ToolResult(NamedTuple):
    """The end of a call. `error` is only the kind of its error, whose words may be private."""

    id: str
    tool: str
    value: Any = None
    error: str | None = None

    def to_json(self) -> str:
        return event_json("tool_result", **self._asdict())


@shared_class
class Pending(NamedTuple):
    """The run has paused for approval, and this is its last event. `pause` is the exception."""

    token: str
    tool: str
    args: dict[str, Any]
    pause: ApprovalPending

    def to_json(self) -> str:
        return event_json("pending", token=self.token, tool=self.tool, args=self.args)


Event: TypeAlias = Text | Partial | ToolCall | ToolResult | Pending
