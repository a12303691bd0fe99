"""Whether a block's rows could affect each other, and so have to run one at a time.

The answer errs toward yes. Every function of the file, and of the files that it requires, is taken
to be one that a row may call.
"""

import os
from collections.abc import Iterator

from leia_runtime.tooling import MODULES, module_path

from ...check.subject import Subject, argument
from ...diagnostics import CompileError
from ...predefined import PREDEFINED
from ...project.sources import read_source, require_root, spelt_like
from ...syntax import tree
from ..discovery import Case
from .loops import starts_row
from .variables import MUTATORS, RowVariables, regrown

# Modules and functions that keep state, act outside the program, or run code that is not seen here.
_STATEFUL = {
    *("bytes", "container", "context", "coroutine", "debug", "dialect", "fs", "http", "io", "net"),
    *("os", "package", "process", "rand", "script", "sync", "uuid"),
    *("dofile", "load", "loadfile", "loadstring", "math.random", "math.randomseed"),
    *("llm.mcp", "llm.replay_index", "time.after"),
}
# The members of those modules that only read.
_READERS = {
    *(f"os.{name}" for name in ("getenv", "environ", "expand", "args", "clock", "date", "time")),
    *(
        f"fs.{name}"
        for name in ("readfile", "readdir", "exists", "glob", "isdir", "isfile", "stat")
    ),
}
# These set or read something of the whole case, which is harmless between the loops.
_CASE_WIDE = {
    "llm.register_models",
    "llm.models",
    "llm.agent_defaults",
    "eval.usage",
    "eval.budget",
}
_COMMAND_TAGS = ("sh", "cmd")
# Calls that give a table which nothing else holds.
_MAKERS = ("string.split", "json.decode", "table.keys", "table.values", "table.copy")

Obstacle = tuple[tree.Node, str]


def why_serial(case: Case) -> str:
    """The first thing that keeps the case's rows from running together, with its place, or ""."""
    subject = Subject(case.source)
    block = next(each for each in subject.all(tree.Evaluate) if each.start == case.block.start)
    if not (main := _File(subject, block.body)).variables.loops:
        return "they are started by a function, or the block uses the result of `eval.case`"
    root = require_root(os.path.abspath(case.source.path))
    seen: set[str] = set()
    pending = [main]
    for file in pending:
        for node, reason in file.obstacles():
            return f"{file.subject.source.path}:{file.subject.line(node)} {reason}"
        for name in sorted(file.required - seen):
            seen.add(name)
            path = spelt_like(case.source.path, os.path.join(root, module_path(name)))
            try:
                required = Subject(read_source(path))
            except (OSError, CompileError):
                return f"{path} cannot be read"
            pending.append(_File(required, tree.Block([])))
    return ""


class _File:
    def __init__(self, subject: Subject, body: tree.Block) -> None:
        self.subject, self._parts = subject, [*subject.statements, body]
        self.required: set[str] = set()
        self.variables, self._regrown = RowVariables(subject, body), regrown(subject)
        self._in_loops = self.variables.in_loops
        calls = [node for node in self._in_loops if starts_row(node)]
        self._row_functions = {argument(call, 1) for call in calls}
        self._statements = {each.expression for each in subject.all(tree.Perform)}

    def obstacles(self) -> Iterator[Obstacle]:
        # Each node, with the function whose variables belong to one row at a time.
        pending: list[tuple[tree.Node, tree.Function | None]] = [(p, None) for p in self._parts]
        pending.reverse()
        while pending:
            node, function = pending.pop()
            if isinstance(node, tree.Function) and not (
                function and function in self._row_functions
            ):
                function = node
            yield from self._anywhere(node)
            if function or node in self._in_loops:
                yield from self._beside_rows(node, function)
            is_reader = type(node) is tree.Index and self.subject.builtin(node) in _READERS
            if not (is_reader or isinstance(node, tree.Evaluate)):
                pending += [(child, function) for child in reversed(tree.children(node))]

    def _anywhere(self, node: tree.Node) -> Iterator[Obstacle]:
        subject = self.subject
        match node:
            case tree.Go() | tree.MakeChannel():
                yield node, "uses tasks or channels"
            case tree.TaggedString(tag) if tag in _COMMAND_TAGS:
                yield node, "runs a command"
            case tree.Import(_, path) if path not in MODULES:
                self.required.add(path)
            case tree.Call(callee) if subject.builtin(callee) == "require":
                if (name := subject.text(argument(node, 0))) is None:
                    yield node, "requires a file by a computed name"
                elif name not in MODULES and name != "eval":
                    self.required.add(name)
                elif name in _STATEFUL:
                    yield node, f"uses `{name}`"
            case tree.Name() | tree.Index():
                variable = subject.scopes.variable_of(node)
                if variable and variable.declaration is node:
                    return
                name = subject.module(node) or subject.builtin(node)
                if type(node) is tree.Name and not variable and node.name in PREDEFINED:
                    name = node.name
                if name in _STATEFUL:
                    yield node, f"uses `{name}`"

    def _beside_rows(self, node: tree.Node, function: tree.Function | None) -> Iterator[Obstacle]:
        """`node` is in a function, or else in a loop, which would end before its rows begin."""
        match node:
            case tree.Assign(targets):
                for target in targets:
                    yield from self._store(target, function)
            case tree.Update(target):
                yield from self._store(target, function)
            case tree.Return() | tree.Goto() if not function:
                yield node, "jumps out of the loop"
            case tree.TaggedBlock("model"):
                yield node, "declares models"
            case tree.Call() if starts_row(node) and not function and node not in self._statements:
                yield node, "uses the result of `eval.case`"
            case tree.Call(callee):
                name = self.subject.builtin(callee)
                if name in _CASE_WIDE or name == "table.move":
                    yield node, f"calls `{name}`"
                elif name in MUTATORS and not self._is_own_table(argument(node, 0), function):
                    yield node, f"gives `{name}` a table that rows may share"

    def _store(self, target: tree.Target, function: tree.Function | None) -> Iterator[Obstacle]:
        if isinstance(target, tree.Index):
            if not self._is_own_table(target.container, function):
                yield target, "changes a table that rows may share"
        elif variable := self.subject.scopes.variable_of(target):
            is_own = _holds(function, variable.declaration) if function else not variable.captured
            is_handled = variable in self.variables.copied or variable in self.variables.ordered
            if not (is_own or is_handled or variable.name == "_"):
                yield target, f"assigns `{variable.name}`, which rows may share"

    def _is_own_table(self, node: tree.Node | None, function: tree.Function | None) -> bool:
        if (variable := self.subject.scopes.variable_of(node)) is None:
            return False
        first = variable.initial
        is_made = type(first) is tree.Call and self.subject.builtin(first.callee) in _MAKERS
        return variable in self.variables.ordered_tables or (
            _holds(function, variable.declaration)
            and (is_made or type(first) is tree.TableLiteral)
            and self._regrown.issuperset(variable.writes)
        )


def _holds(function: tree.Function | None, name: tree.Name | None) -> bool:
    """Whether the name is one of the function's parameters, or stands in its body."""
    if function is None or name is None:
        return False
    return name in function.parameters or function.body.start <= name.start < function.body.end
