"""The words in which two texts differ."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leia_runtime.tooling import look_alike, revealed

# Each change splits a text by the next of these: into lines, then words. Chinese and Japanese
# have no spaces, so each of their characters is a word.
_UNITS = (re.compile(r"[^\n]+|\n"), re.compile(r"(?s)(?:(?![\u2e80-\u9fff])\w)+|."))
# Finding n insertions and deletions takes n² steps. Beyond this many, a change is one piece.
_MOST_STEPS = 300
_CONTEXT = 60


class Piece(NamedTuple):
    """A stretch of both texts. It is unchanged if the two are equal."""

    old: str
    new: str


def pieces(old: str, new: str) -> list[Piece]:
    """For display: long unchanged stretches are cut, and invisible changes are escaped."""
    merged: list[Piece] = []
    for piece in _split(old, new, 0):
        start = len(merged)
        if merged and _is_same(merged[-1]) == _is_same(piece):
            start -= 1
        elif len(merged) > 1 and merged[-1] == (" ", " "):  # Changed words make one phrase.
            start -= 2
        merged[start:] = [Piece(*map("".join, zip(*merged[start:], piece, strict=True)))]
    return [_shown(piece, at == 0, at == len(merged) - 1) for at, piece in enumerate(merged)]


def _is_same(piece: Piece) -> bool:
    return piece.old == piece.new


def _shown(piece: Piece, is_first: bool, is_last: bool) -> Piece:
    if not _is_same(piece):
        if not look_alike(*piece):
            return piece
        return Piece(*(revealed(side).replace(" ", "\\x20") for side in piece))
    text = piece.old
    if len(text) > 3 * _CONTEXT:
        head, tail = text[:_CONTEXT].rsplit(" ", 1)[0], text[-_CONTEXT:].split(" ", 1)[-1]
        text = f"{head} " * (not is_first) + "…" + f" {tail}" * (not is_last)
    return Piece(text, text)


def _split(old: str, new: str, level: int) -> Iterator[Piece]:
    if old == new or not (old and new) or level == len(_UNITS):
        yield from [Piece(old, new)] * bool(old or new)
        return
    a, b = _UNITS[level].findall(old), _UNITS[level].findall(new)
    at_a = at_b = 0
    for start_a, start_b, length in _common_runs(a, b):
        yield from _split("".join(a[at_a:start_a]), "".join(b[at_b:start_b]), level + 1)
        at_a, at_b = start_a + length, start_b + length
        same = "".join(a[start_a:at_a])
        yield from _split(same, same, level)


def _common_runs(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int, int]]:
    """Each run's start in `a` and in `b`, and its length. The last ends both, and may be empty."""
    head = _run_length(a, b, 0, 0)
    tail = _run_length(a[head:][::-1], b[head:][::-1], 0, 0)
    middle = _myers(a[head : len(a) - tail], b[head : len(b) - tail])
    runs = [(x + head, y + head, length) for x, y, length in middle]
    return [(0, 0, head), *runs, (len(a) - tail, len(b) - tail, tail)]


def _myers(a: Sequence[str], b: Sequence[str]) -> tuple[tuple[int, int, int], ...]:
    """The runs that a shortest edit script keeps. Unlike difflib, it is quick on any long text."""
    # By diagonal (x - y): the furthest x so far, and the runs on the way to it.
    furthest: dict[int, tuple[int, tuple[tuple[int, int, int], ...]]] = {1: (0, ())}
    for steps in range(_MOST_STEPS if a and b else 0):
        for k in range(-steps, steps + 1, 2):
            inserts = k == -steps or (k != steps and furthest[k - 1][0] < furthest[k + 1][0])
            x, runs = furthest[k + 1 if inserts else k - 1]
            x += not inserts
            if length := _run_length(a, b, x, x - k):
                x, runs = x + length, (*runs, (x, x - k, length))
            if x >= len(a) and x - k >= len(b):
                return runs
            furthest[k] = x, runs
    return ()


def _run_length(a: Sequence[str], b: Sequence[str], x: int, y: int) -> int:
    start = x
    while x < len(a) and y < len(b) and a[x] == b[y]:
        x, y = x + 1, y + 1
    return x - start
