"""The fields that a library's last statement returns, which Python imports by name."""

from __future__ import annotations

from collections.abc import Iterator

from leia_runtime.values.names import python_name

from ..syntax import tree
from . import idioms
from .library import field_name
from .scopes import Scopes


def exported_fields(block: tree.Block, scopes: Scopes) -> dict[str, tree.Expression | None]:
    """Each field's identifier and its value, which is None if it is given several."""
    fields: dict[str, tree.Expression | None] = {}
    match block.statements:
        case [*_, tree.Return([returned])]:
            for key, value in _entries(returned, block, scopes):
                if (name := field_name(key)) is not None:
                    identifier = python_name(name)
                    fields[identifier] = None if identifier in fields else value
    return fields


def _entries(
    table: tree.Expression | None, block: tree.Block, scopes: Scopes
) -> Iterator[tuple[tree.Expression | None, tree.Expression | None]]:
    if type(table) is tree.TableLiteral:
        yield from ((field.key, field.value) for field in table.fields)
    elif type(table) is tree.Name and table in scopes.variables:
        if type(initial := scopes.variables[table].initial) is tree.TableLiteral:
            yield from _entries(initial, block, scopes)
        for node in (each for each in tree.walk(block) if isinstance(each, tree.Assign)):
            for target in node.targets:
                if type(target) is tree.Index and idioms.same_place(
                    table, target.container, scopes
                ):
                    yield target.key, node.values[0] if len(node.targets) == 1 else None
