"""JSON Schema's patterns are JavaScript's. This spells out the parts that Python's `re` lacks."""

import re
import sys
import unicodedata
from functools import cache, lru_cache
from itertools import groupby

_PART = re.compile(r"\\([pP])\{([A-Z][a-z]?)\}|\\.|\(\?<(?=\w)|[\[\]]", re.DOTALL)


@lru_cache(256)
def translated(pattern: str) -> str:
    """With `\\p{L}` and its kin as ranges, and `(?<name>` as Python writes it."""
    in_set = False

    def spelled(part: re.Match[str]) -> str:
        nonlocal in_set
        if part[1] and (ranges := _ranges(part[2], part[1] == "p")):
            return ranges if in_set else f"[{ranges}]"
        if part[0] in ("[", "]"):
            in_set = part[0] == "["
        return "(?P<" if part[0] == "(?<" and not in_set else part[0]

    return _PART.sub(spelled, pattern)


@cache
def _ranges(category: str, wanted: bool) -> str:
    def belongs(code: int) -> bool:
        return unicodedata.category(chr(code)).startswith(category) == wanted

    runs = [[*codes] for is_in, codes in groupby(range(sys.maxunicode + 1), belongs) if is_in]
    return "".join(f"\\U{run[0]:08x}-\\U{run[-1]:08x}" for run in runs)
