"""Decides which functions get a twin, by inferring the file with them and keeping those that pay.

A function is *general* if it escapes, or a general one calls it, so that its parameters may be
anything. Its twin is a private copy that gets only the file's own direct calls, and the calls whose
arguments pass a test at the general function's entry.
"""

from collections.abc import Callable, Iterator

from leia_runtime.tooling import TWIN_SUFFIX

from ...syntax import tree
from .. import library
from ..facts import Facts
from ..graph import reachable
from ..kinds import (
    ASCII,
    BOOL,
    FLOAT,
    FOREIGN,
    FOREIGN_TABLE,
    INT,
    NEVER,
    NUMBER,
    STRING,
    TEXT,
    Kind,
)
from ..objects.classes import Class
from ..objects.factories import written_out
from .classes import escaping_classes, exported_names, failed_roots, may_copy
from .cloning import Cloned, Twin, called_name
from .guesses import guessed_types

_MAX_ROUNDS = 4
_LOOPS = (tree.For, tree.ForRange)
_OPERATIONS = (tree.Binary, tree.Unary, tree.Update, tree.Index, tree.Concat, tree.Interpolation)
_TESTABLE = (INT, FLOAT, NUMBER, ASCII, TEXT, STRING, BOOL)


def with_twins(block: tree.Block, analyse: Callable[[tree.Block], Facts]) -> Facts:
    """The facts of a file, with the twins and classes that are worth their lines added to it."""
    facts = analyse(block)
    if any(type(each) is tree.Label for each in block.statements):
        return facts
    longer, names = written_out(block, facts.scopes)
    if names:
        found = _with_twins(longer, analyse(longer), analyse)
        classes = {each.variable.name for each in found.inference.classes.of_literal.values()}
        if all(name in classes or name + TWIN_SUFFIX in classes for name in names):
            return found
    return _with_twins(block, facts, analyse)


def _with_twins(block: tree.Block, facts: Facts, analyse: Callable[[tree.Block], Facts]) -> Facts:
    classes = escaping_classes(facts)
    found, failed = _planned(block, _Plan(facts, classes), analyse)
    if failed:
        others = [each for each in classes if each.root not in failed]
        found, failed = _planned(block, _Plan(facts, others), analyse)
    return _planned(block, _Plan(facts, []), analyse)[0] if failed else found


def _planned(
    block: tree.Block, plan: "_Plan", analyse: Callable[[tree.Block], Facts]
) -> tuple[Facts, set[Class]]:
    """The facts under the plan once it is revised, and the classes whose copies do not hold."""
    for _ in range(_MAX_ROUNDS):
        if not (plan.twins or plan.classes):
            return plan.plain, set()
        cloned = Cloned(block, plan.twins, plan.callees, plan.general, plan.classes, plan.renamed)
        facts = analyse(cloned.block)
        if not plan.revise(cloned, facts):
            break
    if plan.classes:
        return facts, failed_roots(plan.classes, cloned.in_place, facts)
    return facts if plan.twins else plan.plain, set()


def _is_known(kind: Kind) -> bool:
    return not kind.may_be(FOREIGN_TABLE | FOREIGN) and not any(s.escaped for s in kind.sites)


def _definitions(statement: tree.Statement) -> Iterator[tuple[str, tree.Function]]:
    """The functions that a top-level statement gives a name or a field, and does not run."""
    match statement:
        case tree.DeclareFunction(name, function):
            yield name.name, function
        case tree.Declare([name], [tree.Function() as function]):
            yield name.name, function
        case tree.Assign(
            [tree.Index(tree.Name(), tree.Constant(str(key)))], [tree.Function() as f]
        ):
            yield key, f
        case tree.Declare([_], [tree.TableLiteral(fields)]) | tree.Return(
            [tree.TableLiteral(fields)]
        ):
            for each in fields:
                if type(each.value) is tree.Function and (field := library.field_name(each.key)):
                    yield field, each.value


