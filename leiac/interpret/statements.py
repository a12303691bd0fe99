"""Runs statements and function bodies."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import leia_runtime
from leia_runtime import Cell, Deferred, List, each, index, take, truthy
from leia_runtime.tooling import Place, Results, Value, interpreted_call, place_in

from ..source import SourceFile
from ..syntax import tree
from .expressions import BINARY, Evaluator
from .variables import OUTERMOST, Globals, Locals

# How a statement ended: normally, by a jump, or by returning these values.
Exit: TypeAlias = None | tree.Break | tree.Continue | tree.Goto | list[Value]


class Activation(Evaluator):
    """One call of a function, or one run of a file."""

    def __init__(self, source: SourceFile, top_level: Globals, visible: Locals, name: str) -> None:
        self.source = source
        self.globals = top_level
        self.locals = visible
        self.deferred = Deferred()
        self.name = name
        self.line = 0

    def place(self) -> Place:
        return place_in(self.source.path, self.source.shown_lines, self.line, self.name)

    @interpreted_call
    def run(self, body: tree.Block) -> Results:
        with self.deferred:
            ending = self._statements(body.statements)
        if not isinstance(ending, list):
            return ()
        return ending[0] if len(ending) == 1 else tuple(ending)

    def closure(self, node: tree.Function, name: str = "") -> Value:
        source, top_level, visible = self.source, self.globals, self.locals
        count = len(node.parameters)

        def function(*arguments: Value) -> Results:
            called = Activation(source, top_level, visible, name)
            called._enter_scope(node.parameters, take(count, arguments))
            called.varargs = arguments[count:]
            if node.rest:
                called._declare([node.rest], [List(*called.varargs)])
            return called.run(node.body)

        function.__dict__["_parameter_names"] = [each.name for each in node.parameters]
        return function

    def _at(self, node: tree.Node) -> None:
        self.line = self.source.line_of(node.start)

    def _enter_scope(self, names: Iterable[tree.Name] = (), values: Iterable[Value] = ()) -> Locals:
        """Start an inner scope with some variables, and give the locals to go back to."""
        outer = self.locals
        cells = {name.name: Cell(value) for name, value in zip(names, values, strict=False)}
        if cells or outer is OUTERMOST:
            self.locals = outer | cells
        return outer

    def _declare(self, names: list[tree.Name], values: Sequence[Value]) -> None:
        if self.locals is OUTERMOST:
            for name, value in zip(names, values, strict=True):
                self.globals.write(name.name, value)
        else:
            self._enter_scope(names, values)

    def _store(self, name: tree.Name, value: Value) -> None:
        if name.name in self.locals:
            self.locals[name.name].value = value
        elif name.name != "_" or "_" in self.globals or self.locals is OUTERMOST:
            self.globals.write(name.name, value)

    def _block(
        self, block: tree.Block, names: Iterable[tree.Name] = (), values: Iterable[Value] = ()
    ) -> Exit:
        outer = self._enter_scope(names, values)
        ending = self._statements(block.statements)
        self.locals = outer
        return ending

    def _statements(self, statements: list[tree.Statement]) -> Exit:
        """While a `goto` is under way, statements are skipped until its label has been passed."""
        labels: dict[str, tuple[int, Locals]] = {}
        ending: Exit = None
        position = 0
        while position < len(statements):
            statement = statements[position]
            position += 1
            if type(statement) is tree.Label:
                labels[statement.name] = position, self.locals
            elif ending is None:
                self._at(statement)
                ending = _EXECUTORS[type(statement)](self, statement)
            if type(ending) is tree.Goto:
                if ending.label in labels and labels[ending.label][0] <= position:
                    position, self.locals = labels[ending.label]
                    ending = None
            elif ending is not None:
                break
        return ending

    def _right_side(
        self, targets: Sequence[tree.Target], nodes: list[tree.Expression]
    ) -> Sequence[Value]:
        match targets, nodes:
            case [_, _], [tree.Receive(channel)]:
                return take(2, leia_runtime.receive_ok(self.value(channel)))
            case [tree.Name(name)], [tree.Function() as function]:
                return [self.closure(function, name)]
        return take(len(targets), tuple(self.values(nodes)))

    def _declaration(self, node: tree.Declare) -> None:
        self._declare(node.names, self._right_side(node.names, node.values))

    def _function_declaration(self, node: tree.DeclareFunction) -> None:
        if self.locals is not OUTERMOST:
            self._declare([node.name], [None])
        self._store(node.name, self.closure(node.function, node.name.name))

    def _import(self, node: tree.Import) -> None:
        self._declare([node.name], [leia_runtime.require(node.path)])

    def _assignment(self, node: tree.Assign) -> None:
        match node.targets, node.values:
            case [tree.Name(name)], [tree.Concat([tree.Name(head), *parts])] if head == name:
                if cell := self.locals.get(name) or self.globals.get(name):
                    return self._extend(cell, parts)
        values = self._right_side(node.targets, node.values)
        places = [self._locate(target) for target in node.targets]
        for place, value in zip(places, values, strict=True):
            if isinstance(place, tree.Name):
                self._store(place, value)
            else:
                place[0][place[1]] = value
        return None

    def _locate(self, target: tree.Target) -> tree.Name | tuple[Value, Value]:
        if isinstance(target, tree.Name):
            return target
        return self.value(target.container), self.value(target.key)

    def _extend(self, cell: Cell, parts: list[tree.Expression]) -> None:
        """`s = s .. parts`. Python grows a string in place if nothing else refers to it."""
        text = cell.value
        values = [self.value(part) for part in parts]
        tail = leia_runtime.concat(*values) if len(values) > 1 else values[0]
        piece = leia_runtime.suffix(text, tail)
        if type(piece) is str:
            cell.value = None
            text += piece
            cell.value = text
        else:
            cell.value = leia_runtime.concat(text, tail)

    def _update(self, node: tree.Update) -> None:
        operator, place = BINARY[node.operator], self._locate(node.target)
        if isinstance(place, tree.Name):
            self._store(place, operator(self.value(place), self.value(node.value)))
        else:
            container, key = place
            container[key] = operator(index(container, key), self.value(node.value))

    def _perform(self, node: tree.Perform) -> None:
        self.results(node.expression)

    def _send(self, node: tree.Send) -> None:
        leia_runtime.send(self.value(node.channel), self.value(node.value))

    def _if(self, node: tree.If) -> Exit:
        for branch in node.branches:
            self._at(branch)
            if truthy(self.value(branch.condition)):
                return self._block(branch.body)
        return self._block(node.otherwise) if node.otherwise else None

    def _for(self, node: tree.For) -> Exit:
        outer = self._enter_scope()
        if node.init:
            _EXECUTORS[type(node.init)](self, node.init)
        ending, header = None, self.locals
        while node.condition is None or truthy(self.value(node.condition)):
            ending = self._block(node.body)
            if _leaves_loop(ending):
                break
            self._at(node)
            if node.post:
                _EXECUTORS[type(node.post)](self, node.post)
                self.locals = header
        self.locals = outer
        return _after_loop(ending)

    def _range(self, node: tree.ForRange) -> Exit:
        names = [node.key, node.value] if node.value else [node.key]
        for pair in each(self.results(node.source)):
            ending = self._block(node.body, names, pair)
            if _leaves_loop(ending):
                return _after_loop(ending)
            self._at(node)
        return None

    def _later(self, node: tree.Defer | tree.Go) -> None:
        function, arguments = self.prepare_call(node.call)
        start = leia_runtime.go if isinstance(node, tree.Go) else self.deferred
        start(function, *arguments)

    def _select(self, node: tree.Select) -> Exit:
        offers = [
            (
                leia_runtime.Send(self.value(case.channel), self.value(case.value))
                if case.value
                else leia_runtime.Receive(self.value(case.channel))
            )
            for case in node.cases
        ]
        chosen, *received = leia_runtime.choose(*offers, default=node.default is not None)
        if chosen is None:
            return self._block(node.default) if node.default else None
        return self._block(node.cases[chosen].body, node.cases[chosen].names, received)


def _leaves_loop(ending: Exit) -> bool:
    return ending is not None and type(ending) is not tree.Continue


def _after_loop(ending: Exit) -> Exit:
    return None if isinstance(ending, (tree.Break, tree.Continue)) else ending


_EXECUTORS: dict[type[tree.Statement], Callable[[Activation, Any], Exit]] = {
    tree.Declare: Activation._declaration,
    tree.DeclareFunction: Activation._function_declaration,
    tree.Import: Activation._import,
    tree.Assign: Activation._assignment,
    tree.Update: Activation._update,
    tree.Perform: Activation._perform,
    tree.Send: Activation._send,
    tree.If: Activation._if,
    tree.For: Activation._for,
    tree.ForRange: Activation._range,
    tree.Return: lambda self, node: self.values(node.values),
    tree.Break: lambda self, node: node,
    tree.Continue: lambda self, node: node,
    tree.Goto: lambda self, node: node,
    tree.Defer: Activation._later,
    tree.Go: Activation._later,
    tree.Select: Activation._select,
    tree.Evaluate: lambda self, node: None,
}
