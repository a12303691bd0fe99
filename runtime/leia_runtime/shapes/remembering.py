"""A cache for what every request would otherwise work out again from the same schema."""

import marshal
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

_MOST_REMEMBERED = 256
# Later versions write equal data in different ways, according to which parts are shared.
_VERSION = 2


def remembered(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """For a pure function from plain data to plain data. Each caller gets a result of its own.

    The key is the argument's whole contents, with their types and order, so any change is noticed.
    """

    @lru_cache(_MOST_REMEMBERED)
    def packed_result(key: bytes) -> bytes:
        return marshal.dumps(function(marshal.loads(key)), _VERSION)

    @wraps(function)
    def recalled(data: Any) -> Any:
        try:
            key = marshal.dumps(data, _VERSION)
        except ValueError:  # It holds an instance of some class.
            return function(data)
        return marshal.loads(packed_result(key))

    return recalled
