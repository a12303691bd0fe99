"""The loops in which a block starts its rows, rewritten so that the harness can schedule them."""

from collections.abc import Iterator
from copy import deepcopy
from typing import TypeGuard

from ...syntax import tree

# What a rewritten block requires: a table of `start` and `finish`, which a Scheduler gives.
SCHEDULER = "leiac:rows"


def starts_row(node: tree.Node) -> TypeGuard[tree.Call]:
    match node:
        case tree.Call(tree.Index(tree.Name("eval"), tree.Constant("case"))):
            return True
    return False


def own_nodes(node: tree.Node) -> Iterator[tree.Node]:
    """The node and those under it, but for the insides of functions and `evaluate` blocks."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, (tree.Function, tree.Evaluate)):
            pending += reversed(tree.children(node))


def row_loops(body: tree.Block) -> list[tree.Statement]:
    """The outermost loops that call `eval.case`, in source order."""
    loops: list[tree.Statement] = []
    for node in own_nodes(body):
        if isinstance(node, (tree.For, tree.ForRange)):
            is_inner = loops and node.start < loops[-1].end
            if not is_inner and any(map(starts_row, own_nodes(node))):
                loops.append(node)
    return loops


def scheduled(body: tree.Block, scheduler: str) -> tree.Block:
    """A copy whose loops hand each row, with its input, to the variable `scheduler`."""
    if not any(map(starts_row, tree.walk(body))):
        return body
    body = deepcopy(body)
    _pass_inputs(body, None)

    def member(name: str) -> tree.Expression:
        return tree.Index(tree.Name(scheduler), tree.Constant(name))

    blocks = [node for node in own_nodes(body) if isinstance(node, tree.Block)]
    for loop in row_loops(body):
        for node in own_nodes(loop):
            if isinstance(node, tree.Perform) and starts_row(node.expression):
                node.expression.callee = member("start")
        around = next(block.statements for block in blocks if loop in block.statements)
        finish = tree.Perform(tree.Call(member("finish"), []), start=loop.start)
        around.insert(around.index(loop) + 1, finish)
    return body


def _pass_inputs(node: tree.Node, item: tree.Name | None) -> None:
    """A row that is given no input gets `item`, the value of the range loop around it."""
    if isinstance(node, (tree.For, tree.Function)):
        item = None
    elif isinstance(node, tree.ForRange):
        item = node.value if node.value and node.value.name != "_" else None
    elif item and starts_row(node) and len(node.arguments) == 2:
        node.arguments.append(tree.Name(item.name, start=node.start, end=node.end))
    for child in tree.children(node):
        _pass_inputs(child, item)
