"""Sequences of statements with their comments, and the jumps among them.

Python has no `goto`. Most are a `break`, a `continue` or a loop in disguise, and are written so.
Any other block with labels becomes a loop that skips to the label named in `jump`, and a jump that
has to leave several Python loops is passed outward through the same variable.
"""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from ...analysis.jumps import nested_statements
from ...analysis.plain_jumps import gotos_to
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context, Loop
from ..layout import Statement


class Lowered(NamedTuple):
    statements: list[Statement]
    # The comments that no statement follows.
    below: py.Comments


def _declares_block(node: tree.Statement) -> bool:
    return isinstance(node, tree.Declare) and isinstance(node.values[-1], tree.TaggedBlock)


def sequence(cx: Context, nodes: list[tree.Statement]) -> Lowered:
    """Statements that hold no label of their own."""
    statements: list[Statement] = []
    above: list[str | None] = []
    for node in nodes:
        lowered = cx.statement(node)
        if cx.facts.inference.classes.is_member(node):  # Its comments went into the class.
            continue
        above += node.above  # Less what has become a docstring.
        if not lowered:
            above += [node.beside] if node.beside else []
            continue
        if above:
            # A block's comment is about the block, not the functions hoisted out of it.
            place = -1 if _declares_block(node) else 0
            lowered[place] = layout.with_comments(lowered[place], above, None)
        if node.beside:
            lowered[-1] = layout.with_comments(lowered[-1], (), node.beside)
        statements += lowered
        above = []
    return Lowered(statements, above)


def _has_jump(node: tree.Statement) -> bool:
    return any(isinstance(each, (tree.Goto, tree.Label)) for each in nested_statements([node]))


def block(cx: Context, node: tree.Block) -> Lowered:
    nodes = node.statements
    marks = [each for each in nodes if type(each) is tree.Label and each not in cx.plain_jumps]
    if len(marks) == 1 and not gotos_to(marks[0].name, nodes[: nodes.index(marks[0])]):
        statements, below = _repeated(cx, nodes, marks[0])
        return Lowered(statements, [*below, *node.below])
    labels = frozenset(each.name for each in marks)
    start = next(p for p, each in enumerate(nodes) if _has_jump(each)) if labels else len(nodes)
    statements, below = sequence(cx, nodes[:start])
    if labels:
        statements += _dispatch(cx, nodes[start:], labels)
    return Lowered(statements, [*below, *node.below])


def _repeated(cx: Context, nodes: list[tree.Statement], label: tree.Label) -> Lowered:
    """A block whose only label is jumped back to: a loop from there to the last such jump."""
    start = nodes.index(label)
    jumping = [place for place, each in enumerate(nodes, 1) if gotos_to(label.name, [each])]
    if not jumping:
        return sequence(cx, nodes)
    before, above = sequence(cx, nodes[: start + 1])
    cx.enter_loop(Loop(labels=frozenset([label.name]), restarts=True))
    body, below = sequence(cx, nodes[start + 1 : jumping[-1]])
    match last := nodes[jumping[-1] - 1]:
        case tree.Goto() if last not in cx.plain_jumps:
            body = body if last.above or last.beside else body[:-1]
        case tree.If([tree.Branch(_, tree.Block([tree.Goto(above=(), beside=None)], ()))], None):
            body[-1] = layout.break_unless(body[-1])
        case _:
            body.append(layout.simple(cst.Break()))
    loop = layout.while_(py.TRUE, body, layout.Origin(above=above), below)
    onward = leave_loop(cx)
    after, below = sequence(cx, nodes[jumping[-1] :])
    return Lowered([*before, loop, *onward, *after], below)


def _jump(cx: Context) -> py.Expr:
    cx.function.jumps = True
    return py.name(cx.names.shared("jump"))


def _jumping_to(cx: Context, targets: list[str | None]) -> py.Expr:
    if len(targets) > 1:
        return py.compare(_jump(cx), "in", py.tuple_display([*map(py.constant, targets)]))
    return py.compare(_jump(cx), "is" if targets == [None] else "==", py.constant(targets[0]))


def _dispatch(cx: Context, nodes: list[tree.Statement], labels: frozenset[str]) -> list[Statement]:
    cx.enter_loop(Loop(labels=labels))
    starts = sorted({0, *(place for place, each in enumerate(nodes) if type(each) is tree.Label)})
    sections: list[Statement] = []
    for start, end in zip(starts, [*starts[1:], len(nodes)], strict=True):
        first = nodes[start]
        targets: list[str | None] = [None, first.name] if type(first) is tree.Label else [None]
        arrival = [layout.assign(_jump(cx), py.NONE)] if len(targets) > 1 else []
        statements, below = sequence(cx, nodes[start:end])
        sections.append(layout.if_(_jumping_to(cx, targets), arrival + statements, below=below))
    loop = layout.while_(py.TRUE, [*sections, layout.simple(cst.Break())], layout.NOWHERE)
    return [loop, *leave_loop(cx)]


def _arrives(target: str, loop: Loop) -> bool:
    return not loop.labels if target in ("break", "continue") else target in loop.labels


def _act(cx: Context, target: str) -> list[Statement]:
    """Carry out a jump whose loop is the innermost one."""
    if target == "break":
        return [layout.simple(cst.Break(), cx.here)]
    post = cx.function.loops[-1].post
    return [*(cx.statement(post) if post else []), layout.simple(cst.Continue(), cx.here)]


def jump(cx: Context, node: tree.Break | tree.Continue | tree.Goto) -> list[Statement]:
    target = node.label if isinstance(node, tree.Goto) else type(node).__name__.lower()
    target, loop = cx.plain_jumps.get(node, target), cx.function.loops[-1]
    if _arrives(target, loop) and (loop.restarts or not loop.labels):
        return _act(cx, target)
    if not _arrives(target, loop):
        loop.exits[target] = None
    onward = _act(cx, target if _arrives(target, loop) else "break")
    return [layout.assign(_jump(cx), py.constant(target), cx.here), *onward]


def leave_loop(cx: Context) -> list[Statement]:
    """End the innermost Python loop, and pass on the jumps that left it."""
    exits = cx.function.loops.pop().exits
    statements: list[Statement] = []
    passed: list[str | None] = []
    for target in exits:
        outer = cx.function.loops[-1]
        if _arrives(target, outer):
            dispatches = outer.labels and not outer.restarts
            done = [] if dispatches else [layout.assign(_jump(cx), py.NONE)]
            statements.append(layout.if_(_jumping_to(cx, [target]), done + _act(cx, target)))
        else:
            outer.exits[target] = None
            passed.append(target)
    if passed:
        statements.append(layout.if_(_jumping_to(cx, passed), _act(cx, "break")))
    return statements
