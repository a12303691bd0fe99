"""Arithmetic, bit and length operators: bare where the kinds prove Python's the same."""

from ...analysis import idioms
from ...analysis.kinds import INT, NIL, NUMBER, STRING, Kind
from ...analysis.purity import is_closed
from ...syntax import tree
from .. import python as py
from ..context import Context
from . import logic

_HELPERS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "%": "modulo",
    "**": "power",
    "&": "bit_and",
    "|": "bit_or",
    "^": "bit_xor",
    "&^": "bit_clear",
    "<<": "shift_left",
    ">>": "shift_right",
}
_LARGEST_MASK = (1 << 63) - 1


def is_bare(cx: Context, operator: str, left: Kind, right: tree.Expression) -> bool:
    """Whether Python's own operator will do. Its error for a nil is reworded as Leia's."""
    if not left.only(NUMBER | NIL) or not cx.kind(right).only(NUMBER | NIL):
        return False
    if operator == "/":
        is_constant = type(right) is tree.Constant and bool(right.value)
        return is_constant or (cx.kind(right).only(INT) and cx.facts.bounds.is_positive(right))
    if operator == "&" and left.only(INT) and type(right) is tree.Constant:
        return type(right.value) is int and right.value <= _LARGEST_MASK
    return operator in ("+", "-", "*", "%")


def apply(cx: Context, operator: str, left: py.Expr, kind: Kind, right: tree.Expression) -> py.Expr:
    if is_bare(cx, operator, kind, right):
        return py.binary(left, operator, cx.value(right))
    return cx.call(_HELPERS[operator], left, cx.value(right))


def binary(cx: Context, node: tree.Binary) -> py.Expr:
    if node.operator in _HELPERS:
        return apply(cx, node.operator, cx.value(node.left), cx.kind(node.left), node.right)
    return (logic.short_circuit if node.operator in ("&&", "||") else logic.comparison)(cx, node)


def unary(cx: Context, node: tree.Unary) -> py.Expr:
    if node.operator == "!":
        return logic.not_(cx, node.operand)
    if node.operator == "#":
        return length(cx, node.operand, "length")
    operand = cx.value(node.operand)
    if node.operator == "-" and cx.kind(node.operand).only(NUMBER | NIL):
        return py.negative(operand)
    return cx.call("negate" if node.operator == "-" else "bit_not", operand)


def length(cx: Context, operand: tree.Expression, helper: str) -> py.Expr:
    kind, value = cx.kind(operand), cx.value(operand)
    if is_closed(kind, NIL):
        return cx.builtin("len", value)
    return cx.call("byte_length" if kind.only(STRING) else helper, value)


def shifted(cx: Context, node: tree.Expression, amount: int) -> py.Expr:
    """An integer expression plus a constant, folded into one that it already ends with."""
    match node := idioms.bare(node):
        case tree.Constant(int(value)):
            return py.constant(value + amount)
        case tree.Binary("+" | "-" as sign, left, tree.Constant(int(value))):
            if cx.kind(left).only(INT):
                return shifted(cx, left, amount + (value if sign == "+" else -value))
    if amount == 0:
        return cx.value(node)
    return py.binary(cx.value(node), "+" if amount > 0 else "-", py.constant(abs(amount)))
