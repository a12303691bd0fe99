"""The facts that an expression establishes by being true, by being false, or by not failing."""

from collections.abc import Hashable, Iterator
from math import inf
from typing import NamedTuple, TypeAlias

from ...syntax import tree
from .. import idioms
from ..library import builtin_name, field_name
from ..scopes import Frame, Scopes, Variable

_ARITHMETIC = frozenset(["+", "-", "*", "/", "%", "**"])
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class Fact(NamedTuple):
    """A claim about `subject`, which lapses when one of `variables` is assigned.

    "present": it is not nil. "true": it is neither nil nor false, and "false" the opposite.
    "type": it is of the kinds `other`. "within": it is at most the length of the variable `other`.
    A comparison's operator: it compares so with the node `other`.
    """

    claim: str
    subject: Hashable
    variables: frozenset[Variable]
    other: Variable | tree.Expression | int | None = None


class Evidence(NamedTuple):
    """What a fact rests on, for checking once kinds are known."""

    # The span of source that may run between the test and the use. No start means any code.
    start: int | None
    end: int = 0
    # Operands that must not be tables, or for "within" must be integers.
    operands: frozenset[tree.Expression] = frozenset()
    # For "within", how much can be added to the subject: `slack`, and the value of `margin`.
    slack: float = 0
    margin: tree.Expression | None = None

    def merge(self, other: "Evidence") -> "Evidence":
        start = None if self.start is None or other.start is None else min(self.start, other.start)
        operands, slack = self.operands | other.operands, min(self.slack, other.slack)
        slack = slack if self.margin is other.margin else -inf
        return Evidence(start, max(self.end, other.end), operands, slack, self.margin)


Known: TypeAlias = dict[Fact, Evidence]
Found: TypeAlias = Iterator[tuple[Fact, Evidence]]


def is_boolean(node: tree.Expression) -> bool:
    match idioms.bare(node):
        case tree.Binary("&&" | "||", left, right):
            return is_boolean(left) and is_boolean(right)
        case tree.Binary(operator) | tree.Unary(operator):
            return operator in _NEGATED or operator == "!"
    return False


