"""Reachability, for call graphs and the like."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def reachable(start: Iterable[Item], following: Callable[[Item], Iterable[Item]]) -> set[Item]:
    """The starting items, and all that `following` leads to from them."""
    found, pending = set(), list(start)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending += following(item)
    return found
