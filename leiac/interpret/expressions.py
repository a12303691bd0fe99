"""Evaluates expressions, from left to right."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import leia_runtime
from leia_runtime import (
    Entry,
    List,
    Table,
    as_text,
    every,
    first,
    mend,
    mixed_table,
    not_nil,
    truthy,
)
from leia_runtime.tooling import Results, Value

from ..analysis.library import is_shape
from ..syntax import tree
from .variables import Globals, Locals

BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "+": leia_runtime.add,
    "-": leia_runtime.subtract,
    "*": leia_runtime.multiply,
    "/": leia_runtime.divide,
    "%": leia_runtime.modulo,
    "**": leia_runtime.power,
    "&": leia_runtime.bit_and,
    "|": leia_runtime.bit_or,
    "^": leia_runtime.bit_xor,
    "&^": leia_runtime.bit_clear,
    "<<": leia_runtime.shift_left,
    ">>": leia_runtime.shift_right,
    "==": leia_runtime.equal,
    "!=": lambda left, right: not leia_runtime.equal(left, right),
    "<": leia_runtime.less,
    "<=": leia_runtime.at_most,
    ">": leia_runtime.greater,
    ">=": leia_runtime.at_least,
}

_UNARY: dict[str, Callable[[Value], Value]] = {
    "-": leia_runtime.negate,
    "!": lambda value: not truthy(value),
    "#": leia_runtime.length,
    "^": leia_runtime.bit_not,
}


class Evaluator(ABC):
    """The part of a running function that computes values."""

    globals: Globals
    locals: Locals
    varargs: tuple[Value, ...] = ()

    @abstractmethod
    def closure(self, node: tree.Function, name: str = "") -> Value: ...

    def results(self, node: tree.Expression) -> Results:
        return _EVALUATORS[type(node)](self, node)

    def value(self, node: tree.Expression) -> Value:
        return first(_EVALUATORS[type(node)](self, node))

    def values(self, nodes: list[tree.Expression]) -> list[Value]:
        """A list of expressions, in which the last and any `spread` give all their results."""
        values: list[Value] = []
        for node in nodes:
            if tree.expands(node, is_last=node is nodes[-1]):
                values += every(self.results(node))
            else:
                values.append(self.value(node))
        return values

    def prepare_call(self, node: tree.Call | tree.MethodCall) -> tuple[Value, list[Value]]:
        """The function of a call, and its arguments."""
        if isinstance(node, tree.Call):
            return self.value(node.callee), self.values(node.arguments)
        receiver = self.value(node.receiver)
        return leia_runtime.method(receiver, node.name), [receiver, *self.values(node.arguments)]

    def _call(self, node: tree.Call | tree.MethodCall) -> Results:
        function, arguments = self.prepare_call(node)
        return function(*arguments)

    def _name(self, node: tree.Name) -> Value:
        cell = self.locals.get(node.name)
        return self.globals.read(node.name) if cell is None else cell.value

    def _binary(self, node: tree.Binary) -> Value:
        left = self.value(node.left)
        if node.operator == "&&":
            return self.value(node.right) if truthy(left) else left
        if node.operator == "||":
            return left if truthy(left) else self.value(node.right)
        return BINARY[node.operator](left, self.value(node.right))

    def _concat(self, node: tree.Concat) -> Value:
        return leia_runtime.concat(*[self.value(part) for part in node.parts])

    def _index(self, node: tree.Index) -> Value:
        read = leia_runtime.optional if node.optional else leia_runtime.index
        return read(self.value(node.container), self.value(node.key))

    def _interpolation(self, node: tree.Interpolation) -> Value:
        pieces = [node.texts[0]]
        for hole, text in zip(node.holes, node.texts[1:], strict=True):
            pieces += as_text(self.value(hole)), text
        return mend("".join(pieces))

    def _table(self, node: tree.TableLiteral) -> Value:
        parts: list[Value] = []
        for field in node.fields:
            if field.key is not None:
                key, value = self.value(field.key), self.value(field.value)
                parts.append(Entry(key, not_nil(value, key) if field.refuses_nil else value))
            elif tree.expands(field.value, is_last=field is node.fields[-1]):
                parts += every(self.results(field.value))
            else:
                parts.append(self.value(field.value))
        return List(*parts) if node.is_list else mixed_table(*parts)

    def _tagged_string(self, node: tree.TaggedString) -> Results:
        parts: list[Value] = [node.texts[0]]
        for hole, text in zip(node.holes, node.texts[1:], strict=True):
            parts += self.value(hole), text
        return leia_runtime.tagged(node.tag, *parts, fail_fast=node.fail_fast)

    def _tagged_block(self, node: tree.TaggedBlock) -> Results:
        if is_shape(node):
            return leia_runtime.define_shape(self.value(node.body))
        helper = "eval_raw" if isinstance(node.body, tree.Function) else "eval_block"
        options = Table(fail_fast=node.fail_fast)
        return leia_runtime.dialect[helper](node.tag, self.value(node.body), options)

    def _make_channel(self, node: tree.MakeChannel) -> Value:
        return leia_runtime.make_channel(node.capacity and self.value(node.capacity))


_EVALUATORS: dict[type[tree.Expression], Callable[[Evaluator, Any], Results]] = {
    tree.Constant: lambda self, node: node.value,
    tree.Interpolation: Evaluator._interpolation,
    tree.Name: Evaluator._name,
    tree.Varargs: lambda self, node: self.varargs,
    tree.Parenthesized: lambda self, node: self.value(node.inner),
    tree.Unary: lambda self, node: _UNARY[node.operator](self.value(node.operand)),
    tree.Binary: Evaluator._binary,
    tree.Concat: Evaluator._concat,
    tree.Index: Evaluator._index,
    tree.Call: Evaluator._call,
    tree.MethodCall: Evaluator._call,
    tree.Function: lambda self, node: self.closure(node),
    tree.TableLiteral: Evaluator._table,
    tree.TaggedString: Evaluator._tagged_string,
    tree.TaggedBlock: Evaluator._tagged_block,
    tree.MakeChannel: Evaluator._make_channel,
    tree.Receive: lambda self, node: leia_runtime.receive(self.value(node.channel)),
}
