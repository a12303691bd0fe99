"""The history that a call from Python leaves, whether it answers, pauses or fails.

The last message of a failed call's history has a note, `unfinished`, which identifies that call.
Given that history, the same call carries on from where it failed, and any other is a new turn.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol, TypeAlias

from ..values.file import facts_of
from ..values.results import Value
from ..values.table import Table, list_with_nulls
from .attachments import detached
from .loop import Loop
from .messages import INTERRUPTED
from .requests import Task
from .values import data_of, updated

History: TypeAlias = list[dict[str, Any]]

UNFINISHED = "unfinished"
_UNDECIDED = "the call was not run, since it has not been approved"


class FollowedFlow(Protocol):
    earlier: Sequence[Table]

    def history(self) -> History:
        """What was asked, and each tool call that has been made for it."""

    def note(self) -> dict[str, Any]:
        """What a retry needs."""

    def close(self) -> None: ...


class Conversation:
    """Follows the outermost agent of one call."""

    loop: Loop | None = None
    flow: FollowedFlow | None = None
    task: Task | None = None

    def __init__(self, earlier: Sequence[Table]) -> None:
        self._earlier = earlier

    def follow(self, loop: Loop) -> Table:
        self.loop, loop.shows_turn = loop, False
        return loop.run()

    def so_far(self) -> History:
        """The history of a call that has not come to its answer."""
        if self.flow:
            return _noted(self.flow.history(), self.flow.note())
        if self.loop is None or self.task is None:
            return [*map(detached, self._earlier)]
        history = [*map(detached, self.loop.history)]
        if call := history and history[-1].get("tool_call"):
            history.append(_failed(call, INTERRUPTED))
        for asked in map(detached, [*self.loop.begun]):
            history += [asked, _failed(asked["tool_call"], INTERRUPTED)]
        return _noted(history, {"call": question_of(self.task)})


def _noted(history: History, note: dict[str, Any]) -> History:
    return [*history[:-1], history[-1] | {UNFINISHED: note}] if history else []


def with_undecided(history: History, call: dict[str, Any]) -> History:
    """The history of a pause. Providers refuse one in which a call has no result."""
    return [*history, {"role": "assistant", "tool_call": call}, _failed(call, _UNDECIDED)]


def _failed(call: dict[str, Any], why: str) -> dict[str, Any]:
    return {"role": "tool", "tool_use_id": call.get("id", ""), "error": why}


def without_note(earlier: Sequence[Table]) -> tuple[Sequence[Table], Table | None]:
    """A conversation to continue, and its `unfinished` note if it has one."""
    if not (earlier and isinstance(note := earlier[-1][UNFINISHED], Table)):
        return earlier, None
    return [*earlier[:-1], updated(earlier[-1], **{UNFINISHED: None})], note


def question_of(task: Task) -> str:
    """Identifies a loop's call by what it adds to the conversation."""
    opening = task._replace(earlier=()).messages("loop")
    return digest_of_values([message for message in opening if message["role"] != "system"])


def digest_of_values(values: Sequence[Value]) -> str:
    return digest(data_of(list_with_nulls([*values]), files=[]))


def digest(data: Any) -> str:
    """Of JSON data, which may hold files. The order of keys does not count."""
    return _digester()(data)


@cache
def _digester() -> Callable[[Any], str]:
    """A call that answers needs neither import, and a flow digests each of its steps."""
    from hashlib import sha256
    from json import JSONEncoder

    encode = JSONEncoder(sort_keys=True, default=facts_of, check_circular=False).encode
    return lambda data: sha256(encode(data).encode()).hexdigest()[:32]
