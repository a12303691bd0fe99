"""`max_history_tokens`: estimating the size of messages, and choosing those that fit."""

from collections.abc import Iterable

from ..values.convert import check_depth
from ..values.file import File
from ..values.results import Value
from ..values.table import Table, entries_of
from ..values.text import plain_text, to_bytes
from .values import text_of

_COUNTED_FIELDS = ("role", "text", "error", "tool_use_id", "value")
# About what a photograph, or one page of a PDF, costs.
_FILE_TOKENS = 1500


def tokens_in(value: Value, depth: int = 0) -> int:
    if value is None:
        return 0
    if isinstance(value, File):
        return _FILE_TOKENS
    if not isinstance(value, Table):
        text = plain_text(value).strip()
        return max(len(text.split()), (len(to_bytes(text)) + 3) // 4)
    check_depth(depth)
    parts: Iterable[Value] = value
    if not len(value):
        nested = [part for part in (value["tool_call"], value["args"]) if isinstance(part, Table)]
        parts = [*(value[name] for name in _COUNTED_FIELDS), *nested]
    return sum([tokens_in(part, depth + 1) for part in parts])


def _size_of(message: Table) -> int:
    """Unlike `tokens_in`, it counts all the fields of a call's arguments and of a result."""
    call = message["tool_call"]
    parts = [message[name] for name in _COUNTED_FIELDS]
    return sum(map(_data_tokens, [*parts, call["args"] if isinstance(call, Table) else None]))


def _data_tokens(value: Value, depth: int = 0) -> int:
    if not isinstance(value, Table):
        return tokens_in(value)
    check_depth(depth)
    return sum(
        (tokens_in(key) if type(key) is str else 0) + _data_tokens(item, depth + 1)
        for key, item in entries_of(value)
    )


class Window:
    """Chooses what a loop sends of a growing history, at a cost set by the limit alone.

    System messages and the latest question always go, as do the newest call and its result.
    `questions` is how many user messages that question takes, with its context and evidence.
    """

    def __init__(self, limit: int, history: list[Table], questions: int) -> None:
        self._history = history
        self._sizes = [*map(_size_of, history)]
        roles = [text_of(message["role"]) or "user" for message in history]
        users = [place for place, role in enumerate(roles) if role == "user"]
        systems = [place for place, role in enumerate(roles) if role == "system"]
        self._pinned = {*systems, *users[-questions:]}
        self._question = min(users[-questions:], default=0)
        self._room = limit - sum(self._sizes[place] for place in self._pinned)

    def places(self) -> list[int]:
        history, sizes = self._history, self._sizes
        sizes += map(_size_of, history[len(sizes) :])
        start, room = len(history), self._room
        unmatched: set[str] = set()  # The results whose calls are further back.
        for place in reversed(range(len(history))):
            message = history[place]
            if place not in self._pinned:
                room -= sizes[place]
            if room < 0 and (start < len(history) or history[-1]["role"] != "tool"):
                break
            if isinstance(call := message["tool_call"], Table):
                unmatched.discard(text_of(call["id"]))
            elif message["role"] == "tool":
                unmatched.add(text_of(message["tool_use_id"]))
            # Some providers refuse a conversation that opens with a call.
            if not unmatched and (call is None or place >= self._question):
                start = place
        return sorted(self._pinned.union(range(start, len(history))))
