"""Effect analysis: whether running a statement may act. What is not proven quiet does.

Code can run with no call in sight: as an iterator, a method or a metamethod. So a field-based flow
analysis finds the places that may hold an *actor*, which is a function that may act. A place is a
variable, a function's results, or a field's name in any table.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from enum import IntEnum

from leia_runtime.tooling import MODULES

from ...syntax import tree
from .. import library, quiet
from ..jumps import declared_names
from ..kinds import FOREIGN
from ..scopes import Scopes, Variable

Place = tree.Node | Variable | str

# Special places: any field at all, those with computed keys, and what a file returns.
_ANY, _COMPUTED, _RETURNED = "<any>", "<computed>", "<returned>"
# Listed with a file's actors if loading it may set a metatable.
_METATABLE = "<metatable>"
_EVENTS = "index newindex len tostring pairs concat eq lt le unm add sub mul div mod pow"
_CONCURRENT = (tree.Go, tree.Send, tree.Receive, tree.Select)

# Nodes that neither act nor move a value, though those under them may.
_PLAIN = frozenset([tree.Constant, tree.TableLiteral, tree.Index, tree.Binary, tree.Block])


class Effect(IntEnum):
    QUIET = 0
    SETS_METATABLE = 1
    ACTS = 2


def executed(node: tree.Node) -> Iterator[tree.Node]:
    """The node and all under it, but for the bodies of functions and `evaluate` blocks."""
    pending = [node]
    while pending:
        node = pending.pop()
        if type(node) is not tree.Function and type(node) is not tree.Evaluate:
            yield node
            pending += tree.children(node)


class Effects:
    """`foreign` has the fields that hold actors in the required files, as `actors` gives them.

    If `lenient`, as suits a warning, an unknown callee is quiet unless an actor may reach it.
    """

    def __init__(self, scopes: Scopes, foreign: Set[str], lenient: bool = False) -> None:
        self.scopes, self._foreign, self._lenient = scopes, foreign, lenient
        # The fields whose absence from `foreign` the result depends on.
        self.trusted: set[str] = set()
        self._sources: defaultdict[Place, dict[Place, None]] = defaultdict(dict)
        self._harmless: set[Place] = set()
        self._functions: dict[tree.Function, Effect] = {}
        # The variables that may lead to a table whose metamethods act.
        self._trapped: set[Variable] = set()

    def quiet_count(self, statements: Sequence[tree.Statement]) -> int:
        """How many statements come before the first that may act."""
        for _ in range(2):  # The first pass finds stores that come after a use of their place.
            self._harmless, self._functions, self._trapped = set(), {}, set()
            acting = (place for place, each in enumerate(statements) if self._acts(each))
            count = next(acting, len(statements))
            if not self._harmless:
                break
        return count

    def actors(self, statements: Sequence[tree.Statement]) -> frozenset[str]:
        """The fields in which a file may hand an actor to those that require it."""
        if not any(type(each) is tree.Return for each in statements[-1:]):
            return frozenset()
        effect = max(self._run(each, _RETURNED) for each in statements)
        for function in self.scopes.frames if effect is Effect.ACTS else ():
            self._entering(function)  # An unknown call may have run any of them.
        self._harmless = set()
        fields = [place for place in self._sources if isinstance(place, str)]
        return frozenset([*filter(self._holds_actor, fields), *[_METATABLE] * bool(effect)])

    def _acts(self, statement: tree.Statement) -> bool:
        effect = self._run(statement, statement)
        if effect is Effect.QUIET:
            return False
        traps = (self._holds_actor(f"__{event}") for event in _EVENTS.split())
        if effect is Effect.SETS_METATABLE and not any(traps):
            return False
        nodes = list(executed(statement))
        if not all(map(self._only_moves, nodes)):
            return True
        tables = [each.arguments[0] for each in nodes if isinstance(each, tree.Call)]
        holders = map(self.scopes.variable_of, [*declared_names(statement), *tables])
        self._trapped.update(filter(None, holders))
        self._functions = {}
        return False

    def _only_moves(self, node: tree.Node) -> bool:
        """Whether it can run no metamethod, and gives a metatable to no table that has an alias."""
        match node:
            case tree.Call(callee, [table, *_]):
                name = library.builtin_name(callee, self.scopes)
                variable = self.scopes.variable_of(table)
                made = variable.fixed_value if variable and variable.reads[0] is table else table
                return name == "require" or (
                    name == "setmetatable" and type(made) is tree.TableLiteral
                )
        inert = (tree.Name, tree.Constant, tree.TableLiteral, tree.Field)
        return isinstance(node, (*inert, tree.Declare, tree.Import, tree.Perform, tree.Return))

    def _run(self, code: tree.Node, results: Place) -> Effect:
        nodes = [each for each in executed(code) if type(each) not in _PLAIN]
        blocks = (each for each in nodes if type(each) is tree.TaggedBlock)
        kept = {node for block in blocks for node in executed(block)}  # For an agent's later use.
        for node in nodes:
            if node not in kept:
                self._note_flow(node, results)
        return max(map(self._effect, nodes), default=Effect.QUIET)

    def _effect(self, node: tree.Node) -> Effect:
        match node:
            case tree.Name():
                acts = self.scopes.variables.get(node) in self._trapped
            case tree.Call(tree.Index(tree.Name("eval") as module, tree.Constant("param"))):
                acts = module in self.scopes.variables
            case tree.Call(callee, arguments):
                return self._calling(callee, arguments)
            case tree.Import():
                return self._library("require", [])
            case tree.MethodCall(receiver, name, arguments) if not self._holds_actor(name):
                if library.has_member("string", name):
                    return self._library(f"string.{name}", [receiver, *arguments])
                acts = not self._lenient
            case tree.ForRange():
                acts = self._holds_actor(node.source)
            case tree.TaggedString(tag) | tree.TaggedBlock(tag):
                acts = tag not in quiet.TAGS
            case _:
                acts = isinstance(node, (tree.MethodCall, *_CONCURRENT))
        return Effect.ACTS if acts else Effect.QUIET

    def _function_of(self, node: tree.Expression) -> tree.Function | None:
        variable = self.scopes.variable_of(node)
        value = variable.fixed_value if variable else node
        return value if type(value) is tree.Function else None

    def _calling(self, callee: tree.Expression, arguments: Sequence[tree.Expression]) -> Effect:
        if name := library.builtin_name(callee, self.scopes):
            return self._library(name, arguments)
        if (function := self._function_of(callee)) is None:
            return Effect.QUIET if self._lenient and not self._holds_actor(callee) else Effect.ACTS
        for parameter in function.parameters:
            self._flow(arguments, self.scopes.variables[parameter])
        self._flow(arguments if function.variadic else [], _ANY)
        return self._entering(function)

    def _entering(self, function: tree.Function) -> Effect:
        if function not in self._functions:
            # Recursion needs the deep stack that `main` runs on.
            self._functions[function] = Effect.QUIET if self._lenient else Effect.ACTS
            self._functions[function] = self._run(function.body, function.body)
        return self._functions[function]

    def _library(self, name: str, arguments: Sequence[tree.Expression]) -> Effect:
        if not quiet.is_quiet(name):
            return Effect.ACTS
        if name == "setmetatable" or (name == "require" and self._is_foreign(_METATABLE)):
            return Effect.SETS_METATABLE
        if name == "rawset" and len(arguments) > 2:
            self._store(arguments[1], arguments[2])
        if name in ("table.insert", "table.append", "table.pack"):
            self._flow(arguments, _ANY)
        effect, places = Effect.QUIET, quiet.CALLBACKS.get(name, [])
        for callback in (arguments[place] for place in places if place < len(arguments)):
            if not isinstance(callback, (tree.Constant, tree.Interpolation)):
                passed = arguments[len(places) :] if 0 in places else [_item_of(arguments[0])]
                effect = max(effect, self._calling(callback, passed))
        return effect

    def _flow(self, sources: Sequence[Place], place: Place) -> None:
        self._sources[place].update(dict.fromkeys(sources))

    def _store(self, key: tree.Expression | None, value: tree.Expression) -> None:
        self._flow([value], _ANY)
        if (name := library.field_name(key)) is not None:
            self._flow([value], name)
        elif key is not None and type(key) is not tree.Constant and self._function_of(value):
            self._flow([value], _COMPUTED)

    def _note_flow(self, node: tree.Node, results: Place) -> None:
        variables = self.scopes.variables
        match node:
            case tree.Declare(targets, values) | tree.Assign(targets, values):
                for place, target in enumerate(targets):
                    value = values[min(place, len(values) - 1)]
                    if isinstance(target, tree.Index):
                        self._store(target.key, value)
                    else:
                        self._flow([value], variables.get(target, target))
            case tree.Field(key, value):
                self._store(key, value)
            case tree.Import(name, path) if path not in MODULES:
                self._flow([_RETURNED], variables[name])
            case tree.ForRange(key, item):
                for name in filter(None, (key, item)):
                    self._flow([_item_of(node.source)], variables[name])
            case tree.Return(values):
                self._flow(values, results)

    def _is_foreign(self, name: str) -> bool:
        if name not in self._foreign:
            self.trusted.add(name)
        return name in self._foreign

    def _holds_actor(self, start: Place) -> bool:
        seen: set[Place] = set()
        pending = [start]
        while pending:
            place = pending.pop()
            if place not in seen and place not in self._harmless:
                if self._is_actor(place):
                    return True
                seen.add(place)
                pending += [*self._sources.get(place, ()), *self._parts(place)]
        self._harmless |= seen
        return False

    def _is_actor(self, place: Place) -> bool:
        if isinstance(place, str):
            return self._is_foreign(place)
        if isinstance(place, tree.Function):
            return self._entering(place) is not Effect.QUIET
        if not isinstance(place, tree.Expression):
            return False
        if name := library.builtin_name(place, self.scopes):
            is_quiet = quiet.is_quiet(name) and name not in quiet.CALLBACKS
            return not is_quiet and callable(library.builtin(name))
        return library.defined_by(place, self.scopes) == "agent"

    def _parts(self, place: Place) -> Sequence[Place]:
        """The places that this one takes its value from, stores aside."""
        match place:
            case str():
                return [_COMPUTED] if place != _RETURNED else []
            case Variable(initial=tree.Function() as function):
                return [function]
            case tree.Name() if place in self.scopes.variables:
                return [self.scopes.variables[place]]
            case tree.Parenthesized(inner):
                return [inner]
            case tree.Binary("&&" | "||", left, right):
                return [left, right]
            case tree.Index(_, key):
                return [library.field_name(key) or _ANY]
            case tree.Varargs():
                return [_ANY]
            case tree.Call(callee, arguments):
                name = library.builtin_name(callee, self.scopes)
                if name == "require":
                    return [_RETURNED]
                called = [callee] if name is None else arguments if name in quiet.CALLBACKS else []
                results = [each.body for each in map(self._function_of, called) if each]
                return [*results, *arguments, _ANY] if name and _passes_on(name) else results
        return []


def _item_of(table: tree.Expression) -> tree.Expression:
    return tree.Index(table, tree.Constant(1))


def _passes_on(name: str) -> bool:
    """Whether a library function may return a function that it was given, or found in a table."""
    is_general = name.rpartition(".")[0] in ("", "table", "sort") and "pairs" not in name
    return is_general and library.results_of(name).at(0).may_be(FOREIGN) or "pcall" in name
