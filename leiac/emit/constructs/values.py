"""Lists of expressions, where a call may give any number of values."""

from ...syntax import tree
from .. import python as py
from ..context import Context


def part(cx: Context, node: tree.Expression, is_last: bool) -> py.Part:
    """An argument or an item, starred if it may give other than one value."""
    width = cx.width(node)
    if width == 1 or not tree.expands(node, is_last):
        return py.Part(cx.value(node))
    results = cx.results(node)
    is_tuple = width is not None or type(node) is tree.Varargs
    return py.Part(results if is_tuple else cx.call("every", results), star="*")


def parts(cx: Context, nodes: list[tree.Expression]) -> list[py.Part]:
    return [part(cx, node, node is nodes[-1]) for node in nodes]


def all_of(cx: Context, nodes: list[tree.Expression]) -> py.Expr:
    """All values as a function returns them: one bare, and any other number as a tuple."""
    return cx.results(nodes[0]) if len(nodes) == 1 else py.tuple_display(parts(cx, nodes))


def exactly(cx: Context, count: int, nodes: list[tree.Expression]) -> py.Expr:
    """The values padded or cut to a number: one bare, and several as a tuple."""
    if not nodes:
        return py.NONE if count == 1 else py.tuple_display([py.NONE] * count)
    if len(nodes) > count or any(map(tree.is_spread, nodes[:-1])):
        every = py.tuple_display(parts(cx, nodes))
        return cx.call("first", every) if count == 1 else cx.call("take", py.constant(count), every)
    if count == 1:
        return cx.value(nodes[0])
    *leading, last = nodes
    wanted, width = count - len(leading), cx.width(last)
    found = [py.Part(cx.value(node)) for node in leading]
    if wanted == 1 or width == 1:
        return py.tuple_display([*found, cx.value(last), *[py.NONE] * (wanted - 1)])
    results = cx.results(last)
    if width != wanted:
        results = cx.call("take", py.constant(wanted), results)
    return py.tuple_display([*found, py.Part(results, star="*")]) if found else results
