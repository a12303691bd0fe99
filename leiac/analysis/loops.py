"""Loop-invariance proofs: that a loop's bound, and the keys of the table it walks, stay fixed."""

from bisect import bisect_left
from functools import cache
from operator import attrgetter

from ..syntax import tree
from . import idioms, library
from .building import container_of
from .calling import borrowers
from .graph import reachable
from .inference import Inference
from .kinds import INT, NIL, STRING, FunctionSite, Site, TableSite
from .purity import Purity, is_closed
from .scopes import Frame
from .tables import Family, Tables

_RESIZING_CALLS = ("table.append", "table.insert", "table.remove", "table.merge")
_MOVING = ("table.insert", "table.sort", *borrowers.REORDERING)
_START = attrgetter("start")
_Loop = tree.For | tree.ForRange


def _any_between(offsets: list[int], start: int, end: int) -> bool:
    place = bisect_left(offsets, start)
    return place < len(offsets) and offsets[place] < end


def _shared_sites(inference: Inference) -> set[Site]:
    """Thread-escape analysis: the functions and tables reachable from an escaped function.

    Unknown code may run such a function at any time, as a task or a coroutine too. Every other
    table is confined to the call stack that made it.
    """

    def held_by(site: Site) -> list[Site]:
        if isinstance(site, FunctionSite):
            return [each for free in site.frame.free for each in inference.slots[free].kind.sites]
        assert isinstance(site, TableSite)
        return [*site.values.kind.sites, *site.inherits.kind.sites]

    return reachable((site for site in inference.functions.values() if site.escaped), held_by)


