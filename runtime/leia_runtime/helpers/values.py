"""Shortening a text and copying a table, which several helpers do."""

from ..values.convert import check_depth
from ..values.results import Value
from ..values.table import Table, copy_of, entries_of
from ..values.text import from_bytes, to_bytes


def cut(text: str, size: int) -> str:
    """At most `size` bytes of the text, and no part of a character."""
    data = to_bytes(text[: size + 1])
    while 0 < size < len(data) and data[size] & 0xC0 == 0x80:
        size -= 1
    return from_bytes(data[:size])


def deep_copy(value: Value, depth: int = 0) -> Value:
    if not isinstance(value, Table):
        return value
    check_depth(depth)
    made = copy_of(value)
    for key, item in entries_of(made):
        if isinstance(item, Table):
            made[key] = deep_copy(item, depth + 1)
    return made
