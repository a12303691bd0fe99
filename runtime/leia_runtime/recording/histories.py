"""Each request of an agent repeats its history. These keep the cost of that linear."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import compress, count, islice
from operator import is_not
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Converted = TypeVar("Converted")


class Prefix(Sequence[Item]):
    """The start of a list that only grows, so that many histories can share it."""

    __slots__ = ("_length", "shared")

    def __init__(self, shared: list[Item]) -> None:
        self.shared, self._length = shared, len(shared)

    def extended(self, more: list[Item]) -> Prefix[Item]:
        if not more:
            return self
        shared = self.shared if self._length == len(self.shared) else self.shared[: self._length]
        shared += more
        return Prefix(shared)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Item]:
        return islice(self.shared, self._length)

    def __getitem__(self, at: Any) -> Any:
        places = range(self._length)[at]
        return [self.shared[each] for each in places] if type(at) is slice else self.shared[places]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (list, tuple, Prefix)) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


def unequal_places(one: Iterable[object], other: Iterable[object]) -> Iterator[int]:
    """Where they hold different objects, as far as the shorter goes."""
    return compress(count(), map(is_not, one, other))


def common_length(one: Sequence[object], other: Sequence[object]) -> int:
    """How many objects they share at their starts."""
    shorter = min(len(one), len(other))
    if isinstance(one, Prefix) and isinstance(other, Prefix) and one.shared is other.shared:
        return shorter
    return next(unequal_places(one, other), shorter)


class Histories(Generic[Item, Converted]):
    """Converts the messages or tools of requests, skipping those of the request before.

    `convert` must give one and the same object for equal items.
    """

    def __init__(self, convert: Callable[[Item], Converted]) -> None:
        self._convert = convert
        # The latest request of each conversation, which is known by its lane and its first item.
        self._latest: dict[Hashable, tuple[Sequence[Item], Prefix[Converted]]] = {}
        # For a conversation whose items are made anew for each request: the latest, by content.
        self._alike: dict[Hashable, dict[Hashable, Converted]] = {}

    def forget_contents(self) -> None:
        """From now on, `convert` may give another result for an item like an earlier one."""
        self._alike.clear()

    def of(self, items: Sequence[Item], lane: Hashable) -> Prefix[Converted]:
        if not items:
            return Prefix([])
        conversation = lane, id(self._convert(items[0]))
        before, converted = self._latest.get(conversation) or ((), Prefix([]))
        if common_length(before, items) == len(before):
            converted = converted.extended([*map(self._convert, items[len(before) :])])
        else:  # A window has moved, or the caller has made its messages anew.
            known = dict(zip(map(id, before), converted, strict=True))
            convert = self._by_content(conversation)
            made = [known.get(id(item)) or convert(item) for item in items]
            goes_on = common_length(converted, made) == len(converted)
            converted = converted.extended(made[len(converted) :]) if goes_on else Prefix(made)
        self._latest[conversation] = items if isinstance(items, Prefix) else list(items), converted
        return converted

    def _by_content(self, conversation: Hashable) -> Callable[[Item], Converted]:
        earlier = self._alike.get(conversation, {})
        latest = self._alike[conversation] = {}

        def convert(item: Item) -> Converted:
            # Unlike `==`, `repr` tells 1 from true. It does not show what a file holds.
            content = repr(item), *getattr(item, "parts", ())
            made = latest[content] = earlier.get(content) or self._convert(item)
            return made

        return convert
