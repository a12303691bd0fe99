"""How the request that was sent differs from the recorded one."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

from ..report.excerpt import UNSAFE

_ABSENT = object()
_WIDTH = 200
_MOST_LINES = 40
_MOST_FIELDS = 4
_CONTEXT = 2


def differences(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The path and both values of each field in which two pieces of JSON data differ."""
    if path.lower() in (".messages", ".tools") and list in (type(old), type(new)):
        old, new = ([] if each in (None, _ABSENT) else each for each in (old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for at, one, other in _aligned(old, new, by_name=path.lower() == ".tools"):
            yield from differences(one, other, f"{path}[{at}]")
    elif type(old) is not type(new) or old != new:
        yield path[1:], old, new


def _aligned(old: list[Any], new: list[Any], by_name: bool) -> Iterator[tuple[int, Any, Any]]:
    """Pairs the items, so that one which was inserted or removed does not shift the later ones."""

    def identity(item: Any) -> str:
        is_named = by_name and isinstance(item, dict)
        return repr(item.get("Name", item.get("name")) if is_named else item)

    runs = [(range(len(old)), range(len(new)))]
    if by_name or len(old) != len(new):
        from difflib import SequenceMatcher

        matcher = SequenceMatcher(None, [*map(identity, old)], [*map(identity, new)])
        runs = [(range(a, b), range(c, d)) for _, a, b, c, d in matcher.get_opcodes()]
    for run in runs:
        for was, now in zip_longest(*run):
            one, other = _ABSENT if was is None else old[was], _ABSENT if now is None else new[now]
            yield was if now is None else now, one, other


def as_json(value: Any) -> str:
    """One side of a difference."""
    return "(nothing)" if value is _ABSENT else json.dumps(value, ensure_ascii=False)


def described(recorded: Any, sent: Any) -> str:
    """A diff of the first few fields that differ, and the names of the rest."""
    with suppress(KeyError, TypeError, ValueError):  # A body of JSON reads better by its fields.
        old, new = ({**each, "body": json.loads(each["body"])} for each in (recorded, sent))
        if next(differences(old["body"], new["body"]), None):
            recorded, sent = old, new
    found, lines = differences(recorded, sent), []
    for path, old, new in islice(found, _MOST_FIELDS):
        lines += [f"{clipped(path)} differs (- recorded, + sent)", *_diff(old, new)]
    if rest := dict.fromkeys(re.split(r"[.[]", path)[0] for path, _, _ in found):
        lines.append(f"More differs in {clipped(', '.join(rest))}")
    return "\n  ".join(lines)


def visible(text: str) -> str:
    """Escapes what a terminal would obey or XML refuses. Line breaks and tabs stay."""
    return text if text.isprintable() else re.sub(UNSAFE, lambda c: ascii(c[0])[1:-1], text)


def revealed(text: str) -> str:
    """Escapes every character that cannot be seen, but for plain spaces."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def look_alike(one: str, other: str) -> bool:
    """Whether they differ only in spacing and in characters that cannot be seen."""
    ink = ("".join(filter(str.isprintable, text)).replace(" ", "") for text in (one, other))
    return next(ink) == next(ink)


def _diff(recorded: Any, sent: Any) -> list[str]:
    if isinstance(recorded, str) and isinstance(sent, str) and "\n" in recorded + sent:
        lines = _diff_lines(recorded.split("\n"), sent.split("\n"))
    else:
        lines = _diff_line(as_json(recorded), as_json(sent))
    sides = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
    return [*map(revealed, lines)] if look_alike(*sides) else lines


def _diff_line(old: str, new: str) -> list[str]:
    """Around the first change, and around the last if that lies beyond it."""
    start = _window_start(old, new)
    lines = [f"- {clipped(old, start)}", f"+ {clipped(new, start)}"]
    tail = len(os.path.commonprefix([old[::-1], new[::-1]]))
    if min(len(old), len(new)) - tail > start + _WIDTH:
        for sign, text in ("-", old), ("+", new):
            lines.append(f"{sign} {clipped(text, len(text) - tail - _WIDTH // 2)}")
    return lines


def _diff_lines(old: list[str], new: list[str]) -> list[str]:
    from difflib import unified_diff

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
    """One line of a diff, in which a space at the end is marked."""
    start = start if len(text) > max(start, _WIDTH) else 0
    end = start + _WIDTH
    shown = visible(text[start:end]).replace("\n", "\\n").replace("\t", "\\t")
    shown = shown[:-1] + "\\x20" if shown.endswith(" ") else shown
    return "..." * bool(start) + shown + "..." * (len(text) > end)
