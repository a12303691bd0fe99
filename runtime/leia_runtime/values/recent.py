"""Keeps work done on a long string, so that a loop over its positions does that work once."""

from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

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
