"""`require` and `package`, and the globals that have no fixed value."""

from __future__ import annotations

from _thread import LockType, allocate_lock, get_ident
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from ..host.capabilities import has_module, require_capability, require_module
from ..locks import mutex
from ..modules import MODULES, UNSUPPORTED
from ..program.library import Library, load_member
from ..program.program import Program, current_program
from ..program.run import current_run, current_settings
from ..values.arguments import need_string
from ..values.errors import LeiaError
from ..values.results import Results, Value, first
from ..values.table import Table

# Given a path from the program's root, what runs that file, or None if there is no such file.
Finder = Callable[[str], Callable[[], Results] | None]


def module_path(name: str) -> str:
    """The file that `require(name)` means, from the program's root."""
    is_path = "/" in name or name.startswith(".")
    return f"{name.lstrip('/') if is_path else name.replace('.', '/')}.leia"


class Modules:
    """What one program has loaded. Whoever runs a program from its sources sets `finder`."""

    def __init__(self) -> None:
        self.finder: Finder | None = None
        self.loaded = Table()
        # What `require` last gave for each name, which outlasts a cleared entry of `loaded`.
        self.given: dict[str, Value] = {}
        self.lists_standard_modules = False
        self._guard = mutex()
        self._locks: dict[str, LockType] = {}
        self._loading: dict[str, int] = {}  # Each module being loaded, and on which thread.
        self._awaited: dict[int, str] = {}

    def load_once(self, name: str, run: Callable[[], Results]) -> Value:
        """Run a module, or wait for the task that is already running it."""
        thread = get_ident()
        with self._guard:
            self._refuse_cycle(name, thread)
            self._awaited[thread] = name
            lock = self._locks.setdefault(name, allocate_lock())
        with lock:
            with self._guard:
                del self._awaited[thread]
                self._loading[name] = thread
            try:
                if self.loaded[name] is None:
                    value = first(run())
                    self.loaded[name] = True if value is None else value
                return self.loaded[name]
            finally:
                with self._guard:
                    del self._loading[name]

    def _refuse_cycle(self, name: str, thread: int) -> None:
        chain: list[str] = []
        wanted: str | None = name
        while wanted in self._loading:
            owner = self._loading[wanted]
            held = [module for module, holder in self._loading.items() if holder == owner]
            chain += held[held.index(wanted) :]
            if owner == thread:
                raise LeiaError(f"modules require each other: {' -> '.join([*chain, name])}")
            wanted = self._awaited.get(owner)


def require(name: Value = None, *_: Value) -> Value:
    need_string(name, "require", 1)
    program = current_program()
    modules = program.state(Modules)
    value = modules.loaded[name]
    if value is None:
        value = modules.given.get(name)
    if value is None and name in MODULES:
        require_module(name)
        return _standard_module(name)
    if value is None:
        load = partial(modules.load_once, name, partial(_run_file, name, program))
        value = run.load(load) if (run := current_run()) else load()
    modules.given[name] = value
    return value


def _standard_module(name: str) -> Value:
    return load_member(f"{MODULES[name]}:{name}")


def _run_file(name: str, program: Program) -> Results:
    from ..program.generated import find_module

    require_capability("modules")
    finder, path = program.state(Modules).finder, module_path(name)
    run = finder(path) if finder else find_module(program, path)
    if run is not None:
        return run()
    if name in UNSUPPORTED or name.startswith("go:"):
        unsupported(name)
    raise LeiaError(f"module '{name}' not found")


class _Package(Library):
    """Its one member, `loaded`, is the current program's own."""

    __slots__ = ()

    def __getitem__(self, key: Value) -> Value:
        if key != "loaded":
            return super().__getitem__(key)
        require_module("package")
        modules = current_program().state(Modules)
        if not modules.lists_standard_modules:
            for name in filter(has_module, MODULES):
                modules.loaded[name] = _standard_module(name)
            modules.lists_standard_modules = True
        return modules.loaded

    def _has(self, key: Value) -> bool:
        return bool(key == "loaded")

    def _fields(self) -> dict[str, Value]:
        return {"loaded": self["loaded"]}


package = _Package("package", {})


class RunGlobals(dict[str, Value]):
    """One program's `arg` and `eval`. The evaluation harness sets the second."""


def run_global(name: str) -> Value:
    values = current_program().state(RunGlobals)
    if name == "arg" and name not in values:
        settings = current_settings()
        arguments = Table(*settings.arguments)
        arguments[0] = settings.script
        return values.setdefault(name, arguments)
    return values.get(name)


def unsupported(name: str) -> NoReturn:
    raise LeiaError(f"'{name}' is not supported by leiac")


def undefined(name: str) -> NoReturn:
    raise LeiaError(f"undefined variable: {name}")


class _Arguments:
    """`arg`, for reading by index. Each run has a table of its own."""

    def __getitem__(self, key: Value) -> Value:
        return run_global("arg")[key]


arg = _Arguments()
