"""The declarations of the leading run that only `main` needs, which become its locals."""

from collections import Counter

from ...syntax import tree
from ..scopes import Scopes
from .exported import Interface

_LITERAL = (tree.Constant, tree.TableLiteral, tree.Field)


def only_for_main(
    leading: list[tree.Statement], main: list[tree.Statement], scopes: Scopes, interface: Interface
) -> list[tree.Statement]:
    """Each has a literal value, so it cannot matter when it runs."""
    if not main or type(main[-1]) is tree.Return:
        return []
    public = {*interface.bearers, *(variable for variable, _ in interface.aliases.values())}
    mentions = Counter(scopes.variable_of(node) for each in leading for node in tree.walk(each))

    def is_local(statement: tree.Statement) -> bool:
        match statement:
            case tree.Declare(names, values) if all(map(_is_literal, values)):
                return all(
                    variable not in public and mentions[variable] == 1 and not variable.used_early
                    for variable in map(scopes.variables.__getitem__, names)
                )
        return False

    return [*filter(is_local, leading)]


def _is_literal(value: tree.Node) -> bool:
    return all(isinstance(node, _LITERAL) for node in tree.walk(value))
