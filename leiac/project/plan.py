"""The modules of a build: the sources asked for, and the files that they require."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from leia_runtime.tooling import module_path

from ..compiled import Compiled, Extern, extern_fact, shape_fact
from ..source import SourceFile
from .layout import Layout, relative_module
from .requiring import revise
from .sources import read_source, require_root, spelt_like


class Unit(NamedTuple):
    module: str
    source: SourceFile
    compiled: Compiled


def _path_of(required: str, root: str) -> str:
    return os.path.normpath(os.path.join(root, module_path(required)))


class Planner:
    """`compile` is given a source, its module and what is known of the files that it requires.

    Every path in `units` and `seen` is absolute.
    """

    def __init__(
        self, layout: Layout, compile: Callable[[SourceFile, str, frozenset[str]], Compiled]
    ) -> None:
        self._layout, self._compile = layout, compile
        self.units: dict[str, Unit] = {}
        self.seen: set[str] = set()  # With files that are required but missing or faulty.
        self._failures: list[Exception] = []
        # What each file was last compiled with.
        self.foreign: dict[str, frozenset[str]] = {}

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
        revise(required, {path: unit.compiled for path, unit in self.units.items()}, self._revise)
        for root, path in sorted(followed):
            self._tell(path, self._shapes_for(self.units[path], root))
        # Afterwards, since the type of an extern tool may need those shapes.
        for path in sorted(required):
            self._tell(path, self._externs_for(path, required))

    def _tell(self, path: str, facts: frozenset[str]) -> None:
        """Compile a file again, with these facts beside those that it had."""
        if facts:
            self._revise(path, self.foreign.get(path, frozenset()) | facts)

    def _externs_for(self, path: str, required: dict[str, set[str]]) -> frozenset[str]:
        """The extern tools that its agents may reach in other files, which `bind` takes too."""
        unit, reached, pending = self.units[path], {path}, [path]
        while pending and unit.compiled.stub:
            pending += (further := required[pending.pop()] - reached)
            reached |= further
        return frozenset(
            extern_fact(Extern(*each, relative_module(self.units[other].module, unit.module)))
            for other in reached - {path}
            for each in self.units[other].compiled.externs
        )

    def _shapes_for(self, unit: Unit, root: str) -> frozenset[str]:
        """What its stub needs to know of the files that it requires."""
        return frozenset(
            shape_fact(name, shape, relative_module(other.module, unit.module))
            for name in unit.compiled.borrowed
            if (other := self.units.get(_path_of(name, root)))
            for shape in other.compiled.shapes
        )

    def _revise(self, path: str, foreign: frozenset[str]) -> Compiled:
        self.foreign[path] = foreign
        module, source, _ = self.units[path]
        self.units[path] = Unit(module, source, self._compile(source, module, foreign))
        return self.units[path].compiled

    def _required(self, unit: Unit, root: str) -> list[str]:
        paths = [_path_of(name, root) for name in unit.compiled.requires]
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
