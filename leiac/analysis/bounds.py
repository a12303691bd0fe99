"""Range analysis: which integers are positive, and which indexes need no bounds check."""

from functools import cache
from typing import NamedTuple

from ..syntax import tree
from . import idioms
from .idioms import Counter
from .inference import Inference
from .jumps import nested_statements
from .kinds import INT, NIL, TABLE
from .scopes import Variable


class Fill(NamedTuple):
    """`t := []`, and then `for i := 1; i <= size; i++ { t[i] = v }` with no jump in its body."""

    loop: tree.For
    store: tree.Index
    size: tree.Expression


def _runs_through(block: tree.Block) -> bool:
    jumps = (tree.Break, tree.Continue, tree.Goto, tree.Label)
    return not any(isinstance(each, jumps) for each in nested_statements(block.statements))


class Bounds:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._kinds = inference.kinds
        self._scopes = inference.scopes
        self._counters: dict[Variable | None, Counter] = {}
        self._positive: dict[Variable, bool] = {}
        self._fills: dict[Variable | None, Fill] = {}
        self._read_in = cache(self._find_read_tables)
        for loop, counter in inference.counters.items():
            if counter is not None:
                self._counters[counter.variable] = counter
                self._find_fills(loop, counter)

    def is_positive(self, node: tree.Expression) -> bool:
        """Whether an integer expression is always above 0."""
        match node := idioms.bare(node):
            case tree.Constant(int(value)):
                return value > 0
            case tree.Binary("+" | "*", left, right):
                return self.is_positive(left) and self.is_positive(right)
        variable = self._scopes.variable_of(node)
        if variable is None or variable.used_early:
            return False
        if variable not in self._positive:
            self._positive[variable] = False  # Ends the recursion of `i += i`.
            self._positive[variable] = self._stays_positive(variable)
        return self._positive[variable]

    def _stays_positive(self, variable: Variable) -> bool:
        counter = self._counters.get(variable)
        if counter is None:
            return variable.fixed_value is not None and self.is_positive(variable.fixed_value)
        return not counter.falls and all(map(self.is_positive, (counter.start, counter.step)))

    def _find_fills(self, loop: tree.For, counter: Counter) -> None:
        from_one = idioms.is_integer(counter.start, 1) and idioms.is_integer(counter.step, 1)
        if not (from_one and counter.operator == "<=" and _runs_through(loop.body)):
            return
        for statement in loop.body.statements:
            match statement:
                case tree.Assign([tree.Index(table, key) as store], [value]):
                    variable = self._scopes.variable_of(table)
                    if variable is None or self._scopes.variable_of(key) is not counter.variable:
                        continue
                    if not self._kinds[value].may_be(NIL) and self._is_new(variable, loop, store):
                        self._fills[variable] = Fill(loop, store, counter.bound)

    def _is_new(self, variable: Variable, loop: tree.For, store: tree.Index) -> bool:
        """Whether the table is empty when the loop starts, and is only read until it ends."""
        literal = variable.fixed_value
        if type(literal) is not tree.TableLiteral or literal.fields or variable.used_early:
            return False
        block = self._inference.block_of.get(loop)
        if block is None or block is not self._inference.block_of.get(literal):
            return False
        others = (name for name in variable.reads if name is not store.container)
        return all(name in self._read_in(loop) or name.start >= loop.end for name in others)

    def _find_read_tables(self, loop: tree.For) -> set[tree.Expression]:
        indexes = (node for node in tree.walk(loop.body) if type(node) is tree.Index)
        return {node.container for node in indexes if node not in self._inference.stores}

    def is_filling(self, node: tree.Index) -> bool:
        """Whether this is the store of a `Fill`, which adds one item at the end."""
        fill = self._fills.get(self._scopes.variable_of(node.container))
        return fill is not None and fill.store is node and self._kinds[node.key].only(INT)

    def is_within_fill(self, node: tree.Index) -> bool:
        """Whether the key is a counter with the same bound as an earlier fill of the table.

        The caller must know that the table never shrinks.
        """
        fill = self._fills.get(self._scopes.variable_of(node.container))
        counter = self._counters.get(self._scopes.variable_of(node.key))
        if fill is None or counter is None or node.start < fill.loop.end:
            return False
        size = self._scopes.variable_of(fill.size)
        if type(fill.size) is not tree.Constant and (size is None or size.writes):
            return False
        if self._kinds[fill.size].may_be(TABLE):  # Its `__le` may give another answer each time.
            return False
        stops_in_time = idioms.same_place(counter.bound, fill.size, self._scopes)
        return stops_in_time and self._kinds[node.key].only(INT) and self.is_positive(node.key)
