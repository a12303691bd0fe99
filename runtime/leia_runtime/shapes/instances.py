"""Instances of Python's classes as JSON data. Its imports are slow, and plain types need none."""

import dataclasses
from collections import abc, deque
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

from ..values.convert import check_depth

# The types that travel as text: their JSON Schema format, and what reads them.
TEXTS: dict[type, tuple[str, Callable[[str], Any]]] = {
    datetime: ("date-time", datetime.fromisoformat),
    date: ("date", date.fromisoformat),
    time: ("time", time.fromisoformat),
    UUID: ("uuid", UUID),
    Decimal: ("decimal", Decimal),
    Path: ("", Path),
}


def json_name(kind: type, name: str) -> str:
    return str(getattr(kind, "_json_names", {}).get(name, name))


def plain(value: Any, depth: int = 0, check: Callable[[Any], None] | None = None) -> Any:
    """Dataclasses, enums, sets, dates and pydantic models as dicts, lists and scalars.

    `check` sees each part before it is converted.
    """
    check_depth(depth)
    if isinstance(value, Enum):
        value = value.value
    if check:
        check(value)
    if isinstance(value, (date, time)):
        return value.isoformat()
    elif isinstance(value, Decimal):
        return f"{value:f}"
    elif isinstance(value, (UUID, PurePath)):
        return str(value)
    elif isinstance(value, (set, frozenset)):
        value = sorted(value, key=repr)  # In one order on every run, so that a replay matches.
    elif hasattr(type(value), "model_dump"):
        if check:
            plain(value.model_dump(), depth + 1, check)
        return value.model_dump(mode="json")
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value)]
        value = {json_name(type(value), name): getattr(value, name) for name in names}
    if isinstance(value, abc.Mapping):
        return {plain(key, 0, check): plain(item, depth + 1, check) for key, item in value.items()}
    if isinstance(value, (list, tuple, deque, abc.Iterator)):
        return [plain(item, depth + 1, check) for item in value]
    return value
