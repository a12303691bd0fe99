"""Binds each name to its variable, and reports the errors that need no run to find."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..diagnostics import Diagnostic, nearest
from ..predefined import PREDEFINED
from ..source import SourceFile
from ..syntax import tree
from .jumps import check_jumps, declared_names


@dataclass(eq=False)
class Frame:
    """One function, or the file. `free` has the outer variables that it or its closures use."""

    function: tree.Function | None
    parent: Frame | None
    variables: list[Variable] = field(default_factory=list)
    free: dict[Variable, None] = field(default_factory=dict)
    defers: bool = False
    uses_varargs: bool = False


@dataclass(eq=False)
class Variable:
    """`first` to `last` is its live range, counted in the order that the resolver meets names."""

    name: str
    frame: Frame
    first: int
    last: int
    declaration: tree.Name | None = None
    # Its first value, where that is one expression.
    initial: tree.Expression | None = None
    # The path, if `import` declares it.
    imported: str | None = None
    reads: list[tree.Name] = field(default_factory=list)
    # How many of the reads only index it for a value, or measure it.
    lookups: int = 0
    # Every store but the first declaration.
    writes: list[tree.Name] = field(default_factory=list)
    constant: bool = False
    top_level: bool = False
    captured: bool = False
    written_by_closure: bool = False
    # It is not assigned while a closure over it can be called.
    lent: bool = False
    # Declared in or by a loop, so that there may be several at once.
    per_pass: bool = False
    # A closure may use it before its declaration has finished.
    used_early: bool = False
    # Declared by `=` in the outermost scope.
    implicit: bool = False

    @property
    def starts_predefined(self) -> bool:
        return self.top_level and self.used_early and self.name in PREDEFINED

    @property
    def fixed_value(self) -> tree.Expression | None:
        """Its initializer, if it is never assigned again."""
        return None if self.writes or self.starts_predefined else self.initial

    @cached_property
    def _writes_in_order(self) -> list[tree.Name]:
        return sorted(self.writes, key=lambda name: name.start)

    def writes_between(self, start: int, end: int) -> list[tree.Name]:
        writes = self._writes_in_order
        first, last = (bisect_left(writes, at, key=lambda name: name.start) for at in (start, end))
        return writes[first:last]


@dataclass
class Scopes:
    """A name that is not in `variables` is predefined, or else undefined."""

    root: Frame
    frames: dict[tree.Function, Frame] = field(default_factory=dict)
    variables: dict[tree.Name, Variable] = field(default_factory=dict)
    top_level: dict[str, Variable] = field(default_factory=dict)
    undefined: list[tree.Name] = field(default_factory=list)
    predefined: set[str] = field(default_factory=set)
    # The calls of predefined functions, such as `require`.
    global_calls: list[tree.Call] = field(default_factory=list)
    # The blocks of fields, and the calls that may be of `llm.agent` or `llm.tool`.
    definitions: list[tree.TaggedBlock | tree.Call] = field(default_factory=list)

    def variable_of(self, node: tree.Node | None) -> Variable | None:
        """The variable that an expression names, if it is a name and has one."""
        return self.variables.get(node) if type(node) is tree.Name else None


@dataclass
class _Loop:
    start: int
    outliving: list[Variable] = field(default_factory=list)


def try_resolve(
    block: tree.Block, source: SourceFile, with_evaluate: bool
) -> tuple[Scopes, list[Diagnostic]]:
    """An ordinary run skips `evaluate` blocks."""
    resolver = _Resolver(block, source, with_evaluate, set())
    if resolver.assigned_globals:
        resolver = _Resolver(block, source, with_evaluate, resolver.assigned_globals)
    return resolver.scopes, resolver.errors + check_jumps(block, source, resolver.scopes)


def _declared_by(statement: tree.Statement) -> list[tree.Name]:
    if isinstance(statement, tree.Assign):
        return [target for target in statement.targets if isinstance(target, tree.Name)]
    return declared_names(statement)


def _is_paired(count: int, values: list[tree.Expression]) -> bool:
    """Whether each of so many targets gets the value of the expression in its place."""
    return count == len(values) and not any(map(tree.is_spread, values[:-1]))


class _Resolver:
    def __init__(
        self, block: tree.Block, source: SourceFile, with_evaluate: bool, assigned: set[str]
    ) -> None:
        self.source = source
        self.with_evaluate = with_evaluate
        self.frame = Frame(None, None)
        self.scopes = Scopes(self.frame)
        self.errors: list[Diagnostic] = []
        self.assigned_globals: set[str] = set()
        self.blocks: list[dict[str, Variable]] = []
        self.loops: list[_Loop] = []
        self.clock = 0
        self.sees_ahead = False
        for name in sorted(assigned):
            self._top_level(name).used_early = True
        for statement in block.statements:
            for target in _declared_by(statement):
                if target.name not in self.scopes.top_level:
                    constant = isinstance(statement, tree.Declare) and statement.constant
                    self._top_level(target.name).constant = constant
        self._statements(block.statements)

    def _top_level(self, name: str) -> Variable:
        variable = self.scopes.top_level[name] = Variable(name, self.frame, 0, 0, top_level=True)
        self.frame.variables.append(variable)
        return variable

    def _error(self, code: str, message: str, node: tree.Node, hint: str | None) -> None:
        self.errors.append(Diagnostic(code, message, self.source, node.start, node.end, hint))

    @contextmanager
    def _scope(self) -> Iterator[None]:
        self.blocks.append({})
        yield
        self.blocks.pop()

    def _enter_loop(self) -> None:
        self.clock += 1
        self.loops.append(_Loop(self.clock))

    def _leave_loop(self) -> None:
        self.clock += 1
        for variable in self.loops.pop().outliving:
            variable.last = self.clock

    def _declare(self, name: tree.Name, initial: tree.Expression | None = None) -> Variable:
        self.clock += 1
        if self.blocks:
            variable = Variable(name.name, self.frame, self.clock, self.clock)
            variable.per_pass = bool(self.loops)
            self.frame.variables.append(variable)
            self.blocks[-1][name.name] = variable
        else:
            variable = self.scopes.top_level[name.name]
            if variable.declaration is None and not variable.used_early:
                variable.first = self.clock
            self._touch(variable)
            if variable.declaration is not None or self.loops:
                variable.writes.append(name)
        if variable.declaration is None:
            variable.declaration, variable.initial = name, initial
        variable.constant = False
        self.scopes.variables[name] = variable
        return variable

    def _find(self, name: str) -> Variable | None:
        for block in reversed(self.blocks):
            if name in block:
                return block[name]
        variable = self.scopes.top_level.get(name)
        if variable is None or variable.declaration is not None:
            return variable
        if self.frame.parent is None and not self.sees_ahead and not variable.starts_predefined:
            return None
        variable.used_early = True
        return variable

    def _touch(self, variable: Variable) -> None:
        self.clock += 1
        variable.last = self.clock
        frame: Frame | None = self.frame
        while frame is not None and frame is not variable.frame:
            frame.free[variable] = None
            variable.captured = True
            frame = frame.parent
        for loop in self.loops:
            if loop.start > variable.first:
                loop.outliving.append(variable)
                break

    def _read(self, name: tree.Name) -> None:
        variable = self._find(name.name)
        if variable is not None:
            self.scopes.variables[name] = variable
            variable.reads.append(name)
            self._touch(variable)
        elif name.name in PREDEFINED:
            self.scopes.predefined.add(name.name)
        else:
            self.scopes.undefined.append(name)

    def _write(self, name: tree.Name, initial: tree.Expression | None = None) -> None:
        if not self.blocks and self.scopes.top_level[name.name].declaration is None:
            self._declare(name, initial).implicit = name.name not in PREDEFINED
            return
        variable = self._find(name.name)
        if variable is None:
            if name.name in PREDEFINED:
                self.assigned_globals.add(name.name)
            else:
                visible = [*self.scopes.top_level, *(n for block in self.blocks for n in block)]
                meant = nearest(name.name, set(visible) - {name.name})
                hint = f"declare it with `{name.name} := ...`"
                self._error("undefined-name", f"undefined variable: {name.name}", name, hint)
                self.errors[-1] = self.errors[-1].suggesting(name.name, meant)
            return
        if variable.constant:
            message = f'cannot assign to readonly variable "{name.name}"'
            self._error("assign-to-const", message, name, "declare it without `const`")
        self.scopes.variables[name] = variable
        variable.writes.append(name)
        variable.written_by_closure |= variable.frame is not self.frame
        self._touch(variable)

    def _statements(self, statements: list[tree.Statement]) -> None:
        """All from the first label on counts as a loop, since a `goto` may come back to it."""
        labelled = False
        for statement in statements:
            if isinstance(statement, tree.Label) and not labelled:
                labelled = True
                self.sees_ahead |= not self.blocks
                self._enter_loop()
            self._visit(statement)
        if labelled:
            self._leave_loop()

    def _visit_all(self, nodes: list[tree.Expression]) -> None:
        for node in nodes:
            self._visit(node)

    def _visit(self, node: tree.Node) -> None:
        if type(node) is tree.Name:
            return self._read(node)
        if type(node) is tree.Constant:
            return None
        visitor = _VISITORS.get(type(node))
        if visitor is not None:
            return visitor(self, node)
        for child in tree.children(node):
            self._visit(child)
        return None

    def _block(self, node: tree.Block) -> None:
        self.blocks.append({})
        self._statements(node.statements)
        self.blocks.pop()

    def _declaration(self, node: tree.Declare) -> None:
        self._visit_all(node.values)
        paired = _is_paired(len(node.names), node.values)
        for place, name in enumerate(node.names):
            self._declare(name, node.values[place] if paired else None).constant = node.constant

    def _function_declaration(self, node: tree.DeclareFunction) -> None:
        variable = self._declare(node.name, node.function)
        self._function(node.function)
        variable.used_early |= variable.captured and not variable.top_level

    def _import(self, node: tree.Import) -> None:
        self._declare(node.name).imported = node.path

    def _assignment(self, node: tree.Assign) -> None:
        self._visit_all(node.values)
        for target in node.targets:
            if isinstance(target, tree.Index):
                self._visit_all([target.container, target.key])
        paired = _is_paired(len(node.targets), node.values)
        for place, target in enumerate(node.targets):
            if not isinstance(target, tree.Name):
                continue
            if target.name == "_" and self.blocks and self._find("_") is None:
                with self._scope():  # The value goes to a variable that nothing can read.
                    self._declare(target)
            else:
                self._write(target, node.values[place] if paired else None)

    def _update(self, node: tree.Update) -> None:
        target = node.target
        read = [target.container, target.key] if isinstance(target, tree.Index) else [target]
        self._visit_all([*read, node.value])
        if isinstance(node.target, tree.Name):
            if self.blocks or node.target in self.scopes.variables:
                self._write(node.target)
            else:
                message = f"undefined variable: {node.target.name}"
                self._error("undefined-name", message, node.target, "give it a value first")

    def _loop(self, node: tree.For) -> None:
        with self._scope():
            if node.init:
                self._visit(node.init)
            for counter in self.blocks[-1].values():
                counter.per_pass = True  # One for each run of the loop, which its closures share.
            self._enter_loop()
            for part in (node.condition, node.body):
                if part:
                    self._visit(part)
            if node.post:
                with self._scope():
                    self._visit(node.post)
            self._leave_loop()

    def _range(self, node: tree.ForRange) -> None:
        self._visit(node.source)
        self._enter_loop()
        with self._scope():
            for name in filter(None, (node.key, node.value)):
                self._declare(name)
            self._block(node.body)
        self._leave_loop()

    def _select(self, node: tree.Select) -> None:
        for case in node.cases:
            self._visit_all([case.channel, case.value] if case.value else [case.channel])
        for case in node.cases:
            with self._scope():
                for name in case.names:
                    self._declare(name)
                self._block(case.body)
        if node.default:
            self._block(node.default)

    def _function(self, node: tree.Function) -> None:
        outer, loops = self.frame, self.loops
        self.frame = self.scopes.frames[node] = Frame(node, outer)
        self.loops = []
        with self._scope():
            for name in [*node.parameters, node.rest] if node.rest else node.parameters:
                self._declare(name)
            self._block(node.body)
        inner, self.frame, self.loops = self.frame, outer, loops
        for variable in inner.free:
            self._touch(variable)

    def _varargs(self, node: tree.Varargs) -> None:
        self.frame.uses_varargs = True
        if self.frame.function is None or not self.frame.function.variadic:
            hint = "end the function's parameters with `...`"
            self._error("misplaced-varargs", "`...` outside a variadic function", node, hint)

    def _look_into(self, node: tree.Expression) -> None:
        self._visit(node)
        if type(node) is tree.Name and node in self.scopes.variables:
            self.scopes.variables[node].lookups += 1

    def _index(self, node: tree.Index) -> None:
        self._look_into(node.container)
        self._visit(node.key)

    def _call(self, node: tree.Call) -> None:
        self._visit_all([node.callee, *node.arguments])
        if type(node.callee) is tree.Name and node.callee not in self.scopes.variables:
            self.scopes.global_calls.append(node)
        match node.callee:
            case tree.Index(_, tree.Constant("agent" | "tool")):
                self.scopes.definitions.append(node)

    def _tagged_block(self, node: tree.TaggedBlock) -> None:
        self._visit(node.body)
        if type(node.body) is tree.TableLiteral:
            self.scopes.definitions.append(node)

    def _defer(self, node: tree.Defer) -> None:
        self.frame.defers = True
        self._visit(node.call)

    def _evaluate(self, node: tree.Evaluate) -> None:
        if self.with_evaluate:
            sees_ahead, self.sees_ahead = self.sees_ahead, True
            # A case runs as if it stood at the top level, wherever it is written.
            around, self.blocks = self.blocks, []
            self._block(node.body)
            self.sees_ahead, self.blocks = sees_ahead, around


_VISITORS: dict[type[tree.Node], Callable[[_Resolver, Any], None]] = {
    tree.Block: _Resolver._block,
    tree.Declare: _Resolver._declaration,
    tree.DeclareFunction: _Resolver._function_declaration,
    tree.Import: _Resolver._import,
    tree.Assign: _Resolver._assignment,
    tree.Update: _Resolver._update,
    tree.For: _Resolver._loop,
    tree.ForRange: _Resolver._range,
    tree.Select: _Resolver._select,
    tree.Function: _Resolver._function,
    tree.Varargs: _Resolver._varargs,
    tree.Index: _Resolver._index,
    tree.Unary: lambda resolver, node: resolver._look_into(node.operand),
    tree.Call: _Resolver._call,
    tree.TaggedBlock: _Resolver._tagged_block,
    tree.Defer: _Resolver._defer,
    tree.Evaluate: _Resolver._evaluate,
}
