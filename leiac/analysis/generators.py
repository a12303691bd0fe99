"""Which functions can be Python generators, and whether the file may yield in any other way."""

from collections import defaultdict

from leia_runtime.tooling import MODULES

from ..syntax import tree
from . import library
from .scopes import Scopes

_STARTERS = ("coroutine.create", "coroutine.wrap")
# The globals through which code can come by `coroutine.yield`, or load code that has it.
_SOURCES = frozenset(["coroutine", "require", "package", "eval"])


class Generators:
    """A function is one if it is given only to `create` or `wrap`, and has yields of its own."""

    def __init__(self, block: tree.Block, scopes: Scopes) -> None:
        self._scopes = scopes
        self._started: set[tree.Expression] = set()
        self._yields: defaultdict[tree.Function | None, list[tree.Call]] = defaultdict(list)
        # Whether a yield of this file, or of one that it loads late, may need a whole stack kept.
        self.may_yield_deeply = False
        if _SOURCES & scopes.predefined or any(each.imported for each in scopes.variables.values()):
            self._survey(block)
        bodies = set(map(self._function_in, self._started))
        self.may_yield_deeply |= any(each is None or each not in bodies for each in self._yields)
        # Where coroutines get threads anyway, a generator would gain nothing.
        self.functions = set() if self.may_yield_deeply else set(self._yields)
        self.named = self.functions - self._started
        self.yields = {call for function in self.functions for call in self._yields[function]}

    def _function_in(self, argument: tree.Expression) -> tree.Expression | None:
        variable = self._scopes.variable_of(argument)
        if variable is None:
            return argument
        return variable.fixed_value if self._started.issuperset(variable.reads) else None

    def _survey(self, block: tree.Block) -> None:
        # Each node with the function whose own code it is, and whether it runs as the file loads.
        pending: list[tuple[tree.Node, tree.Function | None, bool]] = [(block, None, True)]
        while pending:
            node, function, is_loading = pending.pop()
            if isinstance(node, tree.Function):
                function, is_loading = node, False
            elif isinstance(node, (tree.TaggedBlock, tree.TaggedString)):
                function, is_loading = None, False  # Its parts may become functions.
            pending += [
                (each, function, is_loading) for each in self._visit(node, function, is_loading)
            ]

    def _visit(
        self, node: tree.Node, function: tree.Function | None, is_loading: bool
    ) -> list[tree.Node]:
        """Note what a node does, and give the parts of it that are still to be seen."""
        scopes = self._scopes
        match node:
            case tree.Defer(call) | tree.Go(call):
                return tree.children(call)
            case tree.Call(callee, arguments):
                name = library.builtin_name(callee, scopes)
                if name == "coroutine.yield":
                    self._yields[function].append(node)
                    return [*arguments]
                if name in _STARTERS:
                    self._started.update(arguments[:1])
                path = library.field_name(arguments[0]) if name == "require" and arguments else None
                if path and self._is_harmless(path, is_loading):
                    return [*arguments]
            case tree.Index():
                name = library.builtin_name(node, scopes) or ""
                if name.startswith("coroutine.") and name != "coroutine.yield":
                    return []
            case tree.Import():
                is_standard = library.standard_module(node.name, scopes)
                self.may_yield_deeply |= not (
                    is_standard or self._is_harmless(node.path, is_loading)
                )
                return []
            case tree.Name():
                variable = scopes.variables.get(node)
                is_global = variable is None or variable.starts_predefined
                name = node.name if is_global else library.standard_module(node, scopes)
                self.may_yield_deeply |= name in _SOURCES
        return tree.children(node)

    @staticmethod
    def _is_harmless(path: str, is_loading: bool) -> bool:
        """A file that is required as this one loads says for itself whether it yields."""
        return path not in _SOURCES and (is_loading or path in MODULES)
