"""The `history` and `chat` modules: searching, measuring and shortening lists of messages."""

from collections.abc import Iterator

from ..agents.messages import messages_in
from ..agents.values import Options, data_of, integer_of, options_of, tables_in, text_of
from ..agents.window import tokens_in
from ..values.arguments import bad_argument, need_integer, need_table
from ..values.encoding import byte_length
from ..values.file import File, part_text, parts_of
from ..values.jsontext import dumps
from ..values.kinds import raw_equal
from ..values.results import Value
from ..values.table import Table, items_of, list_of, push
from ..values.text import as_text
from .values import cut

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
    return list_of(messages_in(messages) + messages_in(additions))


def token_count(value: Value = None, *_: Value) -> int:
    return tokens_in(value)


def window(messages: Value = None, limit: Value = None, *_: Value) -> Table:
    items = tables_in(need_table(messages, "chat.window", 1))
    room = need_integer(limit, "chat.window", 2)
    if room < 0:
        raise bad_argument("chat.window", 2, "non-negative max_tokens expected")
    start = len(items)
    while limit and start and (room := room - token_count(items[start - 1])) >= 0:
        start -= 1
    return list_of(items[start:])


def _with_files_named(value: Value) -> Value:
    files: list[File] = []
    data = data_of(value, files=files)
    return " ".join(map(part_text, parts_of(data, dumps))) if files else value


def summarize(messages: Value = None, options: Value = None, *_: Value) -> Table:
    lines = []
    for message in tables_in(need_table(messages, "chat.summarize", 1)):
        text, value = _with_files_named(message["text"]), _with_files_named(message["value"])
        said = text_of(text) or text_of(message["error"])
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
