"""The loops in which a block starts its rows, rewritten so that the harness can schedule them."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from itertools import zip_longest
from typing import NamedTuple, TypeGuard

from ...syntax import tree

# What a rewritten block requires: a table of the functions `start`, `wait` and `finish`.
SCHEDULER = "leiac:rows"


class Edits(NamedTuple):
    """What lets rows share variables, by offsets into the source."""

    # For each call of `eval.case`, the variables of which its row gets a copy.
    copies: dict[int, set[str]]
    # The names before which a row waits for the earlier ones.
    waits: set[int]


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
    """The outermost loops that call `eval.case`, in source order. A lone call counts as one."""
    loops: list[tree.Statement] = []
    for node in own_nodes(body):
        if isinstance(node, (tree.For, tree.ForRange)) or _is_row_statement(node):
            is_inner = loops and node.start < loops[-1].end
            if not is_inner and any(map(starts_row, own_nodes(node))):
                loops.append(node)
    return loops


def _is_row_statement(node: tree.Node | None) -> TypeGuard[tree.Perform]:
    return isinstance(node, tree.Perform) and starts_row(node.expression)


def scheduled(body: tree.Block, scheduler: str, edits: Edits) -> tree.Block:
    """A copy whose loops hand each row, with its input, to the variable `scheduler`."""
    body = deepcopy(body)
    _pass_inputs(body, None)
    loops = set(row_loops(body))
    rows = {node for loop in loops for node in own_nodes(loop) if _is_row_statement(node)}

    def call(name: str, arguments: list[tree.Expression], place: tree.Node) -> tree.Statement:
        member = tree.Index(tree.Name(scheduler), tree.Constant(name))
        start, end = place.start, place.end
        return tree.Perform(
            tree.Call(member, arguments, start=start, end=end), start=start, end=end
        )

    def rewritten(statements: list[tree.Statement]) -> Iterator[tree.Statement]:
        for each, following in zip_longest(statements, statements[1:]):
            if _mentions(each, edits.waits):
                yield call("wait", [], each)
            if each in rows and isinstance(row := each.expression, tree.Call):
                start = call("start", row.arguments, each)
                yield _with_copies(start, sorted(edits.copies.get(row.start, ())))
            else:
                yield each
            # Lone calls that follow one another run together.
            if each in loops and not (each in rows and following in rows):
                yield call("finish", [], each)

    for block in [node for node in tree.walk(body) if isinstance(node, tree.Block)]:
        block.statements = [*rewritten(block.statements)]
    return body


def _mentions(node: tree.Node, offsets: set[int]) -> bool:
    """Whether a name outside the node's inner blocks stands at one of the offsets."""
    if isinstance(node, tree.Name):
        return node.start in offsets
    inner = (each for each in tree.children(node) if not isinstance(each, tree.Block))
    return any(_mentions(each, offsets) for each in inner)


def _with_copies(statement: tree.Statement, names: list[str]) -> tree.Statement:
    """`if true { i := i; statement }`"""
    if not names:
        return statement
    at = statement.start
    placed = partial(tree.Name, start=at, end=at)  # Analysis finds a loop's uses by their offsets.
    copies = [tree.Declare([placed(name)], [placed(name)], start=at) for name in names]
    scope = tree.Branch(tree.Constant(True), tree.Block([*copies, statement]), start=at)
    return tree.If([scope], None, start=at)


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
