"""Library calls that are given a Python list, dict or Array, or whose result is to be one."""

from ....analysis import idioms
from ....analysis.calling import borrowers
from ....analysis.kinds import INT, NIL, STRING
from ....analysis.narrowing.intervals import NATURAL, POSITIVE
from ....analysis.tables import Form
from ....syntax import tree
from ... import python as py
from ...context import Context
from .. import operators


def from_table(cx: Context, node: tree.Expression, call: py.Expr) -> py.Expr:
    """A list that the library made, in the form that was chosen for it."""
    form = cx.facts.tables.form(node) if node in cx.facts.inference.tables else Form.TABLE
    if form is Form.ARRAY:
        return cx.call("Array", py.Part(call, star="*"))
    return cx.call("items_of", call) if form is Form.LIST else call


def from_list(cx: Context, node: tree.Expression, items: py.Expr) -> py.Expr:
    """Likewise, for a new Python list."""
    form, family = cx.facts.tables.form(node), cx.facts.tables.family(node)
    if family and form is Form.LIST:
        return cx.call("trimmed", items) if family.has_holes else items
    return cx.call("Array" if form is Form.ARRAY else "List", py.Part(items, star="*"))


def from_items(cx: Context, node: tree.Expression, items: py.Expr) -> py.Expr:
    """Likewise, for a tuple."""
    is_list = cx.facts.tables.form(node) is Form.LIST
    return from_list(cx, node, cx.builtin("list", items) if is_list else items)


def lower(cx: Context, name: str, node: tree.Call) -> py.Expr:
    """A call of one of `BORROWERS`, on a table that is no `Table`."""
    container, *rest = node.arguments
    is_certain = not cx.kind(container).may_be(NIL)
    if is_certain and (direct := _direct(cx, name, node)) is not None:
        return direct
    table = cx.value(container)
    is_dict = cx.facts.tables.form(container) is Form.DICT
    if name == "table.copy" or (name == "table.count" and is_dict):
        table = table if is_certain else cx.call("table_or_error", cx.value(node.callee), table)
        return py.method(table, "copy") if name == "table.copy" else cx.builtin("len", table)
    given = table if name in borrowers.ENCODING else cx.call("as_table", table)
    call = py.call(cx.value(node.callee), [given, *map(cx.value, rest)])
    if name in borrowers.REORDERING and node not in cx.facts.inference.discarded:
        return cx.call("items_of", call)
    return from_table(cx, node, call)


def _direct(cx: Context, name: str, node: tree.Call) -> py.Expr | None:
    """The call as Python's own operation, if there is one."""
    container, *rest = node.arguments
    family = cx.facts.tables.family(container)
    assert family is not None
    is_dropped = node in cx.facts.inference.discarded
    match name, family.form:
        case "table.slice", _ if all(cx.kind(each).only(INT) for each in rest):
            return from_list(cx, node, _slice(cx, container, rest))
        case "table.merge", _ if is_dropped and not family.values.may_be(NIL):
            return py.method(cx.value(container), "update", cx.value(rest[0]))
        case "table.merge", _:
            return cx.call("merged", cx.value(container), cx.value(rest[0]))
        case "table.keys", Form.DICT:
            return from_list(cx, node, cx.builtin("list", cx.value(container)))
        case "table.values" | "table.toArray", Form.DICT:
            return from_list(cx, node, cx.builtin("list", py.method(cx.value(container), "values")))
        case _ if family.has_holes:
            return None
        case "table.count", Form.LIST:
            return cx.builtin("len", cx.value(container))
        case "table.reverse" | "sort.reverse", Form.LIST if is_dropped:
            return py.method(cx.value(container), "reverse")
        case "table.contains", Form.LIST if not is_dropped:
            is_plain = family.values.join(cx.kind(rest[0])).only(INT | STRING | NIL)
            if is_plain and cx.facts.purity.is_inert(container) and _may_go_first(cx, node):
                return py.compare(cx.value(rest[0]), "in", cx.value(container))
    return None


def _may_go_first(cx: Context, node: tree.Call) -> bool:
    container, sought = node.arguments
    return cx.facts.purity.is_steady(container) or cx.facts.purity.is_inert(sought)


def _slice(cx: Context, container: tree.Expression, ends: list[tree.Expression]) -> py.Expr:
    ranges, table = cx.facts.ranges, cx.value(container)
    if cx.facts.tables.form(container) is Form.ARRAY:
        return py.method(table, "sliced", *map(cx.value, ends))
    first, *last = ends
    # Python takes a negative position to count from the end.
    if not (ranges.is_in(first, POSITIVE) and all(ranges.is_in(each, NATURAL) for each in last)):
        return cx.call("sliced", table, *map(cx.value, ends))
    start = None if idioms.is_integer(first, 1) else operators.shifted(cx, first, -1)
    return py.sliced(table, start, *map(cx.value, last))
