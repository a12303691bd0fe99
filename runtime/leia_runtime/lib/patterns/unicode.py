"""Sets of characters by Unicode property, and without regard to case."""

import unicodedata
from functools import cache
from itertools import groupby

from .sets import ANY, LAST, Ranges, union

_LAST_CASED = 0x1E943
_LAST_NAMED = 0x323AF
_THIRD_CASES = {"k": "\u212a", "s": "\u017f", "\u03c3": "\u03c2"}
_SCRIPT_NAMES = {"Han": ("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH")}
_SCRIPTS = (
    "Arabic Armenian Bengali Bopomofo Cherokee Coptic Cyrillic Devanagari Ethiopic Georgian Greek "
    "Gujarati Gurmukhi Han Hangul Hebrew Hiragana Kannada Katakana Khmer Lao Latin Malayalam "
    "Mongolian Myanmar Oriya Sinhala Syriac Tamil Telugu Thaana Thai Tibetan"
)


def in_any_case(ranges: Ranges) -> Ranges:
    found = set()
    for low, high in ranges:
        for character in map(chr, range(low, min(high, _LAST_CASED) + 1)):
            upper = character.upper()
            if upper != character or character.lower() != character:
                lower = upper.lower() if len(upper) == 1 else character.lower()
                found |= {upper, lower, lower.upper(), _THIRD_CASES.get(lower, "")}
    return union([*ranges, *((ord(each), ord(each)) for each in found if len(each) == 1)])


def property_set(name: str) -> Ranges:
    """A general category such as `L` or `Nd`, or a script. Empty if there is none of that name."""
    if name == "Any":
        return ANY
    if name in _SCRIPTS.split():
        return _script(name)
    return union(span for kind, span in _categories() if name in (kind, kind[0]) and kind != "Cn")


@cache
def _categories() -> list[tuple[str, tuple[int, int]]]:
    spans = []
    start = 0
    for category, run in groupby(map(unicodedata.category, map(chr, range(LAST + 1)))):
        end = start + len(list(run))
        spans.append((category, (start, end - 1)))
        start = end
    return spans


@cache
def _script(name: str) -> Ranges:
    """Python has no table of scripts, so this goes by the characters' names."""
    prefixes = _SCRIPT_NAMES.get(name, (f"{name.upper()} ",))
    return union(
        (code, code)
        for code in range(_LAST_NAMED + 1)
        if unicodedata.name(chr(code), "").startswith(prefixes)
    )
