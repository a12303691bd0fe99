"""What one file's analysis needs to know of the files that it requires."""

from collections.abc import Callable, Mapping, Set
from typing import Protocol


class Analysed(Protocol):
    """See `Compiled`."""

    @property
    def actors(self) -> frozenset[str]: ...

    @property
    def trusted(self) -> frozenset[str]: ...


def revise(
    required: Mapping[str, Set[str]],
    analysed: Mapping[str, Analysed],
    again: Callable[[str, frozenset[str]], Analysed],
) -> None:
    """Analyse `again` each file that trusted a field in which another has a function that acts.

    `required` has the files that each one requires. A file also hands on the actors of those.
    """
    actors = {path: each.actors for path, each in analysed.items()}
    trusted = {path: each.trusted for path, each in analysed.items()}
    before = None
    while before != actors:
        before = dict(actors)
        for path in sorted(required.keys() & analysed.keys()):
            foreign = frozenset(name for each in required[path] for name in actors.get(each, ()))
            if foreign & trusted[path]:
                revised = again(path, foreign)
                actors[path], trusted[path] = actors[path] | revised.actors, revised.trusted
            actors[path] |= foreign
