"""The variables that a block's rows can share while they run together, with a serial run's result.

A row gets its own copy of one that only the loop changes, such as its index. Before it touches one
that rows change, such as a count, it waits until the earlier rows have ended.
"""

from collections import defaultdict
from collections.abc import Iterator

from ...analysis.scopes import Variable
from ...check.subject import Subject, argument
from ...syntax import tree
from .loops import Edits, own_nodes, row_loops, starts_row

# These change their first argument.
MUTATORS = {
    *["append", "rawset", "setmetatable", "history.append", "llm.corpus_add", "llm.corpus_reset"],
    *(f"table.{name}" for name in ["append", "insert", "merge", "remove", "reverse", "sort"]),
    *(f"sort.{name}" for name in ["asc", "by", "byKey", "desc", "reverse"]),
}


class RowVariables:
    """`copied` and `ordered` are the two kinds. `ordered_tables` may be changed in place too."""

    def __init__(self, subject: Subject, body: tree.Block) -> None:
        self.loops = row_loops(body)
        self.in_loops = {node for loop in self.loops for node in own_nodes(loop)}
        self.copied: set[Variable] = set()
        self.ordered: set[Variable] = set()
        self.ordered_tables: set[Variable] = set()
        self.edits = Edits(defaultdict(set), set())
        # Each node of a row's function, with the call that starts the row.
        self._rows = {
            node: call
            for call in filter(starts_row, self.in_loops)
            if isinstance(function := argument(call, 1), tree.Function)
            for node in tree.walk(function)
        }
        self._after_loops = range(self.loops[-1].end if self.loops else 0, body.end)
        parts = [*subject.statements, body]
        self._direct = {node for part in parts for node in own_nodes(part)}
        self._regrown, self._changed = regrown(subject), set(_changed_tables(subject))
        uses: dict[Variable, list[tree.Name]] = defaultdict(list)
        for part in parts:
            for node in tree.walk(part):
                if type(node) is tree.Name and (variable := subject.scopes.variable_of(node)):
                    uses[variable].append(node)
        for variable, names in uses.items():
            self._classify(variable, names)

    def _classify(self, variable: Variable, names: list[tree.Name]) -> None:
        inside = [name for name in names if name in self._rows]
        outside = [name for name in names if name not in self._rows]
        # Any other function that uses it might be called at any time.
        if not inside or variable.declaration in inside or not self._direct.issuperset(outside):
            return
        writes = set(variable.writes)
        if writes.isdisjoint(inside) and self._changed.isdisjoint(inside):
            if not writes.isdisjoint(self.in_loops):
                self.copied.add(variable)
                for name in inside:
                    self.edits.copies[self._rows[name].start].add(variable.name)
        elif self.in_loops.isdisjoint(outside):
            self.ordered.add(variable)
            self.edits.waits.update(name.start for name in inside)
            # An earlier use could have given the table another name.
            earlier = [name for name in outside if name.start not in self._after_loops]
            is_new = type(variable.initial) is tree.TableLiteral and self._regrown >= writes
            if is_new and earlier == [variable.declaration]:
                self.ordered_tables.add(variable)


def regrown(subject: Subject) -> set[tree.Target]:
    """The targets in `list = append(list, ...)`, which stays the same list."""
    return {
        each.targets[0]
        for each in subject.all(tree.Assign)
        if type(call := each.values[0]) is tree.Call
        and subject.builtin(call.callee) in ("append", "table.append")
        and (grown := subject.scopes.variable_of(argument(call, 0)))
        and grown is subject.scopes.variable_of(each.targets[0])
    }


def _changed_tables(subject: Subject) -> Iterator[tree.Expression | None]:
    yield from (target.container for target in subject.stores)
    yield from (argument(call, 0) for _, call in subject.calls(*MUTATORS))
