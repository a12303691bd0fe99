"""Calls whose results nothing uses, some of which Python says better as statements."""

import libcst as cst

from ....analysis.kinds import NIL
from ....analysis.tables import Form
from ....syntax import tree
from ... import layout
from ... import python as py
from ...context import Context
from .. import logic
from . import scalars


def statement(cx: Context, node: tree.Expression) -> layout.Statement:
    match scalars.call_of(cx, node):
        case "assert", [tested, message] if cx.function.frame.function:
            if cx.facts.purity.is_inert(message) and type(message) is not tree.Function:
                return _only_if(cx, logic.not_(cx, tested), cx.call("error", cx.value(message)))
        case "table.append" | "table.insert", [table, item] if found := _append(cx, table, item):
            return found
    lowered = cx.results(node)
    if type(lowered) is cst.IfExp and lowered.orelse is py.NONE:
        return _only_if(cx, lowered.test, lowered.body)
    return layout.perform(lowered, cx.here)


def _only_if(cx: Context, test: py.Expr, action: py.Expr) -> layout.Statement:
    return layout.if_(test, [layout.perform(action, cx.here)], cx.here)


def _append(cx: Context, table: tree.Expression, item: tree.Expression) -> layout.Statement | None:
    form, is_inert = cx.facts.tables.form(table), cx.facts.purity.is_inert
    if form is Form.DICT:  # It has no gap yet.
        place = py.binary(cx.builtin("len", cx.value(table)), "+", py.constant(1))
        return layout.assign(py.subscript(cx.value(table), place), cx.value(item), cx.here)
    is_list = form is Form.LIST and is_inert(table) and not cx.kind(table).may_be(NIL)
    if is_list and type(item) is tree.Name and is_inert(item) and cx.kind(item).may_be(NIL):
        is_value = py.compare(cx.value(item), "is not", py.NONE)
        return _only_if(cx, is_value, py.method(cx.value(table), "append", cx.value(item)))
    return None
