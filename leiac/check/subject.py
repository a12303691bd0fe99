"""A Leia file under check: its tree and names, and what its expressions certainly are."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, TypeVar

import leia_runtime
from leia_runtime.tooling import MODULES, Library

from ..analysis.declarations import declaration_errors
from ..analysis.importing.effects import Effects
from ..analysis.importing.leading import leading_count
from ..analysis.library import builtin, builtin_name, field_name, standard_module
from ..analysis.requests import request_fields
from ..analysis.scopes import try_resolve
from ..diagnostics import CompileError, Diagnostic
from ..limits import compiling
from ..source import SourceFile
from ..syntax import tree
from ..syntax.parser import parse
from ..syntax.typed_agents import each_call_fields

N = TypeVar("N", bound=tree.Node)
Fields = dict[str, tree.Field]

_EVAL_MEMBERS = "case metric param load_jsonl load_csv skip_if fail_if usage budget judge"


class Subject:
    """Raises CompileError if the file does not parse. `errors` has the other compile errors.

    `block` is the file's tree, for a caller that has one already.
    """

    def __init__(
        self,
        source: SourceFile,
        foreign: frozenset[str] = frozenset(),
        block: tree.Block | None = None,
    ) -> None:
        self.source = source
        self.block = block or parse(source)
        self.scopes, self.errors = try_resolve(self.block, source, with_evaluate=True)
        self.errors += declaration_errors(self.scopes, source)
        self.statements = [
            each for each in self.block.statements if type(each) is not tree.Evaluate
        ]
        self.foreign, self.effects = foreign, Effects(self.scopes, foreign)
        self._nodes: dict[type, list[Any]] = defaultdict(list)
        with compiling(source):
            self.depth = self._sort(self.block)
        self._values: dict[tree.Expression, tree.Expression] = {}
        self._fields: dict[tree.Expression | None, Fields] = {}

    def _sort(self, node: tree.Node) -> int:
        """Files a tree's nodes by kind, and gives its depth as Python would have to nest it."""
        kind = type(node)
        self._nodes[kind].append(node)
        if kind is tree.Name or kind is tree.Constant:
            return 1
        deepest = 0
        for child in tree.children(node):
            if (depth := self._sort(child)) > deepest:
                deepest = depth
        if type(node) is tree.If:  # Each `else if` is a level.
            return deepest + len(node.branches)
        if type(node) is tree.Block and tree.Label in map(type, node.statements):
            return deepest + 3  # Labels wrap their block in a loop.
        return deepest + 1

    def all(self, kind: type[N]) -> list[N]:
        return self._nodes[kind]

    def error(self, code: str, message: str, node: tree.Node, hint: str | None) -> Diagnostic:
        return Diagnostic(code, message, self.source, node.start, node.end, hint)

    def warning(self, code: str, message: str, node: tree.Node, hint: str | None) -> Diagnostic:
        return self.error(code, message, node, hint)._replace(severity="warning")

    def line(self, node: tree.Node) -> int:
        return self.source.line_of(node.start)

    def quoted(self, statement: tree.Statement) -> str:
        text = self.source.text[statement.start : min(statement.end, statement.start + 200)]
        shown = text.partition("\n")[0].partition("(")[0][:40]
        return f"`{shown}{'' if shown == text else '...'}` on line {self.line(statement)}"

    def spelling(self, node: tree.Node) -> str:
        """An expression as a message shows it."""
        text = " ".join(self.source.text[node.start : min(node.end, node.start + 200)].split())
        return text if len(text) <= 60 else f"{text[:57]}..."

    @cached_property
    def parents(self) -> dict[tree.Node, tree.Node]:
        return {child: node for node in tree.walk(self.block) for child in tree.children(node)}

    @cached_property
    def stores(self) -> dict[tree.Index, None]:
        """The keys that an assignment or an update sets, as an ordered set."""
        targets = [target for each in self.all(tree.Assign) for target in each.targets]
        targets += [each.target for each in self.all(tree.Update)]
        return {target: None for target in targets if type(target) is tree.Index}

    @cached_property
    def requested(self) -> list[tree.Field]:
        """The fields that are given to requests."""
        return request_fields([*self.all(tree.TaggedBlock), *self.all(tree.Call)], self.scopes)

    @cached_property
    def leading(self) -> int:
        """How many statements an import runs."""
        return 0 if self.errors else leading_count(self.statements, self.effects)

    @cached_property
    def first_act(self) -> str | None:
        """The statement at which loading the file is first seen to act."""
        count = len(self.statements)
        if not self.errors:
            with suppress(CompileError), compiling(self.source):
                count = Effects(self.scopes, self.foreign, lenient=True).quiet_count(
                    self.statements
                )
        return next(map(self.quoted, self.statements[count:]), None)

    def value(self, node: tree.Expression | None) -> tree.Expression | None:
        """What an expression stands for, past parentheses and variables that have one value."""
        if type(node) is not tree.Name and type(node) is not tree.Parenthesized:
            return node
        if node not in self._values:
            self._values[node] = node  # Ends the recursion if names refer to each other.
            if isinstance(node, tree.Parenthesized):
                inner: tree.Expression | None = node.inner
            else:
                variable = self.scopes.variables.get(node)
                inner = variable.fixed_value if variable else None
            self._values[node] = self.value(inner) or node
        return self._values[node]

    def text(self, node: tree.Expression | None) -> str | None:
        return field_name(self.value(node))

    def fields(self, node: tree.Expression | None) -> Fields:
        """The fields with constant names, of the literal that an expression stands for."""
        table = node if type(node) is tree.TableLiteral else self.value(node)
        if table not in self._fields:
            listed = written_fields(table)
            named = {name: each for each in listed if (name := field_name(each.key)) is not None}
            self._fields[table] = {
                name: each for name, each in named.items() if not tree.is_nil(each.value)
            }
        return self._fields[table]

    def field(self, node: tree.Expression | None, name: str) -> tree.Expression | None:
        found = self.fields(node).get(name)
        return found.value if found else None

    def items(self, node: tree.Expression | None) -> list[tree.Expression]:
        table = self.value(node)
        listed = table.fields if type(table) is tree.TableLiteral else []
        return [each.value for each in listed if each.key is None]

    def is_whole(self, node: tree.Expression | None) -> bool:
        """Whether this is itself a table literal, with no computed key and no expanding item."""
        return type(node) is tree.TableLiteral and all(
            type(each.key) is tree.Constant if each.key else not tree.may_expand(each.value)
            for each in node.fields
        )

    def module(self, node: tree.Expression) -> str | None:
        """The standard module that an expression is, such as "llm" or "llm.config"."""
        match value := self.value(node):
            case tree.Name("eval") if value not in self.scopes.variables:
                return "eval"
            case tree.Name():
                return standard_module(value, self.scopes)
            case tree.Call(callee, [name]) if builtin_name(callee, self.scopes) == "require":
                return field_name(name) if field_name(name) in MODULES else None
            case tree.Index(tree.Name() as owner, tree.Constant("config")):
                return "llm.config" if standard_module(owner, self.scopes) == "llm" else None
        return None

    def builtin(self, node: tree.Expression) -> str | None:
        """The library function that an expression is, such as "llm.turn"."""
        value = self.value(node) or node
        if type(value) is tree.Index and (name := field_name(value.key)):
            module = self.module(value.container)
            return f"{module}.{name}" if module and library_of(module)._has(name) else None
        return builtin_name(value, self.scopes)

    def calls(self, *names: str) -> Iterator[tuple[str, tree.Call]]:
        return ((name, call) for name in names for call in self._calls.get(name, ()))

    def blocks(self, tag: str) -> Iterator[tuple[tree.TaggedBlock, tree.TableLiteral]]:
        for block in self.all(tree.TaggedBlock):
            if block.tag == tag and isinstance(block.body, tree.TableLiteral):
                yield block, block.body

    @cached_property
    def _calls(self) -> dict[str | None, list[tree.Call]]:
        calls = defaultdict(list)
        for call in self.all(tree.Call):
            calls[self.builtin(call.callee)].append(call)
        return calls


@cache
def library_of(module: str) -> Library:
    """A standard module. The harness makes `eval` for each case, so this one has names alone."""
    if module == "eval":
        return Library(module, dict.fromkeys(_EVAL_MEMBERS.split(), True))
    library: Library = builtin(module) if "." in module else getattr(leia_runtime, module)
    return library


def written_fields(table: tree.Expression | None) -> list[tree.Field]:
    """Those of a table literal, with any that the parser moved to `each_call`."""
    listed = table.fields if type(table) is tree.TableLiteral else []
    return [each for field in listed for each in each_call_fields(field) or [field]]


def argument(call: tree.Call, place: int) -> tree.Expression | None:
    """An argument, counted from 0, unless it is left out or nil."""
    return next((each for each in call.arguments[place : place + 1] if not tree.is_nil(each)), None)


def key_of(field: tree.Field) -> tree.Node:
    return field.key or field


def listing(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
