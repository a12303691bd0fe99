"""The literals given to blocks and to the AI modules, as keywords, lists and dicts."""

from ...analysis import library
from ...analysis.kinds import NIL
from ...syntax import tree
from .. import python as py
from ..context import Context
from . import tables, values

# The runtime limits the depth of the Python data that it converts.
_MAX_DEPTH = 8


def lower(cx: Context, node: tree.Call) -> py.Expr | None:
    name = library.builtin_name(node.callee, cx.scopes)
    if name is None or not node.arguments or not library.takes_literals(name):
        return None
    *leading, last = node.arguments
    function = cx.value(node.callee)
    parts = [_argument(cx, each, is_last=False) for each in leading]
    if type(last) is not tree.TableLiteral or not (fields := library.named_fields(last)):
        return py.call(function, [*parts, _argument(cx, last, is_last=True)])
    named = [
        (key, tables.commented(py.Part(field_value(cx, each)), each))
        for key, each in fields.items()
    ]
    exploded = tables.is_exploded(cx, last)
    return py.call(function, [*parts, *tables.keywords(named)], exploded, last.below)


def _argument(cx: Context, node: tree.Expression, is_last: bool, depth: int = 0) -> py.Part:
    data = _data(cx, node, depth)
    return values.part(cx, node, is_last) if data is None else py.Part(data)


def field_value(cx: Context, field: tree.Field, depth: int = 0) -> py.Expr:
    return _data(cx, field.value, depth) or tables.field_value(cx, field)


def _data(cx: Context, node: tree.Expression, depth: int) -> py.Expr | None:
    """A table literal as the Python list or dict that the runtime makes the same table of."""
    if type(node) is not tree.TableLiteral or depth > _MAX_DEPTH:
        return None
    exploded = tables.is_exploded(cx, node)
    if node.is_list:
        if depth and any(_may_give_nil(cx, each.value) for each in node.fields):
            return None  # Inside data, None is a null.
        items = [
            tables.commented(_argument(cx, each.value, each is node.fields[-1], depth + 1), each)
            for each in node.fields
        ]
        return py.list_display(items, exploded, node.below)
    if (fields := library.named_fields(node)) is None:
        return None
    entries = [
        tables.commented(py.Part(field_value(cx, each, depth + 1), py.constant(key)), each)
        for key, each in fields.items()
    ]
    return py.dict_display(entries, exploded, node.below)


def _may_give_nil(cx: Context, node: tree.Expression) -> bool:
    return cx.kind(node).may_be(NIL) or cx.width(node) != 1
