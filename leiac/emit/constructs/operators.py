"""Arithmetic, bit and length operators: bare where the kinds prove Python's the same."""

from ...analysis import idioms
from ...analysis.kinds import ASCII, INT, NIL, NUMBER, STRING
from ...analysis.narrowing import intervals
from ...analysis.narrowing.intervals import NATURAL, NATURAL_WORD, SHIFT_COUNTS, WORD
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
# For operands that are known to be numbers.
_ON_NUMBERS = {"/": "quotient", "**": "float_power"}
_BIT_OPERATORS = ("&", "|", "^", "<<", ">>")


def is_bare(cx: Context, operator: str, left: tree.Expression, right: tree.Expression) -> bool:
    """Whether Python's own operator will do. Its error for a nil is reworded as Leia's."""
    if right in cx.facts.inference.overloads:
        return True
    if not _are_numbers(cx, left, right):
        return False
    if operator == "/":
        return cx.facts.ranges.is_nonzero(right)
    if operator in _BIT_OPERATORS:
        return _needs_no_wrapping(cx, operator, left, right)
    return operator in ("+", "-", "*", "%")


def _are_numbers(cx: Context, *operands: tree.Expression) -> bool:
    return all(cx.kind(each).only(NUMBER | NIL) for each in operands)


def _needs_no_wrapping(
    cx: Context, operator: str, left: tree.Expression, right: tree.Expression
) -> bool:
    """Whether the result on Python's unbounded integers is the one on 64 bits."""
    if not (cx.kind(left).only(INT | NIL) and cx.kind(right).only(INT | NIL)):
        return False
    a, b = cx.facts.ranges.of(left), cx.facts.ranges.of(right)
    if operator == "<<":
        return intervals.shifts_without_wrapping(a, b)
    if operator == ">>":
        return a.inside(NATURAL_WORD) and b.inside(NATURAL)
    is_mask = operator == "&" and (a.inside(NATURAL_WORD) or b.inside(NATURAL_WORD))
    return is_mask or (a.inside(WORD) and b.inside(WORD))


def apply(
    cx: Context, operator: str, value: py.Expr, left: tree.Expression, right: tree.Expression
) -> py.Expr:
    """`value` is the Python for `left`."""
    if is_bare(cx, operator, left, right):
        return py.binary(value, operator, cx.value(right))
    helper = _HELPERS[operator]
    if operator in _ON_NUMBERS and cx.kind(left).only(NUMBER) and cx.kind(right).only(NUMBER):
        helper = _ON_NUMBERS[operator]
    return cx.call(helper, value, cx.value(right))


def _under_mask(cx: Context, node: tree.Expression) -> py.Expr:
    """An integer of which only the low 63 bits matter, so that it need not wrap."""
    match idioms.bare(node):
        case tree.Binary("&" | "|" | "^" | "<<" as operator, left, right):
            is_whole = cx.kind(left).only(INT | NIL) and cx.kind(right).only(INT | NIL)
            if is_whole and (operator != "<<" or cx.facts.ranges.of(right).inside(SHIFT_COUNTS)):
                cx.descend(1)
                first = _under_mask(cx, left)
                second = cx.value(right) if operator == "<<" else _under_mask(cx, right)
                cx.descend(-1)
                return py.binary(first, operator, second)
    return cx.value(node)


def binary(cx: Context, node: tree.Binary) -> py.Expr:
    if node.operator == "&" and cx.facts.ranges.is_in(node.right, NATURAL_WORD):
        return apply(cx, "&", _under_mask(cx, node.left), node.left, node.right)
    if node.operator in _HELPERS:
        return apply(cx, node.operator, cx.value(node.left), node.left, node.right)
    return (logic.short_circuit if node.operator in ("&&", "||") else logic.comparison)(cx, node)


def unary(cx: Context, node: tree.Unary) -> py.Expr:
    if node.operator == "!":
        return logic.not_(cx, node.operand)
    if node.operator == "#":
        return length(cx, node.operand, "length")
    operand = cx.value(node.operand)
    is_overloaded = node.operand in cx.facts.inference.overloads
    if is_overloaded or (node.operator == "-" and cx.kind(node.operand).only(NUMBER | NIL)):
        return py.negative(operand)
    return cx.call("negate" if node.operator == "-" else "bit_not", operand)


def length(cx: Context, operand: tree.Expression, helper: str) -> py.Expr:
    kind, value = cx.kind(operand), cx.value(operand)
    if is_closed(kind, NIL) or kind.only(ASCII | NIL) or cx.facts.inference.known.is_plain(operand):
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
