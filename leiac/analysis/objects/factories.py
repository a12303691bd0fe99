"""Writes out the calls of a function that only makes classes, so that each reads as an idiom.

    func class(parent) { c := {}; c.__index = c; return setmetatable(c, parent) }
    Dog := class(Animal)

becomes `Dog := {}; Dog.__index = Dog; setmetatable(Dog, Animal)`.
"""

from collections.abc import Iterator, Set
from typing import TypeVar

from leia_runtime import truthy

from ...syntax import tree
from .. import library
from ..scopes import Scopes, Variable
from ..twins.classes import may_copy

N = TypeVar("N", bound=tree.Node)


class _NotAFactory(Exception):
    pass


def written_out(block: tree.Block, scopes: Scopes) -> tuple[tree.Block, set[str]]:
    """The file with each such call replaced, and the names of the classes that they made."""
    made: set[Variable] = set()
    replaced: set[tree.Node] = set()
    statements: list[tree.Statement] = []
    for statement in block.statements:
        try:
            call = _Call(statement, scopes, made)
            statements += call.statements()
        except _NotAFactory:
            statements.append(statement)
        else:
            made.add(call.made)
            replaced.add(call.callee)
    factories = filter(None, set(map(scopes.variable_of, replaced)))
    unused = {each.declaration for each in factories if replaced.issuperset(each.reads)}
    kept = [each for each in statements if not _declares_only(each, unused)]
    return tree.Block(kept, block.below), {each.name for each in made}


def _declares_only(statement: tree.Statement, names: Set[tree.Name | None]) -> bool:
    parts = list(tree.children(statement))
    return len(parts) == 2 and parts[0] in names


def _need(condition: object) -> None:
    if not condition:
        raise _NotAFactory


class _Call:
    """`Name := factory(arguments)`, where each argument is a constant or an earlier table."""

    def __init__(self, statement: tree.Statement, scopes: Scopes, earlier: set[Variable]) -> None:
        match statement:
            case tree.Declare([name], [tree.Call(tree.Name() as callee, arguments) as call]):
                factory = scopes.variable_of(callee)
            case _:
                raise _NotAFactory
        match function := factory and factory.fixed_value:
            case tree.Function(parameters, False, _, tree.Block([tree.Declare([own], [_]), *_])):
                _need(function.end <= statement.start and may_copy(function, scopes))
            case _:
                raise _NotAFactory
        self._statement, self._scopes, self._body = statement, scopes, function.body.statements
        self.callee, self.made, self._own = callee, scopes.variables[name], scopes.variables[own]
        _need(self.made.fixed_value is call and len(arguments) <= len(parameters))
        _need(self._own.name not in (each.name for each in parameters))
        _need(all(self._is_settled(each, earlier) for each in arguments))
        given = [*arguments, *[tree.Constant(None)] * (len(parameters) - len(arguments))]
        self._values = {scopes.variables[at]: to for at, to in zip(parameters, given, strict=True)}
        self._values[self._own] = name
        inner = filter(None, map(scopes.variable_of, tree.walk(function)))
        hiding = {each.name for each in inner if not each.top_level and each not in self._values}
        _need(hiding.isdisjoint(getattr(each, "name", None) for each in self._values.values()))
        _need(not any(each.writes for each in self._values))

    def _is_settled(self, argument: tree.Expression, earlier: set[Variable]) -> bool:
        variable = self._scopes.variable_of(argument)
        value = variable and variable.fixed_value
        is_table = type(value) is tree.TableLiteral and value.end <= self._statement.start
        return type(argument) is tree.Constant or is_table or variable in earlier

    def statements(self) -> list[tree.Statement]:
        match self._body:
            case [tree.Declare(_, [table]), *steps, tree.Return([result])]:
                literal = self._linked(table) or table
                _need(type(literal) is tree.TableLiteral and self._is_plain(literal))
            case _:
                raise _NotAFactory
        if not self._is_own(result):
            steps.append(tree.Perform(result))
        first = tree.shallow_copy(self._statement)
        first.values = [self._copy(table)]
        return [first, *map(self._copy, self._taken(steps))]

    def _is_own(self, node: tree.Expression | None) -> bool:
        return self._scopes.variable_of(node) is self._own

    def _linked(self, node: tree.Expression) -> tree.Expression | None:
        """The table that a call of `setmetatable` is given."""
        match node:
            case tree.Call(callee, [table, metatable]) if self._is_plain(metatable):
                if library.builtin_name(callee, self._scopes) == "setmetatable":
                    return table
        return None

    def _meaning(self, node: tree.Expression) -> tree.Expression:
        variable = self._scopes.variable_of(node)
        return self._values.get(variable, node) if variable else node

    def _is_plain(self, node: tree.Expression) -> bool:
        """Whether it runs no code."""
        if type(node) is tree.TableLiteral:
            fields = library.named_fields(node)
            return fields is not None and all(
                self._is_plain(each.value) and not each.refuses_nil for each in fields.values()
            )
        is_literal = isinstance(node, (tree.Constant, tree.Function))
        return is_literal or self._scopes.variable_of(node) in self._values

    def _taken(self, steps: list[tree.Statement]) -> Iterator[tree.Statement]:
        """The steps that change the class, with each `if` decided."""
        for step in steps:
            match step:
                case tree.Assign([tree.Index(table, tree.Constant(str()))], [value]):
                    _need(self._is_own(table) and self._is_plain(value))
                    yield step
                case tree.Perform(call) if self._is_own(self._linked(call)):
                    yield step
                case tree.If([branch], otherwise):
                    chosen = branch.body if self._holds(branch.condition) else otherwise
                    yield from self._taken(chosen.statements if chosen else [])
                case _:
                    raise _NotAFactory

    def _holds(self, condition: tree.Expression) -> bool:
        match condition:
            case tree.Unary("!", operand):
                return not self._holds(operand)
            case tree.Binary("==" | "!=" as sign, tree.Name() as name, tree.Constant(None)):
                _need(self._is_plain(name))
                return tree.is_nil(self._meaning(name)) == (sign == "==")
        _need(type(condition) is tree.Name and self._is_plain(condition))
        value = self._meaning(condition)
        return type(value) is not tree.Constant or truthy(value.value)

    def _copy(self, node: N, in_function: bool = False) -> N:
        """A function keeps its place in the source, for its errors. All else moves to the call."""
        in_function |= type(node) is tree.Function
        original = self._meaning(node) if isinstance(node, tree.Expression) else node
        made: N = tree.shallow_copy(original)  # type: ignore[assignment]
        place = node if in_function else self._statement
        made.start, made.end = place.start, place.end
        for name in node.child_fields:
            child = getattr(node, name)
            if type(child) is list:
                setattr(made, name, [self._copy(each, in_function) for each in child])
            elif child is not None:
                setattr(made, name, self._copy(child, in_function))
        return made
