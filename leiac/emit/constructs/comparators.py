"""The decorator that tells the runtime what a comparator compares, so that it can sort by key."""

from leia_runtime.tooling import python_name

from ...analysis.comparators import Criterion, KeyOf
from ...analysis.kinds import NIL
from ...analysis.purity import is_closed
from ...analysis.scopes import Variable
from ...analysis.tables import Form
from ...syntax import tree
from .. import python as py
from ..context import Context


def decorators(cx: Context, node: tree.Function) -> list[py.Expr]:
    criteria = cx.facts.comparators.criteria(node)
    if not criteria or cx.facts.inference.classes.is_method(node):
        return []
    items = cx.facts.inference.slots[cx.scopes.variables[node.parameters[0]]].kind
    forms = {cx.facts.tables.family_of(each).form for each in items.tables}
    of_objects = forms == {Form.OBJECT} and is_closed(items, NIL)
    described = [_described(cx, each, of_objects) for each in criteria]
    return [cx.call("compares", *described)]


def name_for(cx: Context, node: tree.Function) -> str | None:
    """What to call a function literal, if it is a comparator."""
    criteria = cx.facts.comparators.criteria(node)
    if not criteria:
        return None
    fields = [step for step in criteria[0].key.path if type(step) is str]
    is_named = fields and fields[-1].isascii() and fields[-1].isidentifier()
    return f"by_{fields[-1]}" if is_named else "comes_first"


def _described(cx: Context, criterion: Criterion, of_objects: bool) -> py.Expr:
    path = criterion.key.path
    steps = [_step(cx, step) for step in path]
    if of_objects and path and type(path[0]) is str:
        steps[0] = cx.call("Attribute", py.constant(python_name(path[0])))
    options = [py.Part(py.TRUE, "by_length")] * criterion.key.by_length
    return cx.call("descending" if criterion.is_descending else "ascending", *steps, *options)


def _step(cx: Context, step: str | int | Variable | KeyOf) -> py.Expr:
    if isinstance(step, KeyOf):
        return cx.call("KeyOf", cx.variable(step.table))
    return cx.variable(step) if isinstance(step, Variable) else py.constant(step)
