"""`ok, value := pcall(f, x)` as a `try` statement."""

from ...analysis.kinds import FLOAT, OWN_FUNCTION
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context
from ..layout import Statement
from ..python_limits import MAX_NESTED_LOOPS
from .stdlib import scalars

# A `try` and its handler take some of the blocks that Python allows a function.
_MOST_LOOPS_AROUND = MAX_NESTED_LOOPS - 5


def is_attempt(cx: Context, node: tree.Declare) -> bool:
    if len(node.values) != 1 or len(node.names) < 2 or len(cx.function.loops) > _MOST_LOOPS_AROUND:
        return False
    match scalars.call_of(cx, node.values[0]):
        case "pcall", [function, *_]:
            return cx.kind(function).only(OWN_FUNCTION)
    return False


def _may_overflow(cx: Context, operand: tree.Expression) -> bool:
    """Arithmetic on numbers counts as inert, but a huge integer fails to become a float."""
    parts = () if type(operand) is tree.Function else tree.walk(operand)
    return any(type(each) is tree.Binary and cx.kind(each).may_be(FLOAT) for each in parts)


def attempt(cx: Context, node: tree.Declare, targets: py.Expr) -> list[Statement]:
    call, wanted = node.values[0], len(node.names) - 1
    assert isinstance(call, tree.Call)
    steps, operands = [], []
    # What fails in an argument is not caught, so it is evaluated first.
    risky = {each for each in call.arguments if _may_overflow(cx, each)}
    all_inert = not risky and all(map(cx.facts.purity.is_inert, call.arguments))
    for operand in call.arguments:
        value = cx.value(operand)
        is_steady = cx.facts.purity.is_steady(operand) and operand not in risky
        if not (all_inert or is_steady or type(operand) is tree.Function):
            kept = py.name(cx.temporary("argument"))
            steps.append(layout.assign(kept, value, cx.here))
            value = kept
        operands.append(value)
    results = py.call(operands[0], operands[1:])
    if {site.width for site in cx.kind(call.arguments[0]).functions} != {wanted}:
        count = [py.constant(wanted)] * (wanted > 1)
        results = cx.call("take" if count else "first", *count, results)
    succeeded = py.tuple_display([py.TRUE, py.Part(results, star="*" * (wanted > 1))])
    raised = cx.temporary("raised")
    error = cx.call("caught", py.name(raised))
    failed = py.tuple_display([py.FALSE, error, *[py.NONE] * (wanted - 1)])
    body, handler = ([layout.assign(targets, each, cx.here)] for each in (succeeded, failed))
    return [*steps, layout.try_(body, cx.names.helper("Catchable"), raised, handler, cx.here)]
