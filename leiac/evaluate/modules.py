"""Compiling cases: each is its file's other top-level statements, and then its own body.

The setup is usually most of a file, so bodies that mean the same in a scope of their own share a
module, which chooses among them by number. Any other body gets a module to itself.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from types import CodeType
from typing import Any, NamedTuple

from ..analysis.declarations import checked_scopes
from ..analysis.jumps import declared_names
from ..analysis.scopes import Scopes, try_resolve
from ..check.subject import Subject
from ..diagnostics import CompileError
from ..limits import compiling
from ..project.cache import cached
from ..source import SourceFile
from ..syntax import tree
from .discovery import Case
from .rows.loops import SCHEDULER, scheduled, starts_row
from .rows.variables import RowVariables

# What a module requires in order to learn its case: a function, called as the setup ends.
CHOOSER = "leiac:case"
_CASES_PER_MODULE = 64


class Module(NamedTuple):
    code: CodeType
    # For each generated line, the line and the offset of its statement. Line 0 is none.
    lines: list[int]
    offsets: list[int]


class CaseFailure(NamedTuple):
    """Why a case did not pass. `rendered` shows the source, and `offset` is where, if known."""

    message: str
    rendered: str
    offset: int | None = None
    is_assertion: bool = False


def compile_cases(block: tree.Block, cases: Sequence[Case]) -> dict[Case, Module | CaseFailure]:
    """The cases must all be of the file that `block` is."""
    source = cases[0].source

    def compute() -> list[tuple[Any, ...]]:
        with compiling(source):
            return _Compiler(block, source).compile(cases)

    inputs = source.path, source.text, [case.number for case in cases]
    results = cached(("cases", os.path.abspath(source.path)), inputs, compute)
    return {
        case: Module(*each) if isinstance(each[0], CodeType) else CaseFailure(*each)
        for case, each in zip(cases, results, strict=True)
    }


class _SplitSource(SourceFile):
    """Counts a new line at every statement, so that a source map tells apart those of one line."""

    def __init__(self, source: SourceFile, block: tree.Block) -> None:
        super().__init__(os.path.basename(source.path), source.text)
        starts = {node.start for node in tree.walk(block) if isinstance(node, tree.Statement)}
        self._line_starts = sorted({*source._line_starts, *starts})


class _Compiler:
    """Its results are plain tuples, which the cache can store."""

    def __init__(self, block: tree.Block, source: SourceFile) -> None:
        self._block = block
        self._source, self._split = source, _SplitSource(source, block)
        self._hidden = "chosen_case"
        while self._hidden in source.text:
            self._hidden += "x"
        self._scheduler = f"{self._hidden}_rows"
        declared = try_resolve(block, source, with_evaluate=True)[0].variables
        self._has_own_eval = any(name.name == "eval" for name in declared)
        self._setup = [each for each in block.statements if not isinstance(each, tree.Evaluate)]
        # A library ends by returning its exports, which must not keep its cases from running.
        if self._setup and isinstance(last := self._setup[-1], tree.Return):
            names, values = [tree.Name(f"{self._hidden}_exports")], last.values
            self._setup[-1] = tree.Declare(names, values or [tree.Constant(None)], start=last.start)

    def compile(self, cases: Sequence[Case]) -> list[tuple[Any, ...]]:
        done: dict[Case, tuple[Any, ...]] = {}
        sharing = [case for case in cases if len(cases) > 1 and self._can_share(case.block.body)]
        for start in range(0, len(sharing), _CASES_PER_MODULE):
            group = sharing[start : start + _CASES_PER_MODULE]
            module = self._module([self._branch(case) for case in group])
            if isinstance(module, Module):
                done |= dict.fromkeys(group, tuple(module))
        return [
            done.get(case) or tuple(self._module(self._body(case).statements)) for case in cases
        ]

    def _body(self, case: Case) -> tree.Block:
        body = case.block.body
        if self._has_own_eval or not any(map(starts_row, tree.walk(body))):
            return body
        return scheduled(body, self._scheduler, RowVariables(self._subject, body).edits)

    @cached_property
    def _subject(self) -> Subject:
        return Subject(self._source, block=self._block)

    def _scopes(self, statements: list[tree.Statement]) -> Scopes | None:
        try:
            return checked_scopes(tree.Block(statements), self._source)
        except (CompileError, RecursionError):
            return None

    @cached_property
    def _watched(self) -> set[str] | None:
        """The names through which the setup's functions could see what a body declares."""
        if (scopes := self._scopes(self._setup)) is None:
            return None
        captured = {name for name, variable in scopes.top_level.items() if variable.captured}
        return captured | scopes.predefined | {each.name for each in scopes.undefined}

    def _can_share(self, body: tree.Block) -> bool:
        scopes, watched = self._scopes(body.statements), self._watched
        if scopes is None or watched is None:
            return False
        declared = Counter(name.name for each in body.statements for name in declared_names(each))
        return all(
            declared[name] > 0
            and not (name in watched or variable.used_early or variable.implicit)
            and not (declared[name] > 1 and variable.captured)
            for name, variable in scopes.top_level.items()
        )

    def _branch(self, case: Case) -> tree.Statement:
        start = case.block.start
        is_chosen = tree.Binary("==", tree.Name(self._hidden), tree.Constant(case.number))
        return tree.If([tree.Branch(is_chosen, self._body(case), start=start)], None, start=start)

    def _module(self, body: list[tree.Statement]) -> Module | CaseFailure:
        from ..emit.module import emit_module

        chooser = f"{self._hidden}_of"
        choice = tree.Declare([tree.Name(self._hidden)], [tree.Call(tree.Name(chooser), [])])
        hooks = {chooser: CHOOSER, self._scheduler: SCHEDULER}
        imports = [tree.Import(tree.Name(name), path) for name, path in hooks.items()]
        block = tree.Block([*imports, *self._setup, choice, *body])
        try:
            with compiling(self._source):
                compiled = emit_module(block, self._split, "leia_runtime")
        except CompileError as error:
            found = [each._replace(source=self._source) for each in error.diagnostics]
            return CaseFailure(found[0].message, str(CompileError(found)), found[0].start)
        code = compile(compiled.python, f"<{self._split.path}>", "exec", dont_inherit=True)
        offsets = [self._split.start_of(line) if line else -1 for line in compiled.source_lines]
        return Module(code, list(map(self._source.line_of, offsets)), offsets)
