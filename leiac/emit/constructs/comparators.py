"""The decorator that tells the runtime what a comparator compares, so that it can sort by key."""

from ...analysis.comparators import Criterion, KeyOf
from ...analysis.scopes import Variable
from ...syntax import tree
from .. import python as py
from ..context import Context


def decorators(cx: Context, node: tree.Function) -> list[py.Expr]:
    described = [_described(cx, each) for each in cx.facts.comparators.criteria(node)]
    return [cx.call("compares", *described)] if described else []


def name_for(cx: Context, node: tree.Function) -> str | None:
    """What to call a function literal, if it is a comparator."""
    criteria = cx.facts.comparators.criteria(node)
    if not criteria:
        return None
    fields = [step for step in criteria[0].key.path if type(step) is str]
    is_named = fields and fields[-1].isascii() and fields[-1].isidentifier()
    return f"by_{fields[-1]}" if is_named else "comes_first"


def _described(cx: Context, criterion: Criterion) -> py.Expr:
    steps = [_step(cx, step) for step in criterion.key.path]
    options = [py.Part(py.TRUE, "by_length")] * criterion.key.by_length
    return cx.call("descending" if criterion.is_descending else "ascending", *steps, *options)


def _step(cx: Context, step: str | int | Variable | KeyOf) -> py.Expr:
    if isinstance(step, KeyOf):
        return cx.call("KeyOf", cx.variable(step.table))
    return cx.variable(step) if isinstance(step, Variable) else py.constant(step)
