"""Sets of characters, as sorted ranges of code points that neither overlap nor touch."""

import re
from collections.abc import Iterable
from typing import TypeAlias

Ranges: TypeAlias = tuple[tuple[int, int], ...]

LAST = 0x10FFFF
ANY: Ranges = ((0, LAST),)


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        elif low <= high:
            merged.append((low, high))
    return tuple(merged)


def between(bounds: str) -> Ranges:
    """The set with these pairs of first and last characters: "azAZ" is the letters."""
    return union(zip(map(ord, bounds[::2]), map(ord, bounds[1::2]), strict=True))


def complement(ranges: Ranges) -> Ranges:
    starts = [0, *(high + 1 for _, high in ranges)]
    ends = [*(low - 1 for low, _ in ranges), LAST]
    return union(zip(starts, ends, strict=True))


def overlap(left: Ranges, right: Ranges) -> bool:
    return union(complement(left) + complement(right)) != ANY


def source_of(ranges: Ranges) -> str:
    """The set in Python's syntax, for a pattern compiled with DOTALL."""
    if ranges == ANY:
        return "."
    if not ranges:
        return r"[^\s\S]"
    if len(ranges) == 1 and ranges[0][0] == ranges[0][1]:
        return re.escape(chr(ranges[0][0]))
    negated = ranges[-1][1] == LAST  # Python is slow to compile a wide range.
    listed = complement(ranges) if negated else ranges
    return f"[{'^' * negated}{''.join(_range_source(*each) for each in listed)}]"


def _range_source(low: int, high: int) -> str:
    return re.escape(chr(low)) + ("" if low == high else "-" + re.escape(chr(high)))


ASCII_CLASSES = {
    "alnum": between("09AZaz"),
    "alpha": between("AZaz"),
    "ascii": between("\0\x7f"),
    "blank": between("\t\t  "),
    "cntrl": between("\0\x1f\x7f\x7f"),
    "digit": between("09"),
    "graph": between("!~"),
    "lower": between("az"),
    "print": between(" ~"),
    "punct": between("!/:@[`{~"),
    "space": between("\t\r  "),
    "upper": between("AZ"),
    "word": between("09AZ__az"),
    "xdigit": between("09AFaf"),
}
