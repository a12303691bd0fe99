"""The modules of a build: the sources asked for, and the files that they require."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from leia_runtime.lib.package import module_path

from ..compiled import Compiled
from ..source import SourceFile
from .layout import Layout
from .requiring import revise
from .sources import read_source, require_root, spelt_like


class Unit(NamedTuple):
    module: str
    source: SourceFile
    compiled: Compiled


class Planner:
    """`compile` is given a source, its module and the actors of the files that it requires.

    Every path in `units` and `seen` is absolute.
    """

    def __init__(
        self, layout: Layout, compile: Callable[[SourceFile, str, frozenset[str]], Compiled]
    ) -> None:
        self._layout, self._compile = layout, compile
        self.units: dict[str, Unit] = {}
        self.seen: set[str] = set()  # With files that are required but missing or faulty.
        self._failures: list[Exception] = []

    def add(self, files: Iterable[str]) -> None:
        """Compile the files and all they require, or raise one CompileError for all of them."""
        entries = {os.path.abspath(file): file for file in files}
        for entry, typed in entries.items():
            self._unit(entry, typed, os.path.dirname(entry))
        required: dict[str, set[str]] = {}
        followed: set[tuple[str, str]] = set()
        for entry, typed in entries.items():
            # What a required file requires is also found from the main script's root.
            root, pending = require_root(entry), [entry]
            while pending:
                path = pending.pop()
                if (root, path) not in followed:
                    followed.add((root, path))
                    unit = self._unit(path, typed, os.path.dirname(entry), root)
                    pending += (found := self._required(unit, root) if unit else [])
                    required.setdefault(path, set()).update(found)
        self._raise_failures()
        revise(required, {path: unit.compiled for path, unit in self.units.items()}, self._again)

    def _again(self, path: str, foreign: frozenset[str]) -> Compiled:
        module, source, _ = self.units[path]
        self.units[path] = Unit(module, source, self._compile(source, module, foreign))
        return self.units[path].compiled

    def _required(self, unit: Unit, root: str) -> list[str]:
        names = unit.compiled.requires
        paths = [os.path.normpath(os.path.join(root, module_path(name))) for name in names]
        self.seen.update(path for path in paths if not os.path.isfile(path))
        return [path for path in paths if os.path.isfile(path)]

    def _unit(self, path: str, typed: str, *folders: str) -> Unit | None:
        if path not in self.seen:
            self.seen.add(path)
            module = self._layout.module_of(path, *folders)
            try:
                source = read_source(spelt_like(typed, path))
                self.units[path] = Unit(module, source, self._compile(source, module, frozenset()))
            except Exception as error:
                self._failures.append(error)
        return self.units.get(path)

    def _raise_failures(self) -> None:
        if not self._failures:
            return
        from ..diagnostics import CompileError

        diagnostics = []
        for failure in self._failures:
            if not isinstance(failure, CompileError):
                raise failure
            diagnostics += failure.diagnostics
        raise CompileError(diagnostics)
