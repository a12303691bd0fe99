"""The first difference between a recorded request and the one that was sent, as a diff."""

import json
import os
from difflib import unified_diff
from itertools import islice
from typing import Any

_ABSENT = object()
_WIDTH = 200
_MOST_LINES = 40
_CONTEXT = 2


def first_difference(recorded: Any, sent: Any, path: str = "") -> str | None:
    """The field's path and both values, or None if they are equal. Both are JSON data."""
    if path in (".Messages", ".Tools"):  # The file writes an empty one as null.
        recorded, sent = recorded or [], sent or []
    steps: list[tuple[str, Any, Any]]
    if isinstance(recorded, dict) and isinstance(sent, dict):
        names = recorded | sent
        steps = [(f".{key}", recorded.get(key, _ABSENT), sent.get(key, _ABSENT)) for key in names]
    elif isinstance(recorded, list) and isinstance(sent, list):
        pairs = zip([*recorded, _ABSENT], [*sent, _ABSENT], strict=False)
        steps = [(f"[{place}]", *pair) for place, pair in enumerate(pairs)]
    elif type(recorded) is type(sent) and recorded == sent:
        return None
    else:
        heading = f"{_visible(path[1:])} differs (- recorded, + sent)"
        return "\n  ".join([heading, *_diff(recorded, sent)])
    return next(filter(None, (first_difference(a, b, path + step) for step, a, b in steps)), None)


def _diff(recorded: Any, sent: Any) -> list[str]:
    if isinstance(recorded, str) and isinstance(sent, str) and "\n" in recorded + sent:
        return _diff_lines(recorded.split("\n"), sent.split("\n"))
    old, new = (
        "(nothing)" if value is _ABSENT else json.dumps(value, ensure_ascii=False)
        for value in (recorded, sent)
    )
    start = _window_start(old, new)
    return [f"- {_clipped(old, start)}", f"+ {_clipped(new, start)}"]


def _diff_lines(old: list[str], new: list[str]) -> list[str]:
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    start = 0 if same is None else _window_start(old[same], new[same])
    same = min(len(old), len(new)) if same is None else same
    # Comparing is quadratic, so only the lines that could be shown take part.
    near = slice(max(0, same - _CONTEXT), same + 10 * _MOST_LINES)
    changes = islice(unified_diff(old[near], new[near], n=_CONTEXT, lineterm=""), 3, None)
    lines = [
        "..." if line[0] == "@" else f"{line[0]} {_clipped(line[1:], start)}" for line in changes
    ]
    return [f"@@ line {same + 1}", *lines[:_MOST_LINES], *["..."] * (len(lines) > _MOST_LINES)]


def _window_start(old: str, new: str) -> int:
    return max(0, len(os.path.commonprefix([old, new])) - _WIDTH // 2)


def _clipped(text: str, start: int) -> str:
    start = start if len(text) > max(start, _WIDTH) else 0
    end = start + _WIDTH
    return "..." * bool(start) + _visible(text[start:end]) + "..." * (len(text) > end)


def _visible(text: str) -> str:
    """Escapes what a terminal would hide or obey, and marks a space at the end."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return shown[:-1] + "\\x20" if shown.endswith(" ") else shown
