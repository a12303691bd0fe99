"""Proves that what a loop depends on stays the same while it runs."""

from __future__ import annotations

from bisect import bisect_left

from ..syntax import tree
from . import idioms, library
from .inference import Inference
from .kinds import INT, NIL, STRING, FunctionSite
from .purity import Purity, is_closed
from .scopes import Frame, Variable
from .tables import Family, Tables, container_of

_RESIZING_CALLS = ("table.append", "table.insert", "table.remove")


def _any_within(offsets: list[int], node: tree.Node) -> bool:
    place = bisect_left(offsets, node.start)
    return place < len(offsets) and offsets[place] < node.end


class Loops:
    """A `concurrent` file may run other code at any point of a loop."""

    def __init__(
        self, inference: Inference, purity: Purity, tables: Tables, concurrent: bool
    ) -> None:
        self._inference = inference
        self._purity = purity
        self._tables = tables
        self._concurrent = concurrent
        self._kinds = inference.kinds
        self._scopes = inference.scopes
        self._resizes: dict[Family, list[int] | None] = {}
        self._stored_fields: dict[Family, set[str | None]] = {}
        self._writes: dict[Variable, list[int]] = {}

    def keeps_keys(self, container: tree.Expression, loop: tree.Node) -> bool:
        """Whether no key is added to the table, or removed, while the loop runs."""
        family = self._tables.family(container)
        if family is None or not is_closed(self._kinds[container], NIL):
            return False
        if family not in self._resizes:
            self._resizes[family] = self._resizing_offsets(family)
        offsets = self._resizes[family]
        return offsets is not None and not _any_within(offsets, loop)

    def _resizing_offsets(self, family: Family) -> list[int] | None:
        """Where code stands that may resize one of these tables, or None if that is anywhere."""
        resizes = [each for each in family.operations if self._resizes_table(each, family)]
        if resizes and self._concurrent:
            return None
        offsets = [each.start for each in resizes]
        operations = self._inference.operations
        pending = [operations[each] for each in resizes if not self._is_fresh(each)]
        seen: set[FunctionSite] = set()
        while pending:
            function = pending.pop().function
            site = function and self._inference.functions[function]
            if site and site not in seen:
                if site.escaped:
                    return None
                seen.add(site)
                offsets += [call.start for call in site.calls]
                pending += site.calls.values()
        return sorted(offsets)

    def _resizes_table(self, operation: tree.Node, family: Family) -> bool:
        if isinstance(operation, tree.Call):
            name = library.builtin_name(operation.callee, self._scopes)
            return name in _RESIZING_CALLS or (name == "table.sort" and family.values.may_be(NIL))
        if not isinstance(operation, tree.Index) or operation not in self._inference.stores:
            return False
        statement, value = self._inference.stores[operation]
        if isinstance(statement, tree.Update) and not value.may_be(NIL):
            return False
        return value.may_be(NIL) or operation not in self._inference.in_bounds

    def _is_fresh(self, operation: tree.Node) -> bool:
        """Whether the table was made by the same call of the function that resizes it."""
        container = container_of(operation, self._inference)
        variable = self._scopes.variable_of(container)
        frame: Frame = self._inference.operations[operation]
        own = variable is not None and variable.frame is frame
        return own and variable is not None and type(variable.fixed_value) is tree.TableLiteral

    def is_invariant(self, node: tree.Expression, loop: tree.For) -> bool:
        """Whether evaluating it once, before the loop, is the same as doing so for each pass."""
        node = idioms.bare(node)
        if (operand := idioms.measured(node, self._scopes)) is not None:
            fixed = self._kinds[operand].only(STRING) or self.keeps_keys(operand, loop)
            return fixed and self.is_invariant(operand, loop)
        match node:
            case tree.Constant():
                return True
            case tree.Name():
                variable = self._scopes.variables.get(node)
                if variable is None or not self._purity.is_steady(node):
                    return False
                if variable not in self._writes:
                    self._writes[variable] = sorted(write.start for write in variable.writes)
                return not _any_within(self._writes[variable], loop)
            case tree.Index(container, tree.Constant(str(name))):
                return self._is_never_stored(container, name) and self.is_invariant(container, loop)
            case tree.Unary("-", operand):
                return self._kinds[operand].only(INT) and self.is_invariant(operand, loop)
            case tree.Binary("+" | "-" | "*" | "%", left, right):
                whole = self._kinds[left].only(INT) and self._kinds[right].only(INT)
                return whole and self.is_invariant(left, loop) and self.is_invariant(right, loop)
        return False

    def _is_never_stored(self, container: tree.Expression, name: str) -> bool:
        family = self._tables.family(container)
        if family is None or not is_closed(self._kinds[container]):
            return False
        if family not in self._stored_fields:
            stores = [each for each in family.operations if each in self._inference.stores]
            keys = [each.key for each in stores if isinstance(each, tree.Index)]
            self._stored_fields[family] = set(map(library.field_name, keys))
        return not self._stored_fields[family] & {name, None}

    def unproven(self) -> set[tree.For]:
        """The loops in which inference assumed too much of an index."""
        return {
            loop
            for index, loop in self._inference.in_bounds.items()
            if any(not site.escaped for site in self._kinds[index.container].tables)
            and not self.keeps_keys(index.container, loop)
        }
