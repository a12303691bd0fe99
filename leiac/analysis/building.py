"""Tables that are still being built: made by a literal, and reached through one variable alone."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Set
from functools import cache, cached_property
from math import inf
from typing import TYPE_CHECKING

from ..syntax import tree
from . import idioms
from .kinds import NIL
from .scopes import Scopes, Variable

if TYPE_CHECKING:
    from .inference import Inference

_ADDING = ("table.append", "table.insert")


def forget_self_appends(block: tree.Block, scopes: Scopes) -> None:
    """`t = append(t, v)` leaves the variable as it was, so it does not count as a write."""
    statements = (each for each in tree.walk(block) if type(each) is tree.Assign)
    idle = {each.targets[0] for each in statements if idioms.is_self_append(each, scopes)}
    for variable in filter(None, set(map(scopes.variable_of, idle))):
        variable.writes = [name for name in variable.writes if name not in idle]


def container_of(operation: tree.Node, inference: Inference) -> tree.Expression:
    match operation:
        case tree.Index(container) | tree.Unary(_, container) | tree.MethodCall(container):
            return container
        case tree.ForRange():
            return idioms.walk_of(operation, inference.scopes)[1]
    assert isinstance(operation, tree.Call)
    return operation.arguments[0]


class Building:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._alone_until = cache(lambda variable: self._first_other(variable, self._in_place))
        self._gapless_until = cache(lambda variable: self._first_other(variable, self._gapless))
        self._starts = cache(lambda block: [each.start for each in block.statements])

    def is_alone(self, variable: Variable, end: int) -> bool:
        """Whether nothing else can hold the variable's table, up to this offset."""
        return end <= self._alone_until(variable)

    def is_early(self, operation: tree.Node) -> bool:
        """Whether it is on a table that started empty, and has only grown at its end so far."""
        variable = self._inference.scopes.variable_of(container_of(operation, self._inference))
        if variable is None or getattr(variable.fixed_value, "fields", True):
            return False
        return operation.end <= self._gapless_until(variable)

    @cached_property
    def _appends(self) -> list[tree.Call]:
        inference = self._inference
        calls = (call for call, name in inference.library_calls.items() if name in _ADDING)
        dropped = (call for call in calls if call in inference.discarded)
        return [call for call in dropped if type(call) is tree.Call and len(call.arguments) == 2]

    @cached_property
    def _in_place(self) -> set[tree.Node]:
        """The tables of the operations that do not pass them on."""
        inference = self._inference
        plain = (tree.Index, tree.Unary, tree.ForRange)
        operations = [each for each in inference.operations if isinstance(each, plain)]
        return {container_of(each, inference) for each in (*operations, *self._appends)}

    @cached_property
    def _gapless(self) -> set[tree.Node]:
        """The tables of the operations that read an item or the length, or add one at the end."""
        inference = self._inference
        found: set[tree.Node] = {
            call.arguments[0]
            for call in self._appends
            if inference.arguments[call].size == 2
            and not inference.kinds[call.arguments[1]].may_be(NIL)
        }
        for each in inference.operations:
            if type(each) is tree.Unary or (type(each) is tree.Index and self._leaves_no_gap(each)):
                found.add(container_of(each, inference))
        return found

    def _leaves_no_gap(self, node: tree.Index) -> bool:
        if (store := self._inference.stores.get(node)) is None:
            return True
        return idioms.is_past_end(node, self._inference.scopes) and not store[1].may_be(NIL)

    def _first_other(self, variable: Variable, uses: Set[tree.Node]) -> float:
        """Where the first statement starts that does more with the variable than those `uses`."""
        literal = variable.fixed_value
        if type(literal) is not tree.TableLiteral or variable.captured or variable.used_early:
            return -inf
        if (block := self._inference.block_of.get(literal)) is None:
            return -inf
        others = [name.start for name in variable.reads if name not in uses]
        starts = self._starts(block)
        return starts[max(bisect_right(starts, min(others)) - 1, 0)] if others else inf
