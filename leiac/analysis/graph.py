"""Reachability, for call graphs and the like."""

from collections import defaultdict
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


def on_cycles(start: Iterable[Item], following: Callable[[Item], Iterable[Item]]) -> set[Item]:
    """The reachable items that lead back to themselves, by Kosaraju's algorithm."""
    leading_to: defaultdict[Item, list[Item]] = defaultdict(list)
    unplaced: set[Item] = set()
    finished: list[Item] = []
    pending = [(item, False) for item in start]
    while pending:
        item, is_finished = pending.pop()
        if is_finished:
            finished.append(item)
        elif item not in unplaced:
            unplaced.add(item)
            pending.append((item, True))
            for later in following(item):
                leading_to[later].append(item)
                pending.append((later, False))

    def earlier(item: Item) -> set[Item]:
        return unplaced.intersection(leading_to[item])

    found: set[Item] = set()
    for item in reversed(finished):
        if item in unplaced:
            component = reachable(earlier(item), earlier)  # Empty, if it is on no cycle.
            found |= component
            unplaced -= {item, *component}
    return found
