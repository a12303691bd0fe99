"""Finished lines to text, with the comments at their ends aligned."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

INDENT = "    "
_WIDEST_ALIGNED = 80


class Line(NamedTuple):
    """`code` may hold the line breaks of a string or a comment. `comment` follows it."""

    code: str = ""
    comment: str = ""
    level: int = 0


def joined(lines: Iterable[Line]) -> str:
    rows = []
    for level, group in groupby(lines, _aligned_level):
        run = list(group)
        width = 0 if level is None else max(len(line.code) for line in run)
        for code, comment, depth in run:
            rows.append(INDENT * depth + (f"{code:{width}} {comment}" if comment else code) + "\n")
    return "".join(rows)


def _aligned_level(line: Line) -> int | None:
    """Neighbours at one level share a column, unless one would push the others far out."""
    is_short = len(line.code) <= _WIDEST_ALIGNED and "\n" not in line.code
    return line.level if line.comment and is_short else None
