"""A recorded request against the one that was sent, with the changed words marked."""

import re
from difflib import SequenceMatcher
from itertools import islice
from typing import Any

from leia_runtime.tooling import as_json, differences

from .markup import Child, Markup, counted, tag

_MOST_FIELDS = 12
_CONTEXT = 120
# Matching is quadratic, so a longer change is marked as one piece.
_MOST_WORDS = 2000


def request_diff(recorded: Any, sent: Any) -> Markup | None:
    changes = list(differences(recorded, sent))
    rows: list[Child] = []
    for path, old, new in islice(changes, _MOST_FIELDS):
        removed, added = _marked(*_texts(old, new))
        rows.append(tag("div.field", path))
        rows.append(tag("div.old", tag("span.side", "recorded"), tag("span", removed)))
        rows.append(tag("div.new", tag("span.side", "sent"), tag("span", added)))
    if len(changes) > _MOST_FIELDS:
        rows.append(tag("div.field", f"and {counted(len(changes) - _MOST_FIELDS, 'more field')}"))
    return tag("div.diff", rows) if rows else None


def _texts(old: Any, new: Any) -> list[str]:
    if isinstance(old, str) and isinstance(new, str):
        return [old, new]
    return [as_json(old), as_json(new)]


def _marked(old: str, new: str) -> tuple[list[Child], list[Child]]:
    a, b = (re.findall(r"(?s)\w+|.", text) for text in (old, new))
    head = _shared(a, b)
    tail = _shared(a[head:][::-1], b[head:][::-1])
    start, end = _shortened("".join(a[:head])), _shortened("".join(a[len(a) - tail :]))
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    steps: list[tuple[str, int, int, int, int]] = [("replace", 0, len(a), 0, len(b))]
    if len(a) + len(b) <= _MOST_WORDS:
        steps = list(SequenceMatcher(" ".__eq__, a, b, autojunk=False).get_opcodes())
    removed: list[Child] = []
    added: list[Child] = []
    for step, a_start, a_end, b_start, b_end in steps:
        was, now = "".join(a[a_start:a_end]), "".join(b[b_start:b_end])
        removed.append(_shortened(was) if step == "equal" else was and tag("del", was))
        added.append(_shortened(now) if step == "equal" else now and tag("ins", now))
    return [start, removed, end], [start, added, end]


def _shared(a: list[str], b: list[str]) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((at for at, (x, y) in pairs if x != y), min(len(a), len(b)))


def _shortened(same: str) -> str:
    return same if len(same) < 3 * _CONTEXT else f"{same[:_CONTEXT]} … {same[-_CONTEXT:]}"
