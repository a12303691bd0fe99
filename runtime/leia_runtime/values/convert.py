"""Between tables and plain Python data."""

from collections.abc import Mapping
from typing import Any

from .errors import LeiaError
from .file import File
from .kinds import Opaque
from .results import Value
from .table import (
    List,
    Table,
    TableWithNulls,
    entries_of,
    fields_with_nulls,
    items_with_nulls,
    list_of,
    list_with_nulls,
    other_keys,
    raw_set,
    record_of,
)
from .text import SCALARS, plain_text

MAX_DATA_DEPTH = 200
_TEXT = frozenset([str])


def check_depth(depth: int) -> None:
    """Stop a walk over a table that holds itself or is nested beyond reason."""
    if depth > MAX_DATA_DEPTH:
        raise LeiaError(f"a table holds itself, or is nested more than {MAX_DATA_DEPTH} deep")


def from_python(data: Any, depth: int = 0, null_fields: bool = False) -> Value:
    """Dicts, lists and tuples as tables, at any depth. Lists keep a None, and dicts if asked."""
    kind = type(data)
    if kind is dict and depth <= MAX_DATA_DEPTH and _TEXT.issuperset(map(type, data)):
        return _record(data, depth + 1, null_fields)
    if kind is list and depth <= MAX_DATA_DEPTH and SCALARS.issuperset(map(type, data)):
        return list_with_nulls(data)
    if kind in SCALARS or isinstance(data, (Table, Opaque, File)):
        return data
    check_depth(depth)
    if isinstance(data, (list, tuple)):
        return list_with_nulls([from_python(item, depth + 1, null_fields) for item in data])
    if isinstance(data, Mapping):
        table = Table()
        for key, value in data.items():
            raw_set(table, from_python(key, depth + 1), from_python(value, depth + 1, null_fields))
            if null_fields and value is None:
                table.__dict__.setdefault(plain_text(from_python(key)))
                object.__setattr__(table, "__class__", TableWithNulls)
        return table
    if isinstance(data, str):
        return str.__str__(data)
    if isinstance(data, (int, float)):
        return int(data) if isinstance(data, int) else float(data)
    if callable(data):
        return data
    raise LeiaError(f"a Python {type(data).__name__} has no Leia value: pass plain data")


def from_literal(data: list[Any] | dict[str, Any]) -> Value:
    """The table that generated code wrote as a list or dict. An item of None is nil, not null."""
    return list_of(map(from_python, data)) if type(data) is list else from_python(data)


def _record(data: dict[str, Any], depth: int, null_fields: bool) -> Table:
    """The usual dict, whose keys are all strings."""
    table = record_of(fields := data.copy())
    for name, value in data.items():
        if type(value) not in SCALARS:
            fields[name] = from_python(value, depth, null_fields)
        elif value is None and null_fields:
            object.__setattr__(table, "__class__", TableWithNulls)
        elif value is None:
            del fields[name]
    return table


def to_python(value: Value, depth: int = 0) -> Any:
    """A table as a list if its keys are 1..n and otherwise as a dict, at any depth."""
    if not isinstance(value, Table):
        return value
    check_depth(depth)
    items, fields = items_with_nulls(value), fields_with_nulls(value)
    if other_keys(value) or (items and fields):
        members = dict(entries_of(value)) | fields
        return {key: to_python(item, depth + 1) for key, item in members.items()}
    if items or (isinstance(value, List) and not fields):
        return [to_python(item, depth + 1) for item in items]
    return {name: to_python(item, depth + 1) for name, item in fields.items()}
