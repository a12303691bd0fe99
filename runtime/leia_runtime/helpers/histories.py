"""The `history` and `chat` modules: searching, measuring and shortening lists of messages."""

from collections.abc import Iterable, Iterator

from ..agents.values import Options, cut, integer_of, options_of, tables_in, text_of
from ..values.arguments import bad_argument, need_integer, need_table
from ..values.convert import check_depth
from ..values.encoding import byte_length
from ..values.kinds import raw_equal
from ..values.results import Value
from ..values.table import Table, items_of, list_of, push
from ..values.text import as_text, plain_text

_COUNTED_FIELDS = ("role", "text", "error", "tool_use_id", "value")
_SUMMARY_BYTES = 2048


def _field(message: Table, name: str) -> Value:
    if name == "tool":
        call = message["tool_call"]
        return call["tool"] if isinstance(call, Table) else None
    if name == "has_error":
        return type(message["error"]) is str and message["error"] != ""
    return message["tool_use_id" if name == "id" else name]


def _matches(message: Value, wanted: Options) -> bool:
    return isinstance(message, Table) and all(
        raw_equal(_field(message, name), value) for name, value in wanted.items()
    )


def _search(messages: Value, wanted: Value, backwards: bool = False) -> Iterator[tuple[Table, int]]:
    items, fields = items_of(messages) if isinstance(messages, Table) else [], options_of(wanted)
    places = range(len(items), 0, -1) if backwards else range(1, len(items) + 1)
    return ((items[place - 1], place) for place in places if _matches(items[place - 1], fields))


def find(messages: Value = None, wanted: Value = None, *_: Value) -> tuple[Table | None, int]:
    return next(_search(messages, wanted), (None, -1))


def last(messages: Value = None, wanted: Value = None, *_: Value) -> tuple[Table | None, int]:
    return next(_search(messages, wanted, backwards=True), (None, -1))


def find_all(messages: Value = None, wanted: Value = None, *_: Value) -> Table:
    return list_of(message for message, _ in _search(messages, wanted))


def append(messages: Value = None, message: Value = None, *_: Value) -> Table:
    if not isinstance(messages, Table) or message is None:
        raise bad_argument("history.append", None, "history, message expected")
    push(messages, message)
    return messages


def merge(messages: Value = None, additions: Value = None, *_: Value) -> Table:
    if not (isinstance(messages, Table) and isinstance(additions, Table)):
        raise bad_argument("chat.merge", None, "history, additions expected")
    return list_of(tables_in(messages) + tables_in(additions))


def token_count(value: Value = None, *_: Value) -> int:
    return _tokens(value, 0)


def _tokens(value: Value, depth: int) -> int:
    if value is None:
        return 0
    if not isinstance(value, Table):
        text = plain_text(value).strip()
        return max(len(text.split()), (byte_length(text) + 3) // 4)
    check_depth(depth)
    parts: Iterable[Value] = value
    if not len(value):
        nested = [part for part in (value["tool_call"], value["args"]) if isinstance(part, Table)]
        parts = [*(value[name] for name in _COUNTED_FIELDS), *nested]
    return sum([_tokens(part, depth + 1) for part in parts])


def window(messages: Value = None, limit: Value = None, *_: Value) -> Table:
    items = tables_in(need_table(messages, "chat.window", 1))
    room = need_integer(limit, "chat.window", 2)
    if room < 0:
        raise bad_argument("chat.window", 2, "non-negative max_tokens expected")
    start = len(items)
    while limit and start and (room := room - token_count(items[start - 1])) >= 0:
        start -= 1
    return list_of(items[start:])


def summarize(messages: Value = None, options: Value = None, *_: Value) -> Table:
    lines = []
    for message in tables_in(need_table(messages, "chat.summarize", 1)):
        said, value = text_of(message["text"]) or text_of(message["error"]), message["value"]
        if not said and value is not None:
            said = text_of(value) if isinstance(value, Table) else as_text(value)
        if said:
            lines.append(f"{text_of(message['role']) or 'message'}: {said}")
    text = "\n".join(lines)
    limit = integer_of(options_of(options).get("max_chars"))
    limit = limit if limit > 0 else _SUMMARY_BYTES
    if byte_length(text) > limit:
        text = cut(text, limit - 3) + "..." if limit > 3 else cut(text, limit)
    return Table(role="system", text=text, tokens=token_count(text))


class Window:
    """Chooses what a loop sends of a growing history, in time that follows the limit alone.

    System messages and the latest question always go, as do the newest call and its result.
    `questions` is how many user messages that question takes, with its context and evidence.
    """

    def __init__(self, limit: int, history: list[Table], questions: int) -> None:
        self._history = history
        self._sizes = [token_count(message) for message in history]
        roles = [text_of(message["role"]) or "user" for message in history]
        users = [place for place, role in enumerate(roles) if role == "user"]
        systems = [place for place, role in enumerate(roles) if role == "system"]
        self._pinned = {*systems, *users[-questions:]}
        self._room = limit - sum(self._sizes[place] for place in self._pinned)

    def places(self) -> list[int]:
        history, sizes = self._history, self._sizes
        sizes += map(token_count, history[len(sizes) :])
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
            if not unmatched:
                start = place
        return sorted(self._pinned.union(range(start, len(history))))
