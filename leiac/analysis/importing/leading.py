"""Finds a file's leading statements, which stay at module level since they have no side effect."""

from collections.abc import Iterable

from ...syntax import tree
from .. import library
from ..jumps import declared_names, inner_blocks
from ..scopes import Scopes, Variable
from .effects import Effects, executed

_FILE_CONTROL = (tree.Return, tree.Defer, tree.Goto, tree.Label)


def leading_count(statements: list[tree.Statement], effects: Effects) -> int:
    """How many of the file's statements lead. The rest become `main()`."""
    count, scopes = quiet_count(statements, effects), effects.scopes
    # Loops are slow at module level, so they lead only for the sake of a later agent or tool.
    defined = next((p for p in range(count, 0, -1) if definitions([statements[p - 1]], scopes)), 0)
    count = next((p for p in range(defined, count) if inner_blocks(statements[p])), count)
    while defined < count < len(statements) and _is_working_state(statements[count - 1], scopes):
        count -= 1
    return count


def quiet_count(statements: list[tree.Statement], effects: Effects) -> int:
    """How many statements come before the first that may act, or that needs to be in a function."""
    for place, statement in enumerate(statements):
        parts = executed(statement) if inner_blocks(statement) else [statement]
        if any(isinstance(node, _FILE_CONTROL) for node in parts):
            return effects.quiet_count(statements[:place])
    return effects.quiet_count(statements)


def definitions(statements: Iterable[tree.Statement], scopes: Scopes) -> set[Variable]:
    """The file's own variables to which the statements give an agent, tools or a shape."""
    variables = {
        scopes.variable_of(target)
        for statement in statements
        for node in executed(statement)
        if isinstance(node, (tree.Declare, tree.Assign))
        for target, value in zip(tree.children(node), node.values, strict=False)
        if library.is_definition(value, scopes)
    }
    return {each for each in variables if each and each.top_level}


def _is_working_state(statement: tree.Statement, scopes: Scopes) -> bool:
    """Whether it only sets variables that change later, and are quicker as locals of `main`."""
    if isinstance(statement, (tree.Assign, tree.Update)):
        targets = statement.targets if isinstance(statement, tree.Assign) else [statement.target]
        names = [target for target in targets if isinstance(target, tree.Name)]
    else:
        names = declared_names(statement)
    variables = [scopes.variables[name] for name in names]
    return bool(variables) and all(each.writes and not each.captured for each in variables)
