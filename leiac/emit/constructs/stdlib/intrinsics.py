"""Library calls that Python can say directly, given what is known of their arguments."""

from ....analysis import idioms, library
from ....analysis.calling.borrowers import BORROWERS
from ....analysis.kinds import INT, NIL, STRING, TEXT
from ....analysis.tables import Form
from ....syntax import tree
from ... import python as py
from ...context import Context
from .. import operators
from . import borrowing, scalars, sorting


def lower(cx: Context, node: tree.Call) -> py.Expr | None:
    name = library.builtin_name(node.callee, cx.scopes)
    arguments = node.arguments
    if name is None or not arguments:
        return None
    if node in cx.facts.inference.operations and cx.facts.tables.form(arguments[0]):
        return (borrowing.lower if name in BORROWERS else _on_sequence)(cx, name, node)
    return scalars.lower(cx, node)


def push(cx: Context, table: py.Expr, form: Form, value: tree.Expression) -> py.Expr:
    """Add a value to the end of a table that is a Python list or an Array."""
    if form is Form.LIST and cx.kind(value).may_be(NIL):
        return cx.call("add_item", table, cx.value(value))
    return py.method(table, "append", cx.value(value))


def _on_sequence(cx: Context, name: str, node: tree.Call) -> py.Expr:
    container, *rest = node.arguments
    if name in ("len", "rawlen"):
        return operators.length(cx, container, "rawlen")
    is_certain = not cx.kind(container).may_be(NIL)
    table, form = cx.value(container), cx.facts.tables.form(container)
    if name in ("table.append", "table.insert") and len(rest) == 1:
        if is_certain:
            return push(cx, table, form, rest[0])
        if cx.facts.purity.is_inert(rest[0]):
            return push(cx, cx.call("table_or_error", cx.value(node.callee), table), form, rest[0])
    if form is Form.ARRAY:
        table = table if is_certain else cx.call("table_or_error", cx.value(node.callee), table)
        if name == "table.concat":
            items = py.method(table, "as_list")
            return py.call(cx.value(node.callee), [items, *map(cx.value, rest)])
        action = "remove_last" if name == "table.remove" else "sort"
        return py.method(table, action, *map(cx.value, rest))
    if is_certain and (direct := _on_list(cx, name, node, table)) is not None:
        return direct
    return py.call(cx.value(node.callee), [cx.call("as_table", table), *map(cx.value, rest)])


def _is_path(cx: Context, node: tree.Expression) -> bool:
    """Whether it is a name, or a field of one that can be read twice."""
    if type(node) is tree.Index and type(node.container) is tree.Name:
        return library.field_name(node.key) is not None and cx.facts.purity.is_inert(node)
    return type(node) is tree.Name


def _on_list(cx: Context, name: str, node: tree.Call, table: py.Expr) -> py.Expr | None:
    container, *rest = node.arguments
    is_dropped = node in cx.facts.inference.discarded
    family = cx.facts.tables.family(container)
    assert family is not None
    items = family.values
    is_plain = _is_path(cx, container) and not family.has_holes
    if name == "table.remove" and not rest:
        popped = py.ternary(table, py.method(table, "pop"), py.NONE)
        return popped if is_plain else cx.call("pop_item", table)
    at_front = bool(rest) and idioms.is_integer(rest[0], 1) and is_plain
    if name == "table.remove" and at_front:
        return py.ternary(table, py.method(table, "pop", py.constant(0)), py.NONE)
    if name == "table.insert" and at_front and is_dropped:
        return py.method(table, "insert", py.constant(0), cx.value(rest[1]))
    if name == "table.sort" and not rest and (items.only(INT) or items.only(TEXT)):
        return py.method(table, "sort")
    if name == "table.sort" and rest and (options := sorting.sort_options(cx, rest[0])) is not None:
        return py.method(table, "sort", *options)
    if name == "table.concat" and len(rest) < 2 and all(cx.kind(e).only(STRING) for e in rest):
        separator = cx.value(rest[0]) if rest else py.constant("")
        is_text = all(type(each) is tree.Constant and cx.kind(each).only(TEXT) for each in rest)
        if is_text and items.only(TEXT) and type(container) is not tree.TableLiteral:
            return py.method(separator, "join", table)
        return cx.call("join_items", table, separator)
    return None
