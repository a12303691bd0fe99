"""`if`, `select`, and the statements that are one call."""

import libcst as cst

from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context
from ..layout import Origin, Statement
from . import assignments, blocks, calls, logic
from .stdlib import discarding

_Arm = tuple[py.Expr, blocks.Lowered, Origin]


def _chain(arms: list[_Arm], last: blocks.Lowered | None) -> cst.If:
    tail: cst.If | cst.Else | None = None
    if last and any(last):
        tail = cst.Else(layout.suite(last.statements, below=last.below))
    for test, (statements, below), origin in reversed(arms):
        tail = layout.if_(test, statements, origin, tail, below)
    assert isinstance(tail, cst.If)
    return tail


def _merged(branch: tree.Branch, is_last: bool) -> tuple[list[tree.Expression], tree.Block]:
    """The conditions of an `if` that holds nothing but another, which linters want joined."""
    conditions, body = [branch.condition], branch.body
    while is_last and not body.below:
        match body.statements:
            case [tree.If([inner], None, above=(), beside=None)]:
                conditions.append(inner.condition)
                body = inner.body
            case _:
                break
    return conditions, body


def if_(cx: Context, node: tree.If) -> list[Statement]:
    arms = []
    for branch in node.branches:
        cx.line = cx.source.line_of(branch.start)
        cx.descend(1)
        is_last = branch is node.branches[-1] and node.otherwise is None
        conditions, body = _merged(branch, is_last)
        if not all(map(cx.facts.purity.is_inert, conditions[1:])):  # An error names its own line.
            conditions, body = [branch.condition], branch.body
        test = py.both(*[logic.condition(cx, each) for each in conditions])
        arms.append((test, blocks.block(cx, body), cx.here))
    last = blocks.block(cx, node.otherwise) if node.otherwise else None
    cx.descend(-len(arms))
    return [_chain(arms, last)]


def perform(cx: Context, node: tree.Perform) -> list[Statement]:
    return [discarding.statement(cx, node.expression)]


def later(cx: Context, node: tree.Defer | tree.Go) -> list[Statement]:
    if type(node.call) is tree.Call:
        cx.hints[node.call.callee] = "task" if isinstance(node, tree.Go) else "clean_up"
        cx.unheard.add(node.call.callee)
    function, arguments = calls.operands(cx, node.call)
    starter = cx.helper("go") if isinstance(node, tree.Go) else py.name("defer")
    return [layout.perform(py.call(starter, [function, *arguments]), cx.here)]


def send(cx: Context, node: tree.Send) -> list[Statement]:
    return [layout.perform(cx.call("send", cx.value(node.channel), cx.value(node.value)), cx.here)]


def receive(cx: Context, node: tree.Receive) -> py.Expr:
    return cx.call("receive", cx.value(node.channel))


def make_channel(cx: Context, node: tree.MakeChannel) -> py.Expr:
    return cx.call("make_channel", *map(cx.value, filter(None, [node.capacity])))


def select(cx: Context, node: tree.Select) -> list[Statement]:
    operations = [
        cx.call(
            "Receive" if case.value is None else "Send",
            *map(cx.value, filter(None, (case.channel, case.value))),
        )
        for case in node.cases
    ]
    default = [py.Part(py.TRUE, "default")] if node.default else []
    choosing = cx.call("choose", *operations, *default)
    if not node.cases:
        rest = blocks.block(cx, node.default).statements if node.default else []
        return [layout.perform(choosing, cx.here), *rest]
    chosen = py.name(cx.temporary("chosen"))
    arms = []
    for place, case in enumerate(node.cases):
        targets, cells = assignments.declared(cx, case.names)
        received = [
            layout.assign(target, py.subscript(chosen, py.constant(position)))
            for position, target in enumerate(targets, 1)
        ]
        statements, below = blocks.block(cx, case.body)
        test = py.compare(py.subscript(chosen, py.constant(0)), "==", py.constant(place))
        arms.append((test, blocks.Lowered(received + cells + statements, below), cx.here))
    last = blocks.block(cx, node.default) if node.default else None
    return [layout.assign(chosen, choosing, cx.here), _chain(arms, last)]