class Loops:
    def __init__(self, inference: Inference, purity: Purity, tables: Tables) -> None:
        self._inference = inference
        self._purity = purity
        self._tables = tables
        self._kinds = inference.kinds
        self._scopes = inference.scopes
        self.shared = _shared_sites(inference)
        self._resizes = cache(self._resizing_offsets)
        self._fresh_resizes = cache(self._find_fresh_resizes)
        self._removals = cache(self._removing_offsets)
        self._changes = cache(self._changing_offsets)

    def keeps_keys(self, container: tree.Expression, loop: _Loop) -> bool:
        """Whether no key is added to the table, or removed, while the loop runs."""
        family = self._tables.family(container)
        if family is None or not is_closed(self._kinds[container], NIL):
            return False
        if not self._avoids(self._resizes(family), family, loop, loop.start, loop.end):
            return False
        fresh = self._fresh_resizes(family)
        if not fresh or self._is_argument(container):
            return True
        first, last = (bisect_left(fresh, at, key=_START) for at in (loop.start, loop.end))
        are_apart = all(self._is_apart(each, container, loop) for each in fresh[first:last])
        return are_apart and not self._may_interleave(family, loop)

    def _is_apart(self, resize: tree.Node, container: tree.Expression, loop: _Loop) -> bool:
        """Whether the fresh table that a loop resizes is another than the one that it walks."""
        variable = self._scopes.variable_of(container_of(resize, self._inference))
        assert variable is not None and variable.initial is not None
        if variable is self._scopes.variable_of(container):
            return False
        is_newer = variable.initial.start > loop.body.start
        return is_newer or self._tables.building.is_alone(variable, loop.end)

    def _is_argument(self, node: tree.Expression) -> bool:
        """Whether a function was given this, which is then older than any fresh table."""
        variable = self._scopes.variable_of(node)
        if variable is None or variable.writes or variable.frame.function is None:
            return False
        return variable.declaration in variable.frame.function.parameters

    def keeps_items(self, node: tree.Index, start: int | None, end: int) -> bool:
        """Whether no item is taken from the table by this span of source, or with none, ever."""
        family = self._tables.family(node.container)
        if family is None or not is_closed(self._kinds[node.container], NIL):
            return False
        return self._avoids(self._removals(family), family, node, start, end)

    def keeps_entry(self, node: tree.Index, start: int | None, end: int) -> bool:
        """Likewise, whether the table holds the same value under this key."""
        family, name = self._tables.family(node.container), library.field_name(node.key)
        if family is None or not is_closed(self._kinds[node.container], NIL):
            return False
        if any(site.inherits.kind.bits and name not in site.given for site in family.sites):
            return False  # It may be a field of the class.
        return self._avoids(self._changes(family, name), family, node, start, end)

    def _avoids(
        self, offsets: list[int] | None, family: Family, at: tree.Node, start: int | None, end: int
    ) -> bool:
        if offsets == []:
            return True
        if offsets is None or start is None or self._may_interleave(family, at):
            return False
        return not _any_between(offsets, start, end)

    def _may_interleave(self, family: Family, node: tree.Node) -> bool:
        """Whether this code may use one of the tables while another call stack does."""
        frame: Frame | None = self._inference.operations.get(node)
        if isinstance(node, tree.For) and (counter := self._inference.counters[node]):
            frame = counter.variable.frame
        while frame is not None and frame.function is not None:
            if self._inference.functions[frame.function] in self.shared:
                return not self.shared.isdisjoint(family.sites)
            frame = frame.parent
        return False

    def _find_fresh_resizes(self, family: Family) -> list[tree.Node]:
        resizes = (each for each in family.operations if self._resizes_table(each, family))
        return sorted(filter(self._is_fresh, resizes), key=_START)

    def _resizing_offsets(self, family: Family) -> list[int] | None:
        """Those of the resizes of tables other than fresh ones."""
        resizes = [each for each in family.operations if self._resizes_table(each, family)]
        if any(self._may_interleave(family, each) for each in resizes):
            return None
        return self._offsets(family, [each for each in resizes if not self._is_fresh(each)])

    def _removing_offsets(self, family: Family) -> list[int] | None:
        moves_holes = family.values.may_be(NIL)
        removals = [
            each
            for each in family.operations
            if self._tables.removes(each) or (moves_holes and self._called(each) in _MOVING)
        ]
        return self._offsets(family, removals)

    def _changing_offsets(self, family: Family, name: str | None) -> list[int] | None:
        """Those of all that may change the field of this name, or with None any entry."""

        def changes(operation: tree.Node) -> bool:
            if type(operation) is tree.Index and operation in self._inference.stores:
                return name is None or library.field_name(operation.key) in (name, None)
            called = self._called(operation)
            return called == "table.merge" or (not name and called in _RESIZING_CALLS + _MOVING)

        return self._offsets(family, list(filter(changes, family.operations)))

    def _called(self, operation: tree.Node) -> str | None:
        calls = self._inference.library_calls
        return calls.get(operation) if isinstance(operation, tree.Call) else None

    def _offsets(self, family: Family, resizes: list[tree.Node]) -> list[int] | None:
        """The source offsets of these resizes, and of the calls that lead there.

        None means that a resize may happen at any time.
        """
        if any(self._may_interleave(family, each) for each in resizes):
            return None
        resizing = [self._inference.operations[at] for at in resizes if not self._is_fresh(at)]
        frames = reachable(resizing, lambda frame: self._calls_of(frame).values())
        calls = [call for frame in frames for call in self._calls_of(frame)]
        return sorted(each.start for each in resizes + calls)

    def _calls_of(self, frame: Frame) -> dict[tree.Node, Frame]:
        return self._inference.functions[frame.function].calls if frame.function else {}

    def _resizes_table(self, operation: tree.Node, family: Family) -> bool:
        if isinstance(operation, tree.Call):
            name = self._called(operation)
            return name in _RESIZING_CALLS or (name in _MOVING and family.values.may_be(NIL))
        if not isinstance(operation, tree.Index) or operation not in self._inference.stores:
            return False
        statement, value = self._inference.stores[operation]
        if isinstance(statement, tree.Update) and not value.may_be(NIL):
            return False
        inference = self._inference
        overwrites = operation in inference.in_bounds or operation in inference.assumptions.made
        return value.may_be(NIL) or not overwrites

    def _is_fresh(self, operation: tree.Node) -> bool:
        """Whether the function resizes a table made by this same call, which no caller has yet."""
        variable = self._scopes.variable_of(container_of(operation, self._inference))
        if variable is None or variable.frame is not self._inference.operations[operation]:
            return False
        return type(variable.fixed_value) is tree.TableLiteral

    def is_invariant(self, node: tree.Expression, loop: tree.For) -> bool:
        """Whether the expression is loop-invariant, so that it can be evaluated once."""
        node = idioms.bare(node)
        if (operand := idioms.sized(node, self._scopes)) is not None:
            if holder := self._inference.known.holder_of(operand):
                return self.is_invariant(holder, loop)
            fixed = self._kinds[operand].only(STRING) or self.keeps_keys(operand, loop)
            return fixed and self.is_invariant(operand, loop)
        match node:
            case tree.Constant():
                return True
            case tree.Name():
                variable = self._scopes.variables.get(node)
                if variable is None or not self._purity.is_steady(node):
                    return False
                return not variable.writes_between(loop.start, loop.end)
            case tree.Index(container, key) if self.keeps_entry(node, loop.start, loop.end):
                return self.is_invariant(container, loop) and self.is_invariant(key, loop)
            case tree.Call(_, operands) if self._called(node) in ("math.min", "math.max"):
                whole = all(self._kinds[each].only(INT) for each in operands)
                return whole and all(self.is_invariant(each, loop) for each in operands)
            case tree.Unary("-", operand):
                return self._kinds[operand].only(INT) and self.is_invariant(operand, loop)
            case tree.Binary("+" | "-" | "*" | "%", left, right):
                whole = self._kinds[left].only(INT) and self._kinds[right].only(INT)
                return whole and self.is_invariant(left, loop) and self.is_invariant(right, loop)
        return False

    def unproven(self) -> set[tree.For]:
        """The loops where inference assumed `t[i]` to be in bounds, but `t` may be resized."""
        return {
            loop
            for index, loop in self._inference.in_bounds.items()
            if any(not site.escaped for site in self._kinds[index.container].tables)
            and not self.keeps_keys(index.container, loop)
        }
