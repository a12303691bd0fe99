"""Sequences of statements with their comments, and the jumps among them.

Python has no `goto`. Most are a `break`, a `continue`, an `if` or a loop in disguise, and are
written so. A block whose jumps cross becomes a loop that skips to the label named in `jump`, and a
jump that has to leave several Python loops is passed outward through the same variable.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import libcst as cst

from ...analysis.jumps import nested_statements
from ...analysis.plain_jumps import gotos_to
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context, Loop
from ..layout import Statement

# In place of "break" or "continue", for a `goto` whose work an `if` around later statements does.
_FALL_THROUGH = "pass"


class Lowered(NamedTuple):
    statements: list[Statement]
    # The comments that no statement follows.
    below: py.Comments


class _Span(NamedTuple):
    """The places in a block of the statements that hold the jumps one way to a label."""

    start: int
    end: int
    label: str
    lower: Callable[[Context, list[tree.Statement], str], Lowered]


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
    spans = sorted(_spans(set(marks), nodes)) if marks else []
    if any(one.end > other.start for one, other in pairwise(spans)):
        start = next(place for place, each in enumerate(nodes) if _has_jump(each))
        statements, below = sequence(cx, nodes[:start])
        statements += _dispatch(cx, nodes[start:], frozenset(each.name for each in marks))
        return Lowered(statements, [*below, *node.below])
    pieces, done = [], 0
    for start, end, label, lower in spans:
        pieces += [sequence(cx, nodes[done:start]), lower(cx, nodes[start:end], label)]
        done = end
    statements, below = _joined([*pieces, sequence(cx, nodes[done:])])
    return Lowered(statements, [*below, *node.below])


def _joined(pieces: list[Lowered]) -> Lowered:
    statements: list[Statement] = []
    above: list[str | None] = []
    for piece in pieces:
        if piece.statements:
            first, *others = piece.statements
            statements += [layout.with_comments(first, above, None), *others]
            above = []
        above += piece.below
    return Lowered(statements, above)


def _spans(marks: set[tree.Label], nodes: list[tree.Statement]) -> Iterator[_Span]:
    """From the first jump forward to each label, and from the label to the last jump back."""
    jumping: defaultdict[str, list[int]] = defaultdict(list)
    for place, node in enumerate(nodes):
        for each in nested_statements([node]):
            if type(each) is tree.Goto:
                jumping[each.label].append(place)
    for place, node in enumerate(nodes):
        if type(node) is tree.Label and node in marks and (places := jumping[node.name]):
            if places[0] < place:
                yield _Span(places[0], place, node.name, _skipped)
            if places[-1] > place:
                yield _Span(place + 1, places[-1] + 1, node.name, _repeated)


def _repeated(cx: Context, nodes: list[tree.Statement], label: str) -> Lowered:
    """Statements that jump back to their start, as a loop."""
    cx.enter_loop(Loop(labels=frozenset([label]), arrival="continue"))
    body, below = sequence(cx, nodes)
    match last := nodes[-1]:
        case tree.Goto():
            body = body if last.above or last.beside else body[:-1]
        case tree.If([tree.Branch(_, tree.Block([tree.Goto(above=(), beside=None)], ()))], None):
            body[-1] = layout.break_unless(body[-1])
        case _:
            body.append(layout.simple(cst.Break()))
    return Lowered([layout.while_(py.TRUE, body, layout.NOWHERE, below), *leave_loop(cx)], ())


def _skipped(cx: Context, nodes: list[tree.Statement], label: str) -> Lowered:
    """Statements that jump to their end, as an `if`, or else as a loop that runs once."""
    first, *rest = nodes
    gotos = gotos_to(label, nodes)
    # Linters want an `if` that holds nothing but another joined to it.
    if len(gotos) == 1 and [type(each) for each in rest] not in ([], [tree.If]):
        match first:
            case tree.Goto():
                cx.plain_jumps[first] = _FALL_THROUGH
                comments, (body, below) = sequence(cx, [first]).below, sequence(cx, rest)
                never = layout.if_(
                    py.constant(False), body, layout.Origin(0, comments), None, below
                )
                return Lowered([never], ())
            case tree.If([tree.Branch(_, tree.Block([*_, last]))], None) if last is gotos[0]:
                cx.plain_jumps[last] = _FALL_THROUGH
                *hoisted, test = sequence(cx, [first]).statements
                return Lowered([*hoisted, layout.otherwise(test, *sequence(cx, rest))], ())
    cx.enter_loop(Loop(labels=frozenset([label]), arrival="break"))
    body, below = sequence(cx, nodes)
    if not isinstance(nodes[-1], (tree.Goto, tree.Return, tree.Break, tree.Continue)):
        body.append(layout.simple(cst.Break()))
    return Lowered([layout.while_(py.TRUE, body, layout.NOWHERE, below), *leave_loop(cx)], ())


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
    if "break" in (target, cx.function.loops[-1].arrival):
        return [layout.simple(cst.Break(), cx.here)]
    post = cx.function.loops[-1].post
    return [*(cx.statement(post) if post else []), layout.simple(cst.Continue(), cx.here)]


def jump(cx: Context, node: tree.Break | tree.Continue | tree.Goto) -> list[Statement]:
    target = node.label if isinstance(node, tree.Goto) else type(node).__name__.lower()
    if (target := cx.plain_jumps.get(node, target)) == _FALL_THROUGH:
        return []
    loop = cx.function.loops[-1]
    if _arrives(target, loop) and (loop.arrival or not loop.labels):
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
            dispatches = outer.labels and not outer.arrival
            done = [] if dispatches else [layout.assign(_jump(cx), py.NONE)]
            statements.append(layout.if_(_jumping_to(cx, [target]), done + _act(cx, target)))
        else:
            outer.exits[target] = None
            passed.append(target)
    if passed:
        statements.append(layout.if_(_jumping_to(cx, passed), _act(cx, "break")))
    return statements
