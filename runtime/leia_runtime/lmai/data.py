"""lmai's values, which are plain JSON data: writing, paths and conditions."""

import json
import operator
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, NoReturn, TypeAlias

from ..values.file import File, Part, facts_of, parts_of
from ..values.jsontext import replace_invalid_bytes
from .errors import ScriptError

Json: TypeAlias = str | int | float | bool | None | Sequence[Any] | Mapping[str, Any] | File

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMERIC = r"\s*+[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*"


class _Missing:
    def __repr__(self) -> str:
        return "MISSING"


# An input that was not given, or a path that leads nowhere. Unlike null, it fills no slot.
MISSING: Any = _Missing()


def refuse_file(file: File, *_: object) -> NoReturn:
    raise ScriptError("slot", f"the file {file.name} is not text: only an ASK's prompt can hold it")


# Not `jsontext.dumps`, which escapes `<`, `>` and `&` as Go does.
_encode = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=refuse_file
).encode


def well_formed(text: str) -> str:
    """The text with U+FFFD for each half of a surrogate pair, which UTF-8 cannot hold."""
    return replace_invalid_bytes(text, "\ufffd")


def plain(value: Any) -> Any:
    """A copy made of dicts and lists, with whole numbers as integers. A file stays as it is."""
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e21 else value
    if value is None or isinstance(value, (str, int, File)):
        return value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if _is_list(value):
        return [plain(item) for item in value]
    is_content = isinstance(value, (PathLike, bytes, bytearray))
    hint = ": pass an image or a PDF as File(...)" if is_content else ""
    raise TypeError(f"a Python {type(value).__name__} is not JSON data{hint}")


def json_text(value: Any) -> str:
    return well_formed(_encode(plain(value)))


def slot_text(value: Any) -> str:
    """A value as a slot and PRINT write it: text as it is, anything else as compact JSON."""
    return well_formed(value) if isinstance(value, str) else json_text(value)


def slot_parts(value: Any) -> list[Part]:
    """A value as a prompt holds it: its `slot_text`, unless it has files."""
    try:
        return [slot_text(value)]
    except ScriptError:  # From `refuse_file`.
        return parts_of(plain(value), json_text)


def lookup(value: Any, path: str) -> Any:
    """Follow keys such as "items.0.name", or give MISSING."""
    for key in path.split("."):
        value = facts_of(value) if isinstance(value, File) else value
        if isinstance(value, Mapping):
            value = value.get(key, MISSING)
        elif _is_list(value) and re.fullmatch("[0-9]{1,18}", key) and int(key) < len(value):
            value = value[int(key)]
        else:
            return MISSING
    return value


def is_truthy(value: Any) -> bool:
    """Missing, null, false, 0 and "" are falsy. An empty list or object is not."""
    return value is not MISSING and value not in (None, 0, "")


def holds(left: Any, comparison: str, right: Any) -> bool:
    """Whether a comparison is true. None is, on a missing value."""
    if left is MISSING:
        return False
    if _is_number(left) or _is_number(right):
        left, right = _as_number(left), _as_number(right)
    if comparison in ("=", "!="):
        return _same(left, right) == (comparison == "=")
    both_text = isinstance(left, str) and isinstance(right, str)
    ordered = both_text or (_is_number(left) and _is_number(right))
    return ordered and bool(_ORDERINGS[comparison](left, right))


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes, bytearray))


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def _as_number(value: Any) -> Any:
    if not isinstance(value, str) or not re.fullmatch(_NUMERIC, value, re.ASCII):
        return value
    try:
        return int(value)
    except ValueError:
        return float(value)


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if _is_list(left) and _is_list(right):
        return len(left) == len(right) and all(map(_same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
