"""The bytes of a string. Long ones are cached, so that a loop over positions encodes once."""

from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

from .text import to_bytes

Result = TypeVar("Result")

_SHORT = 200
_KEPT = 8


def for_recent_strings(compute: Callable[[str], Result]) -> Callable[[str], Result]:
    """Caches by identity, since comparing two equal long strings costs as much as the work."""
    recent: OrderedDict[int, tuple[str, Result]] = OrderedDict()

    def recall(text: str) -> Result:
        if len(text) < _SHORT:
            return compute(text)
        key = id(text)
        recent[key] = entry = recent.pop(key, None) or (text, compute(text))
        if len(recent) > _KEPT:
            recent.popitem(last=False)
        return entry[1]

    return recall


# `to_bytes`, for a string that is likely to be asked about again.
bytes_of = for_recent_strings(to_bytes)


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(bytes_of(text))


def first_invalid(text: str) -> int | None:
    """The index of the first character that stands for a byte outside valid UTF-8."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            return error.start
    return None
