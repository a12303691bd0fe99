"""Infers the kinds of every expression of a file, whatever path a run takes.

The file is a closed world but for what escapes it. An escaped function may get any argument, and
an escaped table may hold anything and have a metatable.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..syntax import tree
from . import idioms, kinds, library
from .calls import Calls
from .kinds import (
    A_BOOL,
    AN_INT,
    ANY,
    BOOL,
    BYTES,
    FLOAT,
    INT,
    NIL,
    STRING,
    TABLE,
    FunctionSite,
    Kind,
    fixed,
)
from .scopes import Scopes

_BIT_OPERATORS = frozenset(["&", "|", "^", "&^", "<<", ">>"])
_ORDERINGS = frozenset(["<", "<=", ">", ">="])
_PRESENT = ANY.without(NIL)


class Inference(Calls):
    """`unproven` has the loops whose `t[i]` may not be assumed to lie within `t`."""

    def __init__(
        self, block: tree.Block, scopes: Scopes, exports_all: bool, unproven: set[tree.For]
    ) -> None:
        super().__init__(scopes)
        self.functions = {node: FunctionSite(node, at) for node, at in scopes.frames.items()}
        self.counters: dict[tree.For, idioms.Counter | None] = {}
        # Each index that is assumed to be within its list, with the loop that would prove it.
        self.in_bounds: dict[tree.Index, tree.For] = {}
        # The block that holds each loop and each declared value, unless it has labels.
        self.block_of: dict[tree.Node, tree.Block] = {}
        self._note_places(block)
        self._unproven = unproven
        self._walks: list[tuple[tree.For, idioms.Counter, tree.Name]] = []
        for variable in scopes.top_level.values():
            if variable.starts_predefined:
                self.write(self.slots[variable], ANY)
        for unit in [*block.statements, *reversed(self.functions)]:
            self.schedule(unit)
        self._settle()
        while self._open_to_python(exports_all):
            self._settle()

    def _settle(self) -> None:
        while (unit := self.next_unit()) is not None:
            if isinstance(unit, tree.Function):
                self.frame = self.scopes.frames[unit]
                self._block(unit.body)
                if unit.rest:
                    self._bind(unit.rest, kinds.A_TABLE)
                if not idioms.is_terminal(unit.body, self.scopes):
                    self.leave(self.functions[unit], fixed())
            else:
                self.frame = self.scopes.root
                _STATEMENTS[type(unit)](self, unit)

    def _open_to_python(self, exports_all: bool) -> bool:
        """What the file does not use itself is there for Python, which may do anything with it."""
        exported = self.scopes.top_level.values()
        sites = {site for site in self.functions.values() if not site.is_called} | {
            site
            for variable in exported
            if exports_all or not variable.reads
            for site in self.slots[variable].kind.sites
        }
        closed = frozenset(site for site in sites if not site.escaped)
        self.escape(Kind(0, closed))
        return bool(closed)

    def value(self, node: tree.Expression) -> Kind:
        rule = _EXPRESSIONS.get(type(node))
        if rule is None:
            results = self.results(node)
            kind = kinds.NEVER if results is None else results.at(0)
        else:
            kind = rule(self, node)
        self.kinds[node] = kind
        return kind

    def _name(self, node: tree.Name) -> Kind:
        variable = self.scopes.variables.get(node)
        if variable is not None:
            return self.read(self.slots[variable])
        is_table = node.name == "arg" or library.standard_module(node, self.scopes)
        return kinds.A_TABLE if is_table else ANY

    def _text(self, parts: list[Kind]) -> Kind:
        """Text made of the parts. A table among them may be asked for its own."""
        for part in parts:
            self.escape(part)
        whole = not any(part.bits & (BYTES | TABLE) for part in parts)
        return kinds.A_TEXT if whole else kinds.A_STRING

    def _interpolation(self, node: tree.Interpolation) -> Kind:
        return self._text([*map(kinds.kind_of_constant, node.texts), *map(self.value, node.holes)])

    def _concat(self, node: tree.Concat) -> Kind:
        parts = [self.value(part) for part in node.parts]
        text = self._text(parts)
        return ANY if any(part.bits & TABLE for part in parts) else text

    def arithmetic(self, operator: str, left: Kind, right: Kind) -> Kind:
        if (left.bits | right.bits) & TABLE:
            self.escape(left.join(right))
            return ANY
        if operator in ("/", "**"):
            return Kind(FLOAT)
        whole = left.bits & (INT | STRING) and right.bits & (INT | STRING)
        fractional = (left.bits | right.bits) & (FLOAT | STRING)
        return Kind((INT if whole else 0) | (FLOAT if fractional else 0))

    def _unary(self, node: tree.Unary) -> Kind:
        operand = self.value(node.operand)
        if node.operator == "-":
            return self.arithmetic("-", operand, AN_INT)
        if node.operator == "#":
            self.operations[node] = self.frame
        elif node.operator == "^":
            self.escape(operand)
        return A_BOOL if node.operator == "!" else AN_INT

    def _binary(self, node: tree.Binary) -> Kind:
        operator, left, right = node.operator, self.value(node.left), self.value(node.right)
        if operator == "&&":
            return Kind(left.bits & (NIL | BOOL)).join(right)
        if operator == "||":
            return self._truthy_part(node.left).join(right)
        if operator in ("==", "!="):
            if left.bits & TABLE and right.bits & TABLE:
                self.escape(left.join(right))
            return A_BOOL
        if operator in _ORDERINGS or operator in _BIT_OPERATORS:
            self.escape(left.join(right))
            return A_BOOL if operator in _ORDERINGS else AN_INT
        return self.arithmetic(operator, left, right)

    def _truthy_part(self, node: tree.Expression) -> Kind:
        node = idioms.bare(node)
        if type(node) is tree.Binary and node.operator == "&&":
            return self._truthy_part(node.right)
        return self.kinds[node].without(NIL)

    def _index(self, node: tree.Index) -> Kind:
        container, key = self.value(node.container), self.value(node.key)
        if (name := library.builtin_name(node, self.scopes)) is not None:
            return library.kind_of_builtin(name)
        self.operations[node] = self.frame
        present = self._assume_in_bounds(node) or (
            not key.bits & ~INT and idioms.wrapped_place(node, self.scopes) is not None
        )
        return self.load(container, key, library.field_name(node.key), present)

    def _assume_in_bounds(self, node: tree.Index) -> bool:
        for loop, counter, walked in self._walks:
            counted = self.scopes.variable_of(node.key)
            if counted is counter.variable and idioms.same_place(
                walked, node.container, self.scopes
            ):
                self.in_bounds[node] = loop
                return True
        return False

    def _function(self, node: tree.Function) -> Kind:
        return Kind(kinds.OWN_FUNCTION, frozenset([self.functions[node]]))

    def _table(self, node: tree.TableLiteral) -> Kind:
        site, table = self.table_site(node)
        for field in node.fields:
            if field.key is not None:
                name = library.field_name(field.key)
                self.store(table, self.value(field.key), name, self.value(field.value))
                site.given |= set() if name is None else {name}
            elif tree.expands(field.value, is_last=field is node.fields[-1]):
                self.store_all(table, self.expanded(field.value), NIL)
            else:
                self.store(table, AN_INT, None, self.value(field.value))
        return table

    def _opaque(self, node: tree.Expression) -> Kind:
        for child in tree.children(node):
            if isinstance(child, tree.Expression):
                self.escape(self.value(child))
        return ANY if isinstance(node, tree.Receive) else Kind(kinds.FOREIGN)

    def _note_places(self, block: tree.Block) -> None:
        if not any(type(statement) is tree.Label for statement in block.statements):
            for statement in block.statements:
                if type(statement) is tree.For:
                    self.block_of[statement] = block
                elif type(statement) is tree.Declare:
                    self.block_of[statement.values[0]] = block

    def _block(self, block: tree.Block | None) -> None:
        if block is not None:
            self._note_places(block)
        for statement in block.statements if block else ():
            _STATEMENTS[type(statement)](self, statement)

    def _bind(self, name: tree.Name, kind: Kind) -> None:
        self.write(self.slots[self.scopes.variables[name]], kind)

    def _assigned(self, count: int, values: list[tree.Expression]) -> list[Kind]:
        if count == 2 and len(values) == 1 and type(values[0]) is tree.Receive:
            return [self.value(values[0]), A_BOOL]
        shape = self.values(values, counted=False)
        return [kinds.NEVER if shape is None else shape.at(place) for place in range(count)]

    def _declare(self, node: tree.Declare) -> None:
        for name, kind in zip(
            node.names, self._assigned(len(node.names), node.values), strict=True
        ):
            self._bind(name, kind)

    def _assign(self, node: tree.Assign) -> None:
        assigned = self._assigned(len(node.targets), node.values)
        if idioms.is_pop(node, self.scopes):
            assigned = [kinds.NEVER]
        if idioms.is_self_append(node, self.scopes):
            self.discarded.add(node.values[0])
        for target, kind in zip(node.targets, assigned, strict=True):
            if isinstance(target, tree.Index):
                self.value(target.container)
                self.value(target.key)
                self._assume_in_bounds(target)
            self._store(target, kind, node)

    def _store(self, target: tree.Target, kind: Kind, statement: tree.Statement) -> None:
        if isinstance(target, tree.Name):
            return self._bind(target, kind)
        self.stores[target] = (statement, kind)
        self.operations[target] = self.frame
        container, key = self.kinds[target.container], self.kinds[target.key]
        return self.store(container, key, library.field_name(target.key), kind)

    def _update(self, node: tree.Update) -> None:
        kind = self.arithmetic(node.operator, self.value(node.target), self.value(node.value))
        self._store(node.target, kind, node)

    def _if(self, node: tree.If) -> None:
        for branch in node.branches:
            self.value(branch.condition)
            self._block(branch.body)
        self._block(node.otherwise)

    def _for(self, node: tree.For) -> None:
        if node not in self.counters:
            self.counters[node] = idioms.counter_of(node, self.scopes)
        counter = self.counters[node]
        for clause in (node.init, node.post):
            if clause is not None:
                _STATEMENTS[type(clause)](self, clause)
        if node.condition:
            self.value(node.condition)
        walked = counter and node not in self._unproven and idioms.walked_list(counter, self.scopes)
        depth = len(self._walks)
        if counter and walked:
            self._walks.append((node, counter, walked))
        self._block(node.body)
        del self._walks[depth:]

    def _range(self, node: tree.ForRange) -> None:
        how, walked = idioms.walk_of(node, self.scopes)
        source = self.value(walked)
        self.operations[node] = self.frame
        if source.may_be(kinds.OWN_FUNCTION | kinds.FOREIGN) and tree.may_expand(walked):
            self.escape_all(self.expanded(walked))  # An iterator gets its state and control value.
        if how == "ipairs":
            key, value = AN_INT, self.load(source, AN_INT, None).without(NIL)
        else:
            key, value = self.keys(source), self.load(source, ANY, None).without(NIL)
            if source.bits & ~(kinds.OWN_TABLE | NIL) or any(map(self.is_escaped, source.sites)):
                self.escape(source)
                key, value = self.iterated(walked) or (_PRESENT, ANY)
        self._bind(node.key, key)
        if node.value:
            self._bind(node.value, value)
        self._block(node.body)

    def _return(self, node: tree.Return) -> None:
        shape = self.values(node.values)
        if self.frame.function is None:
            self.escape_all(shape)
        elif shape is not None:
            self.leave(self.functions[self.frame.function], shape)

    def _later(self, node: tree.Defer | tree.Go) -> None:
        call = node.call
        self.escape(self.value(call.callee if isinstance(call, tree.Call) else call.receiver))
        self.escape_all(self.values(call.arguments))

    def _send(self, node: tree.Send | tree.SelectCase) -> None:
        for operand in filter(None, (node.channel, node.value)):
            self.escape(self.value(operand))

    def _select(self, node: tree.Select) -> None:
        for case in node.cases:
            self._send(case)
            for name, kind in zip(case.names, (ANY, A_BOOL), strict=False):
                self._bind(name, kind)
            self._block(case.body)
        self._block(node.default)

    def _perform(self, node: tree.Perform) -> None:
        self.discarded.add(node.expression)
        self.value(node.expression)


_EXPRESSIONS: dict[type[tree.Node], Callable[[Inference, Any], Kind]] = {
    tree.Constant: lambda _, node: kinds.kind_of_constant(node.value),
    tree.Name: Inference._name,
    tree.Interpolation: Inference._interpolation,
    tree.Parenthesized: lambda self, node: self.value(node.inner),
    tree.Unary: Inference._unary,
    tree.Binary: Inference._binary,
    tree.Concat: Inference._concat,
    tree.Index: Inference._index,
    tree.Function: Inference._function,
    tree.TableLiteral: Inference._table,
    tree.MakeChannel: Inference._opaque,
    tree.Receive: Inference._opaque,
}

_STATEMENTS: dict[type[tree.Node], Callable[[Inference, Any], None]] = {
    tree.Declare: Inference._declare,
    tree.DeclareFunction: lambda self, node: self._bind(node.name, self.value(node.function)),
    tree.Import: lambda self, node: self._bind(node.name, ANY),
    tree.Assign: Inference._assign,
    tree.Update: Inference._update,
    tree.Perform: Inference._perform,
    tree.Send: Inference._send,
    tree.If: Inference._if,
    tree.For: Inference._for,
    tree.ForRange: Inference._range,
    tree.Return: Inference._return,
    tree.Defer: Inference._later,
    tree.Go: Inference._later,
    tree.Select: Inference._select,
    **dict.fromkeys(
        (tree.Break, tree.Continue, tree.Goto, tree.Label, tree.Evaluate), lambda _, node: None
    ),
}
