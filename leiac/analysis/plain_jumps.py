"""The `goto` statements that are a `break` or a `continue` under another name."""

from collections.abc import Iterator

from ..syntax import tree
from .jumps import inner_blocks, nested_statements

_LOOPS = (tree.For, tree.ForRange)


def plain_jumps(block: tree.Block) -> dict[tree.Node, str]:
    """ "break" or "continue" for each such `goto`, and for each label that no other one needs."""
    found: dict[tree.Node, str] = {}
    for node in tree.walk(block):
        if isinstance(node, _LOOPS) and node.body.statements:
            found |= _as_jump("continue", node.body.statements[-1], node.body, node.body)
        elif type(node) is tree.Block:
            for loop, following in zip(node.statements, node.statements[1:], strict=False):
                if isinstance(loop, _LOOPS):
                    found |= _as_jump("break", following, loop.body, node)
    return found


def gotos_to(label: str, statements: list[tree.Statement]) -> list[tree.Statement]:
    nested = nested_statements(statements)
    return [each for each in nested if type(each) is tree.Goto and each.label == label]


def _as_jump(
    jump: str, label: tree.Statement, body: tree.Block, holder: tree.Block
) -> dict[tree.Node, str]:
    if type(label) is not tree.Label:
        return {}
    gotos, direct = gotos_to(label.name, holder.statements), set(_outside_loops(body))
    plain = [each for each in gotos if each in direct]
    return dict.fromkeys([*plain, label] if plain == gotos else plain, jump)


def _outside_loops(block: tree.Block) -> Iterator[tree.Statement]:
    for statement in block.statements:
        yield statement
        for inner in () if isinstance(statement, _LOOPS) else inner_blocks(statement):
            yield from _outside_loops(inner)
