"""`for` loops. One becomes Python's `for` wherever that is proven the same."""

import libcst as cst

from ...analysis import idioms
from ...analysis.idioms import Counter
from ...analysis.jumps import nested_statements
from ...analysis.kinds import INT, NIL
from ...analysis.narrowing.intervals import POSITIVE
from ...analysis.tables import Form
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context, Loop
from ..layout import Statement
from . import assignments, blocks, logic, operators, tables
from .stdlib import scalars

_ONE = py.constant(1)


def _python_for(
    cx: Context, names: list[tree.Name | None], source: py.Expr, body: tree.Block
) -> list[Statement]:
    """`None` among the names stands for a value that the loop ignores."""
    found, cells = assignments.declared(cx, [name for name in names if name])
    remaining = iter(found)
    ignored = cx.names.ignored(cx.function.frame) if None in names else ""
    targets = [next(remaining) if name else py.name(ignored) for name in names]
    cx.enter_loop(Loop())
    statements, below = blocks.block(cx, body)
    loop = layout.for_(assignments.together(targets), source, cells + statements, cx.here, below)
    return [loop, *blocks.leave_loop(cx)]


def for_(cx: Context, node: tree.For) -> list[Statement]:
    counter = cx.facts.inference.counters[node]
    if counter is not None and counter.variable.declaration is not None:
        if (walk := _list_walk(cx, node, counter)) is not None:
            return walk
        if (counted := _counted(cx, node, counter)) is not None:
            is_used = any(each.start >= node.body.start for each in counter.variable.reads)
            name = counter.variable.declaration if is_used else None
            return _python_for(cx, [name], counted, node.body)
    return _while(cx, node)


def _list_walk(cx: Context, node: tree.For, counter: Counter) -> list[Statement] | None:
    """A loop over all of a list that starts with `item := list[i]`, as one over its items."""
    match node.body.statements:
        case [tree.Declare([item], [tree.Index(items) as read]) as first, *rest]:
            pass
        case _:
            return None
    whole = idioms.is_integer(counter.start, 1) and counter.operator == "<="
    if not whole or cx.facts.inference.in_bounds.get(read) is not node or first.beside:
        return None
    if cx.facts.tables.form(items) is not Form.LIST or cx.kind(items).may_be(NIL) or first.above:
        return None
    body = tree.Block(rest, node.body.below)
    if all(each.start < first.end for each in counter.variable.reads):
        return _python_for(cx, [item], cx.value(items), body)
    numbered = cx.builtin("enumerate", cx.value(items), _ONE)
    return _python_for(cx, [counter.variable.declaration, item], numbered, body)


def _counted(cx: Context, node: tree.For, counter: Counter) -> py.Expr | None:
    loops, step = cx.facts.loops, counter.step
    if not cx.kind(counter.start).only(INT) or not cx.kind(step).only(INT):
        return None
    if not cx.facts.ranges.is_in(step, POSITIVE) or not cx.facts.purity.is_inert(step):
        return None
    if not loops.is_invariant(counter.bound, node) or not loops.is_invariant(step, node):
        return None
    by_one = not counter.falls and idioms.is_integer(step, 1)
    if not cx.kind(counter.bound).only(INT):
        if not by_one or counter.operator != "<=":
            return None
        return cx.call("up_to", cx.value(counter.start), cx.value(counter.bound))
    beyond = {"<=": 1, ">=": -1}.get(counter.operator, 0)
    arguments = [cx.value(counter.start), operators.shifted(cx, counter.bound, beyond)]
    if not by_one:
        arguments.append(py.negative(cx.value(step)) if counter.falls else cx.value(step))
    elif idioms.is_integer(counter.start, 0):
        del arguments[0]
    return cx.builtin("range", *arguments)


def _while(cx: Context, node: tree.For) -> list[Statement]:
    opening = cx.statement(node.init) if node.init else []
    test = py.TRUE if node.condition is None else logic.condition(cx, node.condition)
    # A function in the condition is a new one for each pass.
    guard, cx.hoisted = cx.hoisted, []
    if guard or (test is not py.TRUE and _joins_text(cx, node.body)):
        guard.append(layout.if_(py.negation(test), [layout.simple(cst.Break())], cx.here))
        test = py.TRUE
    cx.enter_loop(Loop(node.post))
    statements, below = blocks.block(cx, node.body)
    if node.post is not None and not idioms.is_terminal(node.body, cx.scopes):
        statements += cx.statement(node.post)
    loop = layout.while_(test, guard + statements, cx.here, below)
    return [*opening, loop, *blocks.leave_loop(cx)]


def _joins_text(cx: Context, body: tree.Block) -> bool:
    """Python 3.11 extends a string in place only in a loop that ends in a plain jump back."""
    return any(
        isinstance(each, tree.Assign)
        and isinstance(each.values[0], tree.Concat)
        and idioms.same_place(each.targets[0], each.values[0].parts[0], cx.scopes)
        for each in nested_statements(body.statements)
    )


def for_range(cx: Context, node: tree.ForRange) -> list[Statement]:
    match scalars.call_of(cx, node.source):
        case "string.gmatch", [text, pattern] if node.value is None:
            found = cx.call("matches", cx.value(text), cx.value(pattern))
            return _python_for(cx, [node.key], found, node.body)
    how, walked = idioms.walk_of(node, cx.scopes)
    form = cx.facts.tables.form(walked)
    source = cx.results(walked) if how == "range" and not form else cx.value(walked)
    walker = "each" if how == "range" else how
    if form and cx.kind(walked).may_be(NIL):
        source = cx.call("table_or_error", cx.helper(walker), source)
    names = [node.key, node.value]
    key = cx.scopes.variables[node.key]
    only_values = node.value is not None and not key.reads and not key.writes
    steady = bool(form) and cx.facts.loops.keeps_keys(walked, node)
    is_dense = cx.facts.inference.known.each_of(walked) and not cx.kind(walked).may_be(NIL)
    is_plain_list = form is Form.LIST and not tables.has_holes(cx, walked)
    if is_dense or (is_plain_list and (steady or how == "ipairs")):
        if only_values:
            return _python_for(cx, [node.value], source, node.body)
        return _python_for(cx, names, cx.builtin("enumerate", source, _ONE), node.body)
    if form is Form.DICT and steady:
        if node.value is None:
            return _python_for(cx, [node.key], source, node.body)
        view = py.method(source, "values" if only_values else "items")
        return _python_for(cx, names[1:] if only_values else names, view, node.body)
    if form is Form.DICT:
        source = cx.call("entries", source)
    elif form is Form.ARRAY:
        source = py.method(source, "ipairs" if how == "ipairs" else "pairs")
    else:
        table = cx.call("as_table", source) if form is Form.LIST else source
        source = cx.call(walker, table)
    return _python_for(cx, names, source, node.body)
