"""The part of inference that follows `setmetatable`, and operators into their metamethods."""

from typing import NamedTuple

from ...syntax import tree
from ..calling.table_calls import TableCalls
from ..kinds import FOREIGN_TABLE, NEVER, NIL, NUMBER, OWN_TABLE, TABLE, Kind, Shape, fixed
from ..narrowing.assumptions import Assumptions
from ..narrowing.guards import Guards
from ..scopes import Scopes
from .classes import Class, Classes

_ARITHMETIC = {"+": "__add", "-": "__sub", "*": "__mul", "/": "__div", "%": "__mod"}
_COMPARISONS = {"<": "__lt", ">": "__lt", "<=": "__le", ">=": "__le", "==": "__eq", "!=": "__eq"}


class Overload(NamedTuple):
    owner: Class
    metamethod: str
    # Whether the metamethod's first argument may be other than an instance.
    is_reflected: bool


class Operators(TableCalls):
    def __init__(
        self,
        block: tree.Block,
        scopes: Scopes,
        guards: Guards,
        assumptions: Assumptions,
        classes: Classes,
    ) -> None:
        super().__init__(block, scopes, guards, assumptions)
        self.classes = classes
        # The operations that call a class's metamethod, each under its last operand.
        self.overloads: dict[tree.Expression, Overload] = {}
        # The right operands of `==` and `!=` between tables that can have no `__eq`.
        self.identities: set[tree.Expression] = set()
        for literal, made in classes.of_literal.items():
            self.table_site(literal)[0].given |= made.members.keys()
            if made.base is not None:
                self._inherit(self.table_site(literal)[1], made.base)
        for instance, made in classes.born.items():
            self._inherit(self.table_site(instance)[1], made)

    def _inherit(self, tables: Kind, made: Class) -> None:
        for site in tables.tables:
            self.write(site.inherits, self.table_site(made.literal)[1])

    def _library_call(
        self, name: str, node: tree.Call | tree.MethodCall, arguments: Shape
    ) -> Shape:
        first, classes = arguments.at(0), self.classes
        if node in classes.births or node in classes.links:
            given = frozenset(at for at in arguments.at(1).tables if at.node in classes.of_literal)
            for site in first.tables:
                if site.node in classes.open_births:
                    self.write(site.inherits, Kind(OWN_TABLE, given))
            return fixed(first)
        if type(node) is tree.Call and node in classes.recasts:
            instances = frozenset(site for site in first.tables if site.node in classes.born)
            self._inherit(Kind(0, instances), classes.recasts[node])
            return fixed(first)
        is_text = name == "tostring" and arguments.size == len(node.arguments) == 1
        text = is_text and self._call_metamethod("__tostring", node, node.arguments[0], 0, first)
        return fixed(text) if text else super()._library_call(name, node, arguments)

    def overloaded(
        self, node: tree.Node, sign: str, left: Kind, operand: tree.Expression
    ) -> Kind | None:
        """The result of `left sign operand`, if a class's metamethod certainly gives it."""
        right = self.kinds[operand]
        if not (left.bits | right.bits) & OWN_TABLE:
            return None
        if sign in _COMPARISONS:
            operands = (right, left) if sign[0] == ">" else (left, right)
            return self._call_metamethod(_COMPARISONS[sign], node, operand, NIL, *operands)
        if sign not in _ARITHMETIC:
            return None
        others = NIL if left.may_be(NUMBER) and right.may_be(NUMBER) else NIL | NUMBER
        return self._call_metamethod(_ARITHMETIC[sign], node, operand, others, left, right)

    def negated(self, node: tree.Unary) -> Kind | None:
        return self._call_metamethod("__unm", node, node.operand, NIL, self.kinds[node.operand])

    def compare_tables(self, node: tree.Binary, left: Kind, right: Kind) -> None:
        """`==` or `!=`, where both sides may be tables."""
        both = left.join(right)
        self.identities.discard(node.right)
        if self.overloaded(node, node.operator, left.without(NIL), node.right):
            return
        is_plain = not both.may_be(FOREIGN_TABLE) and not any(map(self.is_escaped, both.tables))
        has_handler = any("__eq" in each.members for each in self._classes_of(both))
        is_table = left.only(OWN_TABLE | NIL) or right.only(OWN_TABLE | NIL)
        if is_plain and is_table and not has_handler:
            self.identities.add(node.right)
        else:
            self.escape(both)

    def _classes_of(self, kind: Kind) -> set[Class]:
        inherited = (each for site in kind.tables for each in self.read(site.inherits).tables)
        return {self.classes.of_literal[each.node] for each in inherited}

    def _call_metamethod(
        self, name: str, node: tree.Node, key: tree.Expression, others: int, *operands: Kind
    ) -> Kind | None:
        """The operands must be instances of one class that has the metamethod, or of `others`."""
        self.overloads.pop(key, None)
        both = operands[0].join(operands[-1])
        if not both.may_be(TABLE) or both.bits & ~(OWN_TABLE | others):
            return None
        found = self._classes_of(both)
        if len(found) != 1 or not all(site.node in self.classes.born for site in both.tables):
            return None
        owner = found.pop()
        if name not in owner.members:
            return None
        is_equality = name == "__eq"  # It is called only for two tables.
        self.overloads[key] = Overload(owner, name, bool(operands[0].bits & ~OWN_TABLE))
        handler = self.read(self.table_site(owner.literal)[0].fields[name])
        given = [each.without(NIL) if is_equality else each for each in operands]
        results = self._dispatch(handler, fixed(*given), node)
        return NEVER if results is None else results.at(0)
