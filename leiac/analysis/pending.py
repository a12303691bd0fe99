"""What an import leaves unfinished: the variables that `main` may go on to change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set

from ..syntax import tree
from . import library
from .inference import Inference
from .jumps import declared_names
from .kinds import NEVER, TableSite
from .scopes import Variable

_MUTATORS = frozenset(
    ["rawset", "setmetatable", "llm.corpus_add", "llm.corpus_reset", "history.append"]
    + [f"table.{name}" for name in ("append", "insert", "remove", "sort", "move", "reverse")]
    + [f"sort.{name}" for name in ("asc", "desc", "by", "byKey", "reverse")]
)


class Pending:
    """`fields` are those of the returned table. It escapes, so inference does not follow them."""

    def __init__(
        self,
        inference: Inference,
        main: list[tree.Statement],
        fields: Mapping[str, tree.Expression | None],
    ) -> None:
        self._inference, self._scopes, self._fields = inference, inference.scopes, fields
        self._unaffected: set[tree.Node] = set()
        stored = {each for node in self._reached(main, set()) for each in self._stores(node)}
        self._changed = {
            variable
            for variable in self._scopes.top_level.values()
            if variable in stored or not stored.isdisjoint(self._tables_in(variable))
        }

    def affects(self, variable: Variable) -> bool:
        """Whether `main` may change the variable, or one that its functions use."""
        sites = self._inference.slots[variable].kind
        code = [site.node for site in sites.functions] + [site.node for site in sites.tables]
        return variable in self._changed or self.affects_code(code)

    def affects_code(self, roots: Iterable[tree.Node]) -> bool:
        seen: set[tree.Node] = set()
        nodes = self._reached(roots, seen, self._unaffected) if self._changed else ()
        if any(self._scopes.variable_of(node) in self._changed for node in nodes):
            return True
        self._unaffected |= seen
        return False

    def _reached(
        self, roots: Iterable[tree.Node], seen: set[tree.Node], done: Set[tree.Node] = frozenset()
    ) -> Iterator[tree.Node]:
        """All nodes of the roots, and of the functions that they may call."""
        pending = list(roots)
        while pending:
            if (root := pending.pop()) in seen or root in done:
                continue
            seen.add(root)
            for node in tree.walk(root):
                yield node
                match node:
                    case tree.MethodCall(_, name) | tree.Index(_, tree.Constant(str(name))):
                        pending += filter(None, [self._fields.get(name)])
                if isinstance(node, tree.Expression):
                    kind = self._inference.kinds.get(node, NEVER)
                    pending += [site.node for site in kind.functions]

    def _stores(self, node: tree.Node) -> Iterator[Variable | TableSite | None]:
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

    def _tables_in(self, variable: Variable) -> set[TableSite]:
        found, pending = set(), self._inference.slots[variable].kind.tables
        while pending:
            if (site := pending.pop()) not in found:
                found.add(site)
                pending += site.values.kind.tables
        return found
