"""Checks that every `break`, `continue` and `goto` has somewhere to go."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..diagnostics import Diagnostic, nearest
from ..source import SourceFile
from ..syntax import tree

if TYPE_CHECKING:
    from .scopes import Scopes


def inner_blocks(statement: tree.Statement) -> list[tree.Block]:
    """The blocks of a statement that belong to the same function."""
    match statement:
        case tree.If(arms, last) | tree.Select(arms, last):
            return [arm.body for arm in arms] + ([last] if last else [])
    return [statement.body] if isinstance(statement, (tree.For, tree.ForRange)) else []


def nested_statements(statements: list[tree.Statement]) -> Iterator[tree.Statement]:
    """The statements, and all inside them that belong to the same function."""
    for statement in statements:
        yield statement
        for block in inner_blocks(statement):
            yield from nested_statements(block.statements)


def returned_by(function: tree.Expression | None) -> list[tree.Expression]:
    """The first value of each `return` of a function literal."""
    body = nested_statements(function.body.statements if type(function) is tree.Function else [])
    return [each.values[0] for each in body if type(each) is tree.Return and each.values]


def check_jumps(block: tree.Block, source: SourceFile, scopes: Scopes) -> list[Diagnostic]:
    bodies = [block, *(function.body for function in scopes.frames)]
    return [error for body in bodies for error in _Jumps(body, source, scopes).errors]


class _Jumps:
    """The jumps of one function."""

    def __init__(self, body: tree.Block, source: SourceFile, scopes: Scopes) -> None:
        self.source = source
        self.scopes = scopes
        self.errors: list[Diagnostic] = []
        self.labels: dict[str, tuple[tree.Block, int]] = {}
        # Each goto, with the place of the statement that holds it in every enclosing block.
        self.gotos: list[tuple[tree.Goto, dict[tree.Block, int]]] = []
        self._collect(body, {}, in_loop=False)
        for goto, path in self.gotos:
            self._check(goto, path)

    def _error(self, code: str, message: str, node: tree.Node, hint: str | None = None) -> None:
        self.errors.append(Diagnostic(code, message, self.source, node.start, node.end, hint))

    def _collect(self, block: tree.Block, path: dict[tree.Block, int], in_loop: bool) -> None:
        for place, statement in enumerate(block.statements):
            path[block] = place
            if isinstance(statement, tree.Goto):
                self.gotos.append((statement, dict(path)))
            elif isinstance(statement, tree.Label):
                if statement.name in self.labels:
                    message = f"label `{statement.name}` is already defined in this function"
                    self._error("duplicate-label", message, statement, "rename one of them")
                self.labels.setdefault(statement.name, (block, place))
            elif isinstance(statement, (tree.Break, tree.Continue)) and not in_loop:
                message = f"`{type(statement).__name__.lower()}` outside a loop"
                self._error("jump-outside-loop", message, statement, "use `return` to leave early")
            for inner in inner_blocks(statement):
                is_loop = isinstance(statement, (tree.For, tree.ForRange))
                self._collect(inner, path, in_loop or is_loop)
        path.pop(block, None)

    def _check(self, goto: tree.Goto, path: dict[tree.Block, int]) -> None:
        if goto.label not in self.labels:
            hint = f"a label before a call needs a semicolon: `{goto.label}: ;`"
            self._error("unknown-label", f"no label `{goto.label}` in this function", goto, hint)
            self.errors[-1] = self.errors[-1].suggesting(
                goto.label, nearest(goto.label, self.labels)
            )
            return
        block, target = self.labels[goto.label]
        if block not in path:
            hint = "a label must be in the same block as the goto, or in one around it"
            self._error("goto-into-block", f"`goto {goto.label}` jumps into a block", goto, hint)
            return
        direct = block.statements[path[block]] is goto
        for skipped in block.statements[path[block] + 1 : target]:
            for name in declared_names(skipped):
                if direct or self._is_used_after(name, block.statements[target]):
                    message = f"`goto {goto.label}` jumps over the declaration of `{name.name}`"
                    self._error("goto-over-declaration", message, goto, "declare it earlier")
                    return

    def _is_used_after(self, name: tree.Name, label: tree.Statement) -> bool:
        variable = self.scopes.variables[name]
        return any(use.start > label.start for use in variable.reads + variable.writes)


def declared_names(statement: tree.Statement) -> list[tree.Name]:
    if isinstance(statement, tree.Declare):
        return statement.names
    return [statement.name] if isinstance(statement, (tree.DeclareFunction, tree.Import)) else []
