"""Tests of a value's type: `type(x) == "string"`, and the one that sends a call to a twin."""

from ..analysis.kinds import ASCII, BOOL, FLOAT, INT, NIL, SCALAR, STRING, TABLE, TEXT
from ..analysis.twins.nodes import KindTest
from ..syntax import tree
from . import python as py
from .context import Context

_CLASSES = {INT: "int", FLOAT: "float", STRING: "str", BOOL: "bool"}


def _is_of(cx: Context, value: py.Expr, bits: int) -> py.Expr:
    classes = [py.name(cx.names.builtin(name)) for each, name in _CLASSES.items() if each & bits]
    if len(classes) > 1:
        return py.compare(cx.builtin("type", value), "in", py.tuple_display(classes))
    return py.compare(cx.builtin("type", value), "is", classes[0])


def kind_test(cx: Context, node: KindTest) -> py.Expr:
    value = cx.value(node.name)
    test = _is_of(cx, value, node.bits)
    return py.both(test, py.method(value, "isascii")) if node.bits in (ASCII, TEXT) else test


def type_test(cx: Context, tested: tree.Expression, bits: int) -> py.Expr:
    kind, value = cx.kind(tested), cx.value(tested)
    if bits == NIL:
        is_literal = py.is_literal(value)  # Python warns of `is` with one.
        return cx.call("equal", value, py.NONE) if is_literal else py.compare(value, "is", py.NONE)
    if bits != TABLE:
        return _is_of(cx, value, kind.bits & bits or bits)
    if kind.bits & ~(SCALAR | TABLE):
        return cx.builtin("isinstance", value, cx.helper("Table"))
    return py.negation(cx.call("is_scalar", value))