class _Plan:
    def __init__(self, facts: Facts, classes: list[Class]) -> None:
        self.plain, self._scopes = facts, facts.scopes
        self.classes: list[Class] = []
        self._statements = facts.leading + facts.main
        self.twins: dict[tree.Function, Twin] = {}
        self.callees: dict[tree.Call, tree.Function] = {}
        self.general = {node for node, site in facts.inference.functions.items() if site.escaped}
        if not self.general:
            return
        self.callees = self._direct_calls()
        self._calls = {
            function: [node for node in tree.walk(function) if node in self.callees]
            for function in self._scopes.frames
        }
        self.general = reachable(self.general, self._called_by)
        inner = {call for function in self.general for call in self._calls[function]}
        members = [value for made in classes for value, _ in made.members.values()]
        self._methods = {each for each in members if type(each) is tree.Function}
        by_methods = {call for each in self._methods for call in self._calls[each]}
        self._own_calls = self.callees.keys() - inner | by_methods
        self._own = reachable(map(self.callees.__getitem__, self._own_calls), self._called_by)
        self._callers: dict[tree.Function, set[tree.Function]] = {at: set() for at in self._calls}
        for function in self._calls:
            for callee in self._called_by(function):
                self._callers[callee].add(function)
        self._repeating = self._find_repeating()
        loops = (n for each in self._statements for n in tree.walk(each) if isinstance(n, _LOOPS))
        looped: set[tree.Node] = reachable(loops, tree.children)
        self._called_in_loops = {callee for call, callee in self.callees.items() if call in looped}
        variables = {made.variable for made in classes}
        names = {name for name, each in self._scopes.variables.items() if each in variables}
        self.renamed = names - exported_names(self._statements)
        naming = (at for at in self._calls if names and not names.isdisjoint(tree.walk(at)))
        self._using_classes = reachable(naming, self._callers.__getitem__)
        if self._repeating or looped:
            self.classes = classes
            self._propose()

    def _direct_calls(self) -> dict[tree.Call, tree.Function]:
        """The calls of top-level functions by name that cannot run before the definition has."""
        defined_from: dict[tree.Node | None, int] = {}
        start = None
        for statement in self._statements:
            match statement:
                case tree.DeclareFunction(_, made) | tree.Declare([_], [tree.Function() as made]):
                    start = defined_from[made] = statement.start if start is None else start
                case _:
                    start = None
        found = {}
        for node in tree.walk(tree.Block(self._statements)):
            if type(node) is not tree.Call:
                continue
            name = called_name(node)
            is_direct = name is node.callee or _is_builtin(node.callee, self.plain)
            if is_direct and (variable := self._scopes.variable_of(name)):
                value = variable.fixed_value
                if type(value) is tree.Function and node.start > defined_from.get(value, node.end):
                    found[node] = value
        return found

    def _called_by(self, function: tree.Function) -> list[tree.Function]:
        calls = (each for each in self._calls[function] if type(each) is tree.Call)
        return [self.callees[call] for call in calls if call in self.callees]

    def _find_repeating(self) -> set[tree.Function]:
        """The functions that may run a loop or recurse: all but those that call only the others."""
        left = {function: set(self._called_by(function)) for function in self._calls}
        ready = [function for function, callees in left.items() if not callees]
        while ready:
            function = ready.pop()
            if not any(isinstance(node, _LOOPS) for node in tree.walk(function)):
                del left[function]
                for caller in self._callers[function]:
                    left[caller].remove(function)
                    ready += [] if left[caller] else [caller]
        return set(left)

    def _propose(self) -> None:
        taken = {variable.name for variable in self._scopes.variables.values()}
        taken |= {name.name for name in self._scopes.undefined}
        wanted = self.general - self._methods
        for statement in self._statements:
            for name, function in _definitions(statement):
                name += TWIN_SUFFIX
                is_free = name.isascii() and name.isidentifier() and name not in taken
                if is_free and function in wanted and may_copy(function, self._scopes):
                    taken.add(name)
                    twin = self.twins[function] = Twin(name, statement)
                    if function not in self._own and self._may_test(function):
                        twin.tests = guessed_types(function, self._scopes)
        self._drop_unreached()

    def _may_test(self, function: tree.Function) -> bool:
        names = {name.name for name in function.parameters}
        is_plain = not function.variadic and len(names) == len(function.parameters)
        # A generator's yields must stay in its own frame.
        is_plain &= function not in self.plain.generators.functions
        return is_plain and function in self._repeating and function not in self._using_classes

    def _drop_unreached(self) -> None:
        entered = [self.callees[call] for call in self._own_calls if call in self.callees]
        entered += [function for function, twin in self.twins.items() if twin.tests]
        reached = reachable(entered, lambda at: self._called_by(at) if at in self.twins else [])
        self.twins = {
            function: twin for function, twin in self.twins.items() if function in reached
        }

    def revise(self, cloned: Cloned, facts: Facts) -> bool:
        """Learn from a round of inference. True if the plan changed."""
        if spoiling := self._spoiling_calls(cloned, facts):
            self.callees = {call: f for call, f in self.callees.items() if call not in spoiling}
            self._drop_unreached()
            return True
        count = len(self.twins)
        paying = {each for each in self.twins if self._pays(each, cloned, facts)}
        paying |= self._using_classes & self.twins.keys()
        untested = {function for function, twin in self.twins.items() if not twin.tests}
        kept = reachable(paying, lambda function: self._callers[function] & untested)
        self.twins = {function: twin for function, twin in self.twins.items() if function in kept}
        self._drop_unreached()
        changed = len(self.twins) < count
        for function, twin in self.twins.items():
            if not twin.tests and self._may_test(function):
                twin.tests = _tests_that_cost_nothing(function, cloned, facts)
                changed |= bool(twin.tests)
        return changed

    def _spoiling_calls(self, cloned: Cloned, facts: Facts) -> set[tree.Call]:
        """The calls in twins that pass an unknown value where their callee would test for one."""
        found = set()
        for call, callee in self.callees.items():
            given = facts.inference.arguments.get(cloned.in_twin.get(call, call))
            if given and callee in self.twins:
                skipped = called_name(call) is not call.callee
                tested = (callee.parameters.index(name) for name in self.twins[callee].tests)
                if not all(_is_known(given.at(skipped + place)) for place in tested):
                    found.add(call)
        return found

    def _pays(self, function: tree.Function, cloned: Cloned, facts: Facts) -> bool:
        """Whether the twin keeps a table from escaping, or knows operands in code that repeats."""
        handled = _handled_by(cloned.in_twin[function], facts)
        if not self.twins[function].tests and any(k.sites and _is_known(k) for k in handled):
            return True
        unknown = [
            operand
            for operand in self._operands(function)
            if not _is_known(self.plain.kinds.get(operand, NEVER))
        ]
        learned = sum(_is_known(facts.kinds.get(cloned.in_twin[each], NEVER)) for each in unknown)
        if function not in self._own and self.twins[function].tests:
            return 2 * learned > len(unknown)
        is_hot = function in self._repeating or function in self._called_in_loops
        return learned > 0 and (is_hot or any(map(self.twins.get, self._callers[function])))

    def _operands(self, function: tree.Function) -> Iterator[tree.Expression]:
        for node in tree.walk(function):
            if isinstance(node, _OPERATIONS) and not _is_builtin(node, self.plain):
                yield from (e for e in tree.children(node) if isinstance(e, tree.Expression))
            elif type(node) is tree.Call and _is_builtin(node.callee, self.plain):
                yield from node.arguments


def _is_builtin(node: tree.Node, facts: Facts) -> bool:
    return isinstance(node, tree.Expression) and bool(library.builtin_name(node, facts.scopes))


def _handled_by(function: tree.Function, facts: Facts) -> list[Kind]:
    """The kinds of its parameters, and then of its results."""
    inference = facts.inference
    results = inference.functions[function].results
    given = [inference.slots[facts.scopes.variables[name]].kind for name in function.parameters]
    return [*given, *(results.kinds if results else ())]


def _tests_that_cost_nothing(
    function: tree.Function, cloned: Cloned, facts: Facts
) -> dict[tree.Name, int]:
    """Tests for the types that the twin takes already, unless its results would then escape."""
    handled = _handled_by(cloned.in_twin[function], facts)
    tests = {name: kind.bits for name, kind in zip(function.parameters, handled, strict=False)}
    fits = all(bits in _TESTABLE for bits in tests.values())
    return tests if fits and not any(kind.sites for kind in handled) else {}
