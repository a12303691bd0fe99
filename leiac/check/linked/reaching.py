"""Which store gave a variable the value that a read sees, where only one can have."""

from bisect import bisect
from functools import cached_property

from ...analysis.scopes import Variable
from ...syntax import tree
from ..subject import Subject


class Reaching:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._stores: dict[Variable, list[tree.Name]] = {}

    def store_for(self, variable: Variable, read: tree.Node) -> tree.Name | None:
        """The name in that declaration or assignment."""
        if not variable.writes or variable.declaration is None:
            return variable.declaration
        if variable.captured or self._subject.all(tree.Label):
            return None
        if variable not in self._stores:
            self._stores[variable] = sorted({variable.declaration, *variable.writes}, key=_start)
        stores = self._stores[variable]
        place = bisect(stores, read.start, key=_start)
        if not place or (span := self._spans.get(last := stores[place - 1])) is None:
            return None
        following = stores[place].start if place < len(stores) else None
        # A later store comes first on the next pass of a loop that starts after the last one.
        comes_round = following and any(
            last.start < loop.start <= read.start and following < loop.end for loop in self._loops
        )
        return last if span[0] <= read.start < span[1] and not comes_round else None

    @cached_property
    def _loops(self) -> list[tree.Node]:
        return [*self._subject.all(tree.For), *self._subject.all(tree.ForRange)]

    @cached_property
    def _spans(self) -> dict[tree.Node, tuple[int, int]]:
        """For each stored name, the text that cannot run unless the store has."""
        return {
            name: (statement.end, block.end)
            for block in self._subject.all(tree.Block)
            for statement in block.statements
            if isinstance(statement, (tree.Declare, tree.Assign))
            for name in (
                statement.names if isinstance(statement, tree.Declare) else statement.targets
            )
        }


def _start(node: tree.Node) -> int:
    return node.start
