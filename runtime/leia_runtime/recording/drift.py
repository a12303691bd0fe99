"""How the request that was sent differs from the recorded one."""

import json
import os
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice, zip_longest
from typing import Any

_ABSENT = object()
_WIDTH = 200
_MOST_LINES = 40
_CONTEXT = 2


def differences(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The path and both values of each field in which two pieces of JSON data differ."""
    if path in (".Messages", ".Tools"):  # The file writes an empty one as null.
        old, new = old or [], new or []
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for at, (one, other) in enumerate(zip_longest(old, new, fillvalue=_ABSENT)):
            yield from differences(one, other, f"{path}[{at}]")
    elif type(old) is not type(new) or old != new:
        yield path[1:], old, new


def as_json(value: Any) -> str:
    """One side of a difference."""
    return "(nothing)" if value is _ABSENT else json.dumps(value, ensure_ascii=False)


def first_difference(recorded: Any, sent: Any) -> str | None:
    for path, old, new in differences(recorded, sent):
        return "\n  ".join([f"{_visible(path)} differs (- recorded, + sent)", *_diff(old, new)])
    return None


def _diff(recorded: Any, sent: Any) -> list[str]:
    if isinstance(recorded, str) and isinstance(sent, str) and "\n" in recorded + sent:
        return _diff_lines(recorded.split("\n"), sent.split("\n"))
    old, new = as_json(recorded), as_json(sent)
    start = _window_start(old, new)
    return [f"- {clipped(old, start)}", f"+ {clipped(new, start)}"]


def _diff_lines(old: list[str], new: list[str]) -> list[str]:
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    start = 0 if same is None else _window_start(old[same], new[same])
    same = min(len(old), len(new)) if same is None else same
    # Comparing is quadratic, so only the lines that could be shown take part.
    near = slice(max(0, same - _CONTEXT), same + 10 * _MOST_LINES)
    changes = islice(unified_diff(old[near], new[near], n=_CONTEXT, lineterm=""), 3, None)
    lines = [
        "..." if line[0] == "@" else f"{line[0]} {clipped(line[1:], start)}" for line in changes
    ]
    return [f"@@ line {same + 1}", *lines[:_MOST_LINES], *["..."] * (len(lines) > _MOST_LINES)]


def _window_start(old: str, new: str) -> int:
    return max(0, len(os.path.commonprefix([old, new])) - _WIDTH // 2)


def clipped(text: str, start: int = 0) -> str:
    start = start if len(text) > max(start, _WIDTH) else 0
    end = start + _WIDTH
    return "..." * bool(start) + _visible(text[start:end]) + "..." * (len(text) > end)


def _visible(text: str) -> str:
    """Escapes what a terminal would hide or obey, and marks a space at the end."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return shown[:-1] + "\\x20" if shown.endswith(" ") else shown
