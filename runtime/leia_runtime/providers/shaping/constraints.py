"""Which patterns and bounds a server can be sent. The others are put into words."""

import re
from typing import Any

from ..conversation import Json, shown_json
from .terms import COUNTS, NUMBER_BOUNDS, Dialect

DECIMAL = r"^-?[0-9]+(\.[0-9]+)?$"

_CLASSES = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}
_SET = r"\[(?:[A-Za-z]-[A-Za-z]|[0-9]-[0-9]|[A-Za-z0-9 _.,:/@#%+]|\\[dw])+-?\]"
_CHARACTER = rf"[A-Za-z0-9 _,:/@#%=-]|\\[dw.+*?()]|{_SET}"
_RUN = rf"(?:(?:{_CHARACTER})(?:[?*+]|\{{[0-9]{{1,2}}(?:,[0-9]{{0,2}})?\}})?)"
_GROUP = rf"\({_RUN}++(?:\|{_RUN}++)*+\)(?:[?*+]|\{{[0-9](?:,[0-9]?)?\}})?"
# llama.cpp needs both anchors, and lets `.` or `[^a]` match a quote, which ends the JSON string.
_PLAIN_PATTERN = rf"\^(?:{_RUN}|{_GROUP})++\$"
# Lookaround, flags, boundaries, backreferences and Unicode categories, which no vendor enforces.
_BEYOND_GRAMMARS = r"\(\?(?!:)|\\[1-9AZbBpP]"
_LARGEST_BOUND = 2**31


def sendable(keyword: str, value: Any, dialect: Dialect) -> Any:
    """A constraint's value as the server can take it, or None."""
    if keyword == "format":
        return value if value in dialect.formats else None
    if keyword not in dialect.constraints:
        return None
    if keyword in COUNTS:
        return value if type(value) is int and 0 <= value <= dialect.largest_count else None
    if keyword in NUMBER_BOUNDS:
        is_number = type(value) in (int, float)
        too_large = is_number and dialect.fragile and abs(value) > _LARGEST_BOUND
        return value if is_number and not too_large else None
    if type(value) is not str or re.search(_BEYOND_GRAMMARS, value):
        return None
    return _plain_pattern(value) if dialect.fragile else value


def _plain_pattern(pattern: str) -> str | None:
    """The same pattern without `\\d` and `\\w`, if it is one that llama.cpp compiles rightly."""
    if not re.fullmatch(_PLAIN_PATTERN, pattern):
        return None

    def spelled_out(found: re.Match[str]) -> str:
        text = found[0]
        for short, members in _CLASSES.items():
            text = text.replace(short, members)
        return text if found[0].startswith("[") else f"[{text}]"

    return re.sub(rf"{_SET}|\\[dw]", spelled_out, pattern)


def described(schema: Json, unsent: Json) -> Json:
    """The schema, with the constraints that it cannot hold added to its description."""
    if not unsent:
        return schema
    notes = ", ".join(f"{keyword}: {in_words(value)}" for keyword, value in unsent.items())
    return schema | {"description": f"{schema.get('description', '')} ({notes})".lstrip()}


def in_words(value: Any) -> str:
    return value if type(value) is str else shown_json(value)
