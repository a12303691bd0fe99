"""Source files, ready to run in this process, compiled or interpreted."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from types import CodeType
from typing import Any, NamedTuple

from leia_runtime import LeiaError
from leia_runtime.tooling import Modules, Program, Results, run_module

from ..source import SourceFile
from .cache import cached
from .sources import read_source, require_root, spelt_like


def load(path: str | os.PathLike[str], *, interpret: bool = False) -> "LoadedScript":
    """Read a file and compile it, or raise CompileError. An interpreted one raises when it runs."""
    return LoadedScript(read_source(path), interpret=interpret)


class Runnable(NamedTuple):
    """What one run runs: `main`, as part of `program`."""

    program: Program
    main: Callable[[], Any]
    is_lmai: bool = False


class RequiredFiles:
    """The files that the source at `path` may require, each compiled once.

    Those in `given`, by their paths from the program's root, need not be on this machine.
    """

    def __init__(
        self, path: str, interpret: bool = False, given: Mapping[str, SourceFile] | None = None
    ) -> None:
        self._shown, self._path = path, os.path.abspath(path)
        self._interpret, self._given = interpret, given or {}
        self._loaded: dict[str, LoadedScript] = {}

    def new_program(self) -> Program:
        """A Program whose `require` finds these files."""
        program = Program()
        program.state(Modules).finder = partial(self._find, program)
        return program

    def _find(self, program: Program, path: str) -> Callable[[], Results] | None:
        from ..diagnostics import CompileError

        given = self._given.get(os.path.normpath(path))
        file = os.path.normpath(os.path.join(require_root(self._path), path))
        if not given and not os.path.isfile(file):
            return None

        def run() -> Results:
            try:
                if file not in self._loaded:
                    source = given or read_source(spelt_like(self._shown, file))
                    self._loaded[file] = LoadedScript(source, interpret=self._interpret)
                return self._loaded[file].run(program)
            except CompileError as error:
                raise LeiaError(f"cannot load {path}\n{error}") from None

        return run


class LoadedScript:
    """A source that can run any number of times, on any thread, each time as a fresh Program.

    Pass `cache=False` for a source that is no file of the user's, such as one sent to a server.
    `foreign` is what a build would know of the files that it requires, and shapes `namespace`.
    """

    def __init__(
        self,
        source: SourceFile,
        *,
        interpret: bool = False,
        cache: bool = True,
        foreign: frozenset[str] = frozenset(),
    ) -> None:
        self.source = source
        self._required = RequiredFiles(source.path, interpret)
        self._executable = None if interpret else _executable(source, cache, foreign)

    def runnable(self) -> Runnable:
        program = self._required.new_program()
        return Runnable(program, partial(self.run, program), self.source.is_lmai)

    def run(self, program: Program | None = None) -> Results:
        """Run the whole file, and give what it returns. lmai reads `current_settings()`."""
        program = program or self._required.new_program()
        if self._executable is None:
            from ..interpret import interpret

            return interpret(self.source, program)
        results = run_module(self._executable[0], self._globals(program), program)
        if self.source.is_lmai:
            from leia_runtime import from_python

            return from_python(results.value)
        return results

    def namespace(self, program: Program | None = None) -> dict[str, Any]:
        """The globals of a fresh copy of the compiled module, as an import would leave them."""
        namespace = self._globals(program or self._required.new_program())
        exec((self._executable or _executable(self.source, cache=False))[0], namespace)
        return namespace

    def _globals(self, program: Program) -> dict[str, Any]:
        name = os.path.splitext(os.path.basename(self.source.path))[0]
        return {"__name__": f"generated.{name}", "__program__": program, "__leia_map__": self._map}

    def _map(self) -> object:
        from leia_runtime.tooling import SourceMap

        lines = (self._executable or _executable(self.source, cache=False))[1]
        return SourceMap(self.source.path, lines, "\n".join(self.source.shown_lines))


def _executable(
    source: SourceFile, cache: bool, foreign: frozenset[str] = frozenset()
) -> tuple[CodeType, list[int]]:
    """The module's code, and the source line of each of its lines."""

    def compute() -> tuple[CodeType, list[int]]:
        from .compiling import compile_by_name, compile_cached

        compiled = (compile_cached if cache else compile_by_name)(source, foreign=foreign)
        name = f"<{os.path.basename(source.path)}>"
        return compile(compiled.python, name, "exec", dont_inherit=True), compiled.source_lines

    slot = ("code", os.path.abspath(source.path), *sorted(foreign))
    return cached(slot, source.text, compute) if cache else compute()
