"""How the AI layer reads a script's values: as text, as numbers and as JSON data."""

from typing import Any, TypeAlias

from ..values.convert import check_depth, from_literal
from ..values.errors import LeiaError, ModelError
from ..values.file import File, parts_of
from ..values.jsontext import dumps
from ..values.kinds import type_name
from ..values.results import Value
from ..values.table import (
    List,
    Table,
    copy_of,
    fields_of,
    fields_with_nulls,
    items_with_nulls,
    list_of,
    other_keys,
    raw_get,
)
from ..values.text import INFINITY, as_text, plain_text

# The string fields of an option table, read once.
Options: TypeAlias = dict[str, Value]

_PLAIN = frozenset([type(None), bool, int, str])
_TRACE_TYPES = ("agent", "agent_tool", "workflow", "workflow_step")


class Returned(LeiaError):
    """An error of any value, on its way out to the entry point that returns it."""


class Checked(dict[Value, Value]):
    """The `_others` of an answer's table, where no script sees its `data` or Python's value."""

    __slots__ = ("data", "typed")
    data: Any
    typed: Any


def failure(kind: str, message: str, /, **details: Value) -> Table:
    """An error to return."""
    return Table(kind=kind, message=message, **details)


def invalid(message: str) -> ModelError:
    """An error to raise while a request is prepared, which the entry point then returns."""
    return ModelError("validation", message)


def kind_of(error: Value) -> str:
    kind = error["kind"] if isinstance(error, Table) else None
    return kind if type(kind) is str else ""


def options_of(value: Value) -> Options:
    return fields_of(value) if isinstance(value, Table) else {}


def read_fields(fields: dict[str, Any]) -> Options:
    """A block's keywords. None is an absent field, and a Python list or dict is a table."""
    return {
        name: from_literal(value) if type(value) in (list, dict) else value
        for name, value in fields.items()
        if value is not None
    }


def not_nil(value: Value, field: str) -> Value:
    """The value of a request's `instructions` or `system`, as the source writes it."""
    if value is None:
        raise LeiaError(f"field {field} is nil: give it a text, or leave the field out")
    return value


def merged(base: Options, over: Options) -> Options:
    """Inherited options under a call's own, whose `user` also beats inherited `messages`."""
    options = base | over
    if "user" in over and "messages" not in over:
        options.pop("messages", None)
    return options


def first_given(*values: Value) -> Value:
    for value in values:
        if value is not None:
            return value
    return None


def tables_in(value: Value) -> list[Table]:
    """The items of a list that are tables."""
    return [item for item in value if isinstance(item, Table)] if isinstance(value, Table) else []


def data_of(value: Value, depth: int = 0, files: list[File] | None = None) -> Any:
    """A value as plain JSON data, without trace nodes. A table that has items is an array.

    A file is an error, unless there are `files` to add it to. Then it stays in its place.
    """
    if type(value) in _PLAIN:
        return value
    if not isinstance(value, Table):
        if type(value) is float:
            return value if abs(value) < INFINITY else None
        if isinstance(value, File):
            if files is None:
                raise value._not_text()
            files.append(value)
            return value
        kind = type_name(value)  # Not its address, which would differ from run to run.
        return value._schema() if kind == "shape" else kind
    check_depth(depth := depth + 1)
    if items := items_with_nulls(value):
        return [item if type(item) in _PLAIN else data_of(item, depth, files) for item in items]
    fields = fields_with_nulls(value)
    if "trace" in fields or "tool_trace" in fields:
        fields = {name: item for name, item in fields.items() if not _is_trace_node(item)}
    if value._others:
        fields.update((plain_text(key), value[key]) for key in other_keys(value))
    if not fields and isinstance(value, List):
        return []
    for name, item in fields.items():  # A copy of the table's own.
        if type(item) not in _PLAIN:
            fields[name] = data_of(item, depth, files)
    return fields


def with_integers(value: Value, checked: Any) -> Value:
    """The value, with an integer for each 2.0 that the checker has made 2 in its data."""
    if not isinstance(value, Table) or type(checked) not in (dict, list):
        return checked if type(value) is float and type(checked) is int else value
    made = value
    for key, data in checked.items() if type(checked) is dict else enumerate(checked, 1):
        member = raw_get(value, key)
        if (mended := with_integers(member, data)) is not member:
            made = copy_of(value) if made is value else made
            made[key] = mended
    return made


def _is_trace_node(value: Value) -> bool:
    return (
        isinstance(value, Table)
        and value["type"] in _TRACE_TYPES
        and isinstance(value["children"], Table)
    )


def json_of(value: Value) -> str:
    return dumps(data_of(value))


def text_of(value: Value) -> str:
    """A value where text is wanted. Nil is "", and a table that is not a text is its JSON."""
    if type(value) is str:
        return value
    if not isinstance(value, Table):
        return "" if value is None else type_name(value) if callable(value) else plain_text(value)
    if _stands_for_text(value):
        return text_of(value["text"])
    return as_text(value) if value._has_tostring() else json_of(value)


def content_of(value: Value) -> str | List:
    """What a message says: its text, or a list of texts and files if the value holds a file."""
    is_table = isinstance(value, Table)
    is_data = is_table and not (_stands_for_text(value) or value._has_tostring())
    if not (is_data or isinstance(value, File)):
        return text_of(value)
    files: list[File] = []
    data = data_of(value, files=files)
    if not files:
        return dumps(data)
    if type(data) is list:
        contents = (content_of(item) for item in value if item is not None)
        return list_of(part for at in contents for part in ([at] if type(at) is str else at))
    if is_table and (value["role"] or value["body"]) and type(content_of(value["text"])) is List:
        return content_of(value["text"])  # A message or a prompt.
    return list_of(parts_of(data, dumps))


def _stands_for_text(table: Table) -> bool:
    """A prompt, a message, a document, a context or a result: not a record that has a `text`."""
    text, body = table["text"], table["body"]
    if text is None or isinstance(text, (Table, File)):
        return False
    return bool(
        table["role"]
        or table["__llm_context"]
        or table["__llm_doc"]
        or is_result(table)
        or (body is not None and (body is text or isinstance(body, Table)))
        or len(fields_with_nulls(table)) == 1
    )


def is_result(value: Value) -> bool:
    """Whether this is what a turn, an agent or a workflow returned."""
    return (
        isinstance(value, Table)
        and type(value["status"]) is str
        and any(isinstance(value[name], Table) for name in ("calls", "history", "steps"))
    )


def texts_of(value: Value) -> list[str]:
    """The items of a list, as text."""
    return [text_of(item) for item in value if item is not None] if isinstance(value, Table) else []


def number_of(value: Value) -> int | float:
    """A finite number as it is, and anything else as 0."""
    return value if type(value) in (int, float) and abs(value) < 1e300 else 0


def integer_of(value: Value) -> int:
    return int(number_of(value))


def updated(table: Table, /, **fields: Value) -> Table:
    """A shallow copy with these fields set, or removed if they are nil."""
    made = copy_of(table)
    for name, value in fields.items():
        made[name] = value
    return made