class Conditions:
    """Reads the expressions of one function."""

    def __init__(self, scopes: Scopes, frame: Frame) -> None:
        self._scopes = scopes
        self.frame = frame

    def tracked(self, node: tree.Expression) -> Variable | None:
        """The variable that a name refers to, if only this function's statements can change it."""
        variable = self._scopes.variable_of(idioms.bare(node))
        if variable is None or variable.starts_predefined:
            return None
        is_own = variable.frame is self.frame and not variable.written_by_closure
        return variable if is_own or not variable.writes else None

    def _term(self, node: tree.Expression) -> tuple[Hashable, frozenset[Variable]] | None:
        """A value that is equal for equal keys, and the variables that the key depends on."""
        match idioms.bare(node):
            case tree.Constant(value):
                return repr(value), frozenset()
            case tree.Binary("+" | "-" as sign, left, tree.Constant(int(amount))):
                term = self._term(left)
                return term and ((term[0], sign, amount), term[1])
        variable = self.tracked(node)
        return (variable, frozenset([variable])) if variable else None

    def presence(self, node: tree.Expression, claim: str = "present") -> Fact | None:
        """The fact that a variable, `t[k]`, `t.items[k]` or `t[i][k]` is not nil."""
        if variable := self.tracked(node):
            return Fact(claim, variable, frozenset([variable]))
        match idioms.bare(node):
            case tree.Index(container, key) if claim == "present":
                if (table := self._table(container, key)) and (term := self._term(key)):
                    return Fact(claim, (table[0], term[0]), table[1] | term[1])
        return None

    def _table(
        self, node: tree.Expression, key: tree.Expression
    ) -> tuple[Hashable, frozenset[Variable]] | None:
        """Like `_term`, for the table in which a key is looked up."""
        if table := self.tracked(node):
            return table, frozenset([table])
        if type(node) is not tree.Index or field_name(key) is not None:
            return None
        outer, term = self.tracked(node.container), self._term(node.key)
        return ((outer, term[0]), term[1] | {outer}) if outer and term else None

    def _present(self, node: tree.Expression, start: int, *others: tree.Expression) -> Found:
        if fact := self.presence(node):
            yield fact, Evidence(start, operands=frozenset(others))

    def survived(self, node: tree.Node, start: int) -> Found:
        """What must be so, since evaluating this did not fail."""
        match node:
            case tree.Binary("&&" | "||", left, _):
                yield from self.survived(left, start)
                return
            case tree.Binary(operator, left, right):
                if operator in _ARITHMETIC or operator[0] in "<>":
                    yield from self._present(left, start, right)
                    yield from self._present(right, start, left)
            case tree.Index(operand) | tree.Unary("#" | "-", operand):
                yield from self._present(operand, start)
            case tree.Call() | tree.Parenthesized():
                pass
            case _:
                return
        for child in tree.children(node):
            yield from self.survived(child, start)

    def tested(self, node: tree.Expression, truth: bool, known: Known, start: int) -> Found:
        """What must be so, since this came out true or false."""
        match node := idioms.bare(node):
            case tree.Unary("!", operand):
                yield from self.tested(operand, not truth, known, start)
            case tree.Binary("&&" | "||" as joint, left, right):
                if truth == (joint == "&&"):
                    yield from self.tested(left, truth, known, start)
                    yield from self.survived(right, start)
                    yield from self.tested(right, truth, known, start)
            case tree.Binary(operator) if test := idioms.type_test(node, self._scopes):
                if variable := self.tracked(test[0].arguments[0]):
                    bits = test[1] if truth == (operator == "==") else ~test[1]
                    yield Fact("type", variable, frozenset([variable]), bits), Evidence(start)
            case tree.Binary(operator, left, right) if operator in _NEGATED:
                operator = operator if truth else _NEGATED[operator]
                yield from self._compared(left, operator, right, known, start)
                yield from self._compared(right, _MIRRORED[operator], left, known, start)
            case _ if truth:
                yield from self._present(node, start)
                if fact := self.presence(node, "true"):
                    yield fact, Evidence(start)
            case _ if fact := self.presence(node, "false"):
                yield fact, Evidence(start)

    def _compared(
        self, left: tree.Expression, operator: str, right: tree.Expression, known: Known, start: int
    ) -> Found:
        if type(right) is tree.Constant and operator == ("!=" if right.value is None else "=="):
            yield from self._present(left, start)
        if variable := self.tracked(left):
            yield Fact(operator, variable, frozenset([variable]), right), Evidence(start)
        base, offset = _split_offset(left)
        if operator in ("<", "<=") and (variable := self.tracked(base)):
            for table, room in self.room(right, known, start).items():
                slack = room.slack + offset + (operator == "<")
                evidence = room._replace(operands=room.operands | {left}, slack=slack)
                yield within(variable, table), evidence

    def room(self, node: tree.Expression, known: Known, start: int) -> dict[Variable, Evidence]:
        """The tables and strings whose length this value does not exceed."""
        node, offset = _split_offset(node)
        found = self._room_of_base(node, known, start)
        return {table: each._replace(slack=each.slack - offset) for table, each in found.items()}

    def _room_of_base(
        self, node: tree.Expression, known: Known, start: int
    ) -> dict[Variable, Evidence]:
        if table := self._measured(node):
            return {table: Evidence(start)}
        match node:
            case tree.Binary("%", left, right) if table := self._measured(right):
                return {table: Evidence(start, operands=frozenset([left]), slack=1)}
            case tree.Binary("-", left, right):
                whole = self.room(left, known, start).items()
                return {table: e._replace(margin=right) for table, e in whole if not e.margin}
            case tree.Call(callee, [one, other]) if (
                builtin_name(callee, self._scopes) == "math.min"
            ):
                both = frozenset([one, other])
                rooms = self.room(one, known, start) | self.room(other, known, start)
                return {at: e._replace(operands=e.operands | both) for at, e in rooms.items()}
            case tree.Call(callee, [tree.Binary("/", left, tree.Constant(int(divisor)))]):
                if divisor > 0 and builtin_name(callee, self._scopes) == "math.floor":
                    halves = self.room(left, known, start).items()
                    return {
                        table: e._replace(slack=min(e.slack, 0))
                        for table, e in halves
                        if not e.margin
                    }
        variable = self.tracked(node)
        if variable is None:
            return {}
        found = {}
        if variable.fixed_value and (table := self._measured(variable.fixed_value)):
            found = {} if table.writes else {table: Evidence(None)}
        for fact, evidence in known.items():
            if fact.subject is variable and isinstance(fact.other, Variable):
                found[fact.other] = evidence
        return found

    def _measured(self, node: tree.Expression) -> Variable | None:
        operand = idioms.sized(idioms.bare(node), self._scopes)
        return self.tracked(operand) if operand else None


def within(index: Variable, table: Variable) -> Fact:
    return Fact("within", index, frozenset([index, table]), table)


def _split_offset(node: tree.Expression) -> tuple[tree.Expression, int]:
    """`x + 2` as `x` and 2."""
    match node := idioms.bare(node):
        case tree.Binary("+" | "-" as sign, left, tree.Constant(int(n))) if type(n) is int:
            base, offset = _split_offset(left)
            return base, offset + (n if sign == "+" else -n)
    return node, 0
