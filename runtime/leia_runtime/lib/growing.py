"""`text = text .. more` in linear time, for a field or a variable that closures share.

Python extends a string in place only if a local variable holds the one reference to it. So the text
is taken out of its place, extended and put back. No call comes between, and so no other task does.
"""

from collections.abc import Callable
from types import CellType
from typing import Any

from ..program.library import Library
from ..values.kinds import Cell
from ..values.operators import concat, suffix
from ..values.results import Value
from ..values.table import Table

_WORTH_MOVING = 2000  # A shorter text is copied sooner than its place is found.


def cell_of(reader: Callable[[], Value]) -> CellType:
    """Where Python keeps the variable that `lambda: variable` reads."""
    assert reader.__closure__
    return reader.__closure__[0]


def grow(text: Value, more: Value, at: Any) -> Value:
    """`text .. more`, which the caller is about to store `at` a cell, or a table and its keys."""
    if type(more) is not str or not more.isascii() or type(text) is not str:
        if type(piece := suffix(text, more)) is not str:
            return concat(text, more)
        more = piece
    if len(text) < _WORTH_MOVING:
        return text + more
    holder, key = _slot(*at) if type(at) is tuple else (at, None)
    if type(holder) is CellType and holder.cell_contents is text:
        holder.cell_contents = ""
        text += more
        holder.cell_contents = text
    elif type(holder) is Cell and holder.value is text:
        holder.value = ""
        text += more
        holder.value = text
    elif key is not None and holder[key] is text:
        holder[key] = ""
        text += more
        holder[key] = text
    else:
        text += more
    return text


def _slot(value: Value, *keys: Value) -> tuple[Any, Any]:
    """The Python dict or list in which a path ends, and the key there, if raw reads lead to one."""
    holder = None
    for key in keys:
        holder, kind = value, type(key)
        if isinstance(value, Table) and type(value) is not Library:
            is_listed = kind is int and 0 < key <= len(value._items)
            holder = value.__dict__ if kind is str else value._items if is_listed else value._others
        if type(holder) is list and kind is int and 0 < key <= len(holder):
            key -= 1
        elif not (isinstance(holder, dict) and kind in (str, int) and key in holder):
            return None, None
        value = holder[key]
    return holder, key
