"""What an import leaves unfinished: the variables that `main` may go on to change."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TypeAlias

from ...syntax import tree
from .. import library
from ..calling import borrowers
from ..graph import reachable
from ..inference import Inference
from ..jumps import declared_names
from ..kinds import NEVER, TableSite
from ..scopes import Variable

_Holder: TypeAlias = Variable | TableSite

_MUTATORS = frozenset(
    ["rawset", "setmetatable", "llm.corpus_add", "llm.corpus_reset", "history.append"]
    + [f"table.{name}" for name in ("append", "insert", "remove", "sort", "move", "merge")]
    + list(borrowers.REORDERING)
)


class Pending:
    """`fields` are the returned table's, which inference does not track because it escapes."""

    def __init__(
        self,
        inference: Inference,
        main: list[tree.Statement],
        fields: Mapping[str, tree.Expression | None],
    ) -> None:
        self._inference, self._scopes, self._fields = inference, inference.scopes, fields
        self._main: tree.Node = tree.Block(main)

    @cached_property
    def _changed(self) -> set[Variable]:
        """The variables in which `main` may store, or in a table that they hold at any depth."""
        run = reachable([self._main], lambda node: [*tree.children(node), *self._mentioned(node)])
        stored = {each for node in run for each in self._stores(node)}
        variables, slots = self._scopes.top_level.values(), self._inference.slots
        holders: defaultdict[_Holder | None, list[_Holder]] = defaultdict(list)
        for variable in variables:
            for table in slots[variable].kind.tables:
                holders[table].append(variable)
        for outer, _ in self._inference.tables.values():
            for table in outer.values.kind.tables:
                holders[table].append(outer)
        changed = reachable(stored, holders.__getitem__)
        return {variable for variable in variables if variable in changed}

    @cached_property
    def _affected(self) -> set[tree.Node]:
        """The functions and fields that use a changed variable, or may call one that does."""
        units: list[tree.Node] = [*self._scopes.frames, *filter(None, self._fields.values())]
        callers: defaultdict[tree.Node, list[tree.Node]] = defaultdict(list)
        for unit in units if self._changed else ():
            for callee in self._callees(unit):
                callers[callee].append(unit)
        return reachable(filter(self._uses_changed, units), callers.__getitem__)

    def affects(self, variable: Variable) -> bool:
        """Whether `main` may change the variable, or one that its functions use."""
        kind = self._inference.slots[variable].kind
        code = [site.node for site in kind.functions] + [site.node for site in kind.tables]
        return variable in self._changed or any(map(self.affects_code, code))

    def affects_code(self, code: tree.Node) -> bool:
        return self._uses_changed(code) or not self._affected.isdisjoint(self._callees(code))

    def _uses_changed(self, code: tree.Node) -> bool:
        used = map(self._scopes.variable_of, tree.walk(code))
        return bool(self._changed) and not self._changed.isdisjoint(used)

    def _callees(self, code: tree.Node) -> Iterator[tree.Node]:
        """The functions that the code mentions, and so may call."""
        return (each for node in tree.walk(code) for each in self._mentioned(node))

    def _mentioned(self, node: tree.Node) -> Iterator[tree.Node]:
        match node:
            case tree.MethodCall(_, name) | tree.Index(_, tree.Constant(str(name))):
                yield from filter(None, [self._fields.get(name)])
        if isinstance(node, tree.Expression):
            for site in self._inference.kinds.get(node, NEVER).functions:
                yield site.node

    def _stores(self, node: tree.Node) -> Iterator[_Holder | None]:
        """The variables and tables in which a node stores."""
        targets: list[tree.Expression] = []
        tables: list[tree.Expression] = []
        match node:
            case tree.Assign():
                targets += node.targets
            case tree.Update(target):
                targets.append(target)
            case tree.Statement():
                targets += declared_names(node)
            case tree.Call(callee) if library.builtin_name(callee, self._scopes) in _MUTATORS:
                tables += node.arguments[:1]
        tables += [each.container for each in targets if type(each) is tree.Index]
        for table in tables:  # A store in `a.b` changes `a` too.
            tables += [table.container] if type(table) is tree.Index else []
            yield from self._inference.kinds.get(table, NEVER).tables
        yield from map(self._scopes.variable_of, [*targets, *tables])
