"""The calling convention: one result is returned bare, none or several as a tuple."""

from typing import Annotated, Any, TypeAlias

# nil, a boolean, a number, a string, a table, a function, a channel or a coroutine. Never a tuple.
Value: TypeAlias = Any
# What a call returns when the number of results is not fixed: a Value, or a tuple of them.
Results: TypeAlias = Annotated[Any, "any number of results"]


def first(results: Results) -> Value:
    """The first result of a call, or nil."""
    if type(results) is tuple:
        return results[0] if results else None
    return results


def every(results: Results) -> tuple[Value, ...]:
    """All results of a call."""
    return results if type(results) is tuple else (results,)


def take(count: int, results: Results) -> tuple[Value, ...]:
    """Exactly `count` results of a call, padded with nil."""
    if type(results) is not tuple:
        return (results,) + (None,) * (count - 1)
    missing = count - len(results)
    if not missing:
        return results
    return results + (None,) * missing if missing > 0 else results[:count]
