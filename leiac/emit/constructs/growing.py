"""`text = text .. more` where `+=` would copy: on a field, a global or a captured variable."""

from leia_runtime.tooling import python_name

from ...analysis import idioms, library
from ...analysis.tables import Form
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context
from ..naming import is_cell
from . import strings


def note(cx: Context, target: tree.Target, value: tree.Expression) -> None:
    """Tell `concat` if an assignment grows such a text, and may run many times."""
    if type(value) is not tree.Concat or not idioms.same_place(target, value.parts[0], cx.scopes):
        return
    root, keys = _path(target)
    variable = cx.scopes.variables[root]
    if not (keys or variable.captured or variable in cx.facts.globals):
        return
    # A function may be called again for any table, but its own variables are new each time.
    frame = cx.function.frame
    outlives_call = frame.function and (keys or variable.frame is not frame)
    if not (cx.function.loops or outlives_call):
        return
    if not keys or all(map(cx.facts.purity.is_inert, [root, *keys])):
        cx.growing.add(value)


def _path(place: tree.Expression) -> tuple[tree.Name, list[tree.Expression]]:
    keys: list[tree.Expression] = []
    while type(place) is tree.Index:
        keys.insert(0, place.key)
        place = place.container
    assert type(place) is tree.Name
    return place, keys


def concat(cx: Context, node: tree.Concat) -> py.Expr:
    if node not in cx.growing:
        return strings.concat(cx, node)
    text, *rest = node.parts
    return cx.call("grow", cx.value(text), strings.tail(cx, rest), py.Part(_place(cx, text), "at"))


def _steps(cx: Context, place: tree.Expression) -> list[py.Expr]:
    """A table and its keys. An instance of a class stands there as the dict of its attributes."""
    if type(place) is not tree.Index:
        return [cx.value(place)]
    if cx.facts.tables.form(place.container) is Form.OBJECT:
        name = python_name(library.field_name(place.key) or "")
        return [cx.builtin("vars", cx.value(place.container)), py.constant(name)]
    return [*_steps(cx, place.container), cx.value(place.key)]


def _place(cx: Context, place: tree.Expression) -> py.Expr:
    root, keys = _path(place)
    if keys:
        return py.tuple_display(_steps(cx, place))
    variable = cx.scopes.variables[root]
    name = cx.names.of(variable)
    if is_cell(variable):
        return py.name(name)
    if variable in cx.facts.globals:
        return py.tuple_display([cx.builtin("globals"), py.constant(name)])
    cell = cx.call("cell_of", py.lambda_(py.parameters(), py.name(name)))
    if not cx.function.loops:
        return cell
    kept = cx.names.shared(f"{name}_cell")  # Found once, ahead of the loop.
    cx.function.opening[kept] = layout.assign(py.name(kept), cell)
    return py.name(kept)
