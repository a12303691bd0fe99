"""A forward pass over each function, which notes the facts that hold at each read.

It needs no kinds. Facts from an expression hold only after it, or past its `&&` or `||`, so the
emitter stays free to reorder operands.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

from ...syntax import tree
from .. import idioms
from ..jumps import nested_statements
from ..library import builtin_name
from ..scopes import Scopes, Variable
from .conditions import Conditions, Evidence, Fact, Known, is_boolean, within

# Older facts are forgotten, which keeps the pass linear.
_MAX_FACTS = 32


def _extended(known: Known, found: Iterable[tuple[Fact, Evidence]]) -> Known:
    known = dict(known)
    for fact, evidence in found:
        old = known.pop(fact, None)
        # Of two proofs that a variable is not nil, keep the one with nothing left to check.
        is_settled = fact.claim == "present" and type(fact.subject) is Variable
        known[fact] = old if old and is_settled and not old.operands else evidence
    return known if len(known) <= _MAX_FACTS else dict([*known.items()][-_MAX_FACTS:])


def _common(left: Known, right: Known) -> Known:
    return {fact: evidence.merge(right[fact]) for fact, evidence in left.items() if fact in right}


def _is_never_nil(node: tree.Expression) -> bool:
    match node:
        case tree.Binary("||", _, fallback):
            return _is_never_nil(fallback)
        case tree.Constant(value):
            return value is not None
    return type(node) is tree.TableLiteral


def _decremented(statement: tree.Statement | None) -> tree.Target | None:
    match statement:
        case tree.Update(target, "-", tree.Constant(int(amount))) if amount >= 0:
            return target
    return None


class Guards:
    def __init__(self, block: tree.Block, scopes: Scopes) -> None:
        self._scopes = scopes
        self._conditions = Conditions(scopes, scopes.root)
        # The facts at each name.
        self.known: dict[tree.Expression, Known] = {}
        # For a name or an index, why it is not nil.
        self.present: dict[tree.Expression, Evidence] = {}
        # For an index, or a call such as `string.byte(s, i)`, why it does not pass the end.
        self.below_end: dict[tree.Expression, Evidence] = {}
        # For each `type(x)` that is only compared with a name, the kinds of that name.
        self.type_tests: dict[tree.Expression, int] = {}
        # For a name, the kinds that such tests leave possible.
        self.tested_types: dict[tree.Expression, int] = {}
        # What each target is assigned, where that is one expression or an update.
        self.assigned: dict[tree.Expression, tree.Expression | tree.Update] = {}
        # The loop that declares each key and value.
        self.walks: dict[tree.Name, tree.ForRange] = {}
        self.returns: defaultdict[tree.Function | None, list[tree.Return]] = defaultdict(list)
        self._block(block, {})

    def holds(self, claim: str, variable: Variable, at: tree.Name) -> bool:
        """Whether a variable is "true" or "present" at a place, whatever the kinds."""
        evidence = self.known.get(at, {}).get(Fact(claim, variable, frozenset([variable])))
        return evidence is not None and not evidence.operands

    def _read(self, node: tree.Node, known: Known, whole: tree.Node) -> None:
        """Note the facts for all of an expression, which is a part of `whole`."""
        conditions = self._conditions
        match node:
            case tree.Constant() | tree.Block():
                return
            case tree.Name() | tree.Index():
                self.known[node] = known
                if known and (fact := conditions.presence(node)) in known:
                    self.present[node] = known[fact]._replace(end=max(known[fact].end, whole.end))
                if isinstance(node, tree.Name):
                    return self._note_types(node, known)
                self._note_room(node, node.container, node.key, known, whole)
            case tree.Call(_, [text, place, *_]) | tree.MethodCall(text, _, [place, *_]):
                self._note_room(node, text, place, known, whole)
            case tree.Binary("&&" | "||" as joint, left, right):
                self._read(left, known, whole)
                # The right of any other `||` may be evaluated first, if it cannot fail.
                if joint == "&&" or is_boolean(left):
                    known = self._assuming(left, joint == "&&", known, whole)
                return self._read(right, known, whole)
            case tree.Binary() if test := idioms.type_test(node, self._scopes):
                self.type_tests[test[0]] = test[1]
            case tree.Function():
                self._conditions = Conditions(self._scopes, self._scopes.frames[node])
                self._block(node.body, {})
                self._conditions = conditions
                return
            case tree.TaggedBlock():
                known = {}
        for child in tree.children(node):
            self._read(child, known, whole)

    def _note_types(self, node: tree.Name, known: Known) -> None:
        variable = self._scopes.variables.get(node)
        for fact in known if self.type_tests else ():
            if fact.subject is variable and isinstance(fact.other, int):
                self.tested_types[node] = self.tested_types.get(node, -1) & fact.other

    def _note_room(
        self,
        node: tree.Expression,
        container: tree.Expression,
        key: tree.Expression,
        known: Known,
        whole: tree.Node,
    ) -> None:
        if table := self._conditions.tracked(container):
            room = self._conditions.room(key, known, whole.start).get(table)
            if room and (room.slack >= 0 or room.margin):
                self.below_end[node] = room._replace(end=max(room.end, whole.end))

    def _assuming(self, test: tree.Expression, truth: bool, known: Known, at: tree.Node) -> Known:
        known = _extended(known, self._conditions.survived(test, at.start))
        return _extended(known, self._conditions.tested(test, truth, known, at.start))

    def _block(self, block: tree.Block | None, known: Known) -> Known:
        for statement in block.statements if block else ():
            known = self._statement(statement, known)
        return known

    def _statement(self, node: tree.Statement, known: Known) -> Known:
        match node:
            case tree.Label() | tree.Evaluate():
                return {}
            case tree.If():
                return self._if(node, known)
            case tree.For():
                return self._for(node, known)
            case tree.ForRange():
                self.walks |= {name: node for name in (node.key, node.value) if name}
                self._read(node.source, known, node.source)
                known = self._throughout(node, known)
                self._block(node.body, known)
                return known
            case tree.Select():
                for case in node.cases:
                    for operand in filter(None, (case.channel, case.value)):
                        self._read(operand, {}, node)
                    self._block(case.body, {})
                self._block(node.default, {})
                return {}
            case tree.Return():
                self.returns[self._conditions.frame.function].append(node)
        self._read(node, known, node)
        match node:
            case tree.Declare(targets, values) | tree.Assign(targets, values):
                return self._assign(node, targets, values, known)
            case tree.Update(target):
                self.assigned[target] = node
                return self._assign(node, [target], [], known)
            case tree.DeclareFunction(name) | tree.Import(name):
                return self._assign(node, [name], [], known)
            case tree.Perform(tree.Call(callee, [test, *_])) if self._is_assert(callee, test):
                return self._assuming(test, True, known, node)
            case tree.Perform(expression):
                return _extended(known, self._conditions.survived(expression, node.start))
        return known

    def _is_assert(self, callee: tree.Expression, test: tree.Expression) -> bool:
        return builtin_name(callee, self._scopes) == "assert" and not tree.is_spread(test)

    def _assign(
        self,
        node: tree.Statement,
        targets: Sequence[tree.Target],
        values: list[tree.Expression],
        known: Known,
    ) -> Known:
        conditions, start = self._conditions, node.start
        paired = len(targets) == len(values) and not any(map(tree.is_spread, values))
        if paired:
            self.assigned.update(zip(targets, values, strict=True))
        found = [each for value in values for each in conditions.survived(value, start)]
        for target in targets:
            if type(target) is tree.Index and (fact := conditions.presence(target)):
                found.append((fact, Evidence(start)))
        written = {self._scopes.variable_of(target) for target in targets}
        lowered = self._scopes.variable_of(_decremented(node))
        after = {
            fact: evidence
            for fact, evidence in _extended(known, found).items()
            if written.isdisjoint(fact.variables)
            or (fact.claim == "within" and fact.subject is lowered is not fact.other)
        }
        if paired and len(written) == len(targets):
            for target, value in zip(targets, values, strict=True):
                if variable := conditions.tracked(target):
                    rooms = conditions.room(value, known, start).items()
                    after |= {within(variable, at): room for at, room in rooms if at not in written}
                    if _is_never_nil(value) and (fact := conditions.presence(target)):
                        after[fact] = Evidence(start)
        return after

    def _if(self, node: tree.If, known: Known) -> Known:
        ends = []
        for branch in node.branches:
            test = branch.condition
            self._read(test, known, test)
            ends.append((branch.body, self._assuming(test, True, known, test)))
            known = self._assuming(test, False, known, test)
        results = [
            (body, self._block(body, start)) for body, start in [*ends, (node.otherwise, known)]
        ]
        reaching = [end for body, end in results if not idioms.is_terminal(body, self._scopes)]
        return reduce(_common, reaching) if reaching else {}

    def _for(self, node: tree.For, known: Known) -> Known:
        known = self._statement(node.init, known) if node.init else known
        inside = known = self._throughout(node, known)
        if test := node.condition:
            self._read(test, known, test)
            inside = self._assuming(test, True, known, test)
        self._block(node.body, inside)
        if node.post:
            self._statement(node.post, known)
        return known

    def _throughout(self, loop: tree.For | tree.ForRange, known: Known) -> Known:
        """The facts that no pass of the loop undoes. An index that only falls stays within."""
        statements = [getattr(loop, "post", None), *nested_statements(loop.body.statements)]
        decrements = set(map(_decremented, statements))

        def lasts(fact: Fact) -> bool:
            return all(
                fact.claim == "within" and variable is not fact.other and write in decrements
                for variable in fact.variables
                for write in variable.writes_between(loop.start, loop.end)
            )

        return {
            fact: evidence._replace(end=max(evidence.end, loop.end))
            for fact, evidence in known.items()
            if lasts(fact)
        }
