"""Building sources into an importable package."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from ..compiled import Compiled
from ..source import SourceFile
from . import ProjectError
from .boilerplate import (
    HEADER,
    MARK,
    PUBLIC_NAMES,
    UNFINISHED,
    VENDORED,
    git_attributes,
    package_init,
)
from .changes import Change, apply_changes, changes_between, locked
from .compiling import compile_to_write
from .layout import Layout, file_of, is_module, packages_of, refuse_clashes
from .maps import render_map
from .output import generated_files, refuse_obstacles
from .plan import Planner, Unit
from .settings import Settings
from .sources import relative, require_root

_MODULE_SUFFIXES = (".py", ".pyi", ".map")
_IMPORTS_REQUIRE = re.compile(r"^(from \S+ import .*\brequire\b|    require( as \w+)?,$)", re.M)


class Build:
    """One build of `paths`. With none it builds the whole project, and keeps no other module."""

    def __init__(self, paths: Sequence[str], settings: Settings) -> None:
        self._paths, self._settings = paths, settings
        self._output, self._vendor = settings.output, bool(settings.vendor)
        # The absolute path of every source that the build looked for, even if it then failed.
        self.inputs: set[str] = set()
        self.modules: dict[str, Unit] = {}

    def run(self, *, write: bool = True) -> list[Change]:
        """What the output folder needs. Any failure leaves the folder as it was."""
        if os.path.lexists(self._output) and not os.path.isdir(self._output):
            raise ProjectError(f"{self._output} is not a folder. Choose another with -o.")
        with locked(self._output, create=write):
            old = generated_files(self._output)
            changes = changes_between(self._output, old, self._files(old))
            refuse_obstacles(changes)
            if write:
                apply_changes(changes, self._output, self._barrier(old, changes))
        return changes

    def _barrier(self, old: dict[str, str], changes: list[Change]) -> Change | None:
        """While several modules are replaced, the package refuses to load. A kill leaves it so."""
        if "__init__.py" not in old or sum(each.path.endswith(".py") for each in changes) < 2:
            return None
        path = os.path.normpath(os.path.join(self._output, "__init__.py"))
        return Change(path, old["__init__.py"], UNFINISHED)

    def _files(self, old: dict[str, str]) -> dict[str, str]:
        if self._settings.vendor is None:
            self._vendor = any(name.startswith(f"{VENDORED}/") for name in old)
        entries, vendor = self._settings.source_files(self._paths), self._vendor
        if not entries and not old:
            places = ", ".join(self._paths or self._settings.sources)
            raise ProjectError(f"there is no .leia or .lmai file in {places}")
        earlier = dict(self._earlier_modules(old)) if self._paths else {}
        located = {module: path for module, path in earlier.items() if path}
        # One package has one runtime and one interface, so a change of either rebuilds it all.
        was = old.get("__init__.py", "")
        is_alike = _imports_of(was) == _imports_of(package_init(vendor, [], {}, {}))
        self._compile_all(entries if is_alike else [*entries, *located.values()], located)

        sources = {path: unit.module for path, unit in self.modules.items()}
        files: dict[str, str] = {}
        for module, path in earlier.items():
            if path in sources or (path is None and module in sources.values()):
                continue
            if path is not None:
                sources[path] = module
            elif not is_alike or any(map(os.path.isdir, self._paths)):
                continue
            names = (file_of(module, suffix) for suffix in _MODULE_SUFFIXES)
            files |= {name: old[name] for name in names if name in old}
        refuse_clashes(sources, self._output)
        for path, unit in self.modules.items():
            files |= self._module_files(path, unit)
        return files | self._package_files(files, sources)

    def _earlier_modules(self, old: Mapping[str, str]) -> Iterator[tuple[str, str | None]]:
        """Each module whose source still exists, and its path. None if it has lost its map."""
        for name in old:
            if is_module(name):
                path = _mapped_source(old.get(f"{name[:-3]}.map", ""))
                path = path and os.path.abspath(f"{self._output}/{name}/../{path}")
                if path is None or os.path.isfile(path):
                    yield name[:-3].replace("/", "."), path

    def _compile_all(self, files: list[str], earlier: Mapping[str, str]) -> None:
        folders = filter(os.path.isdir, [*self._settings.sources, *self._paths])
        planner = Planner(Layout(folders, earlier), self._compile)
        self.inputs, self.modules = planner.seen, planner.units
        planner.add(files)

    def _compile(self, source: SourceFile, module: str, foreign: frozenset[str]) -> Compiled:
        dots = "." * (module.count(".") + 1)
        runtime = dots + VENDORED if self._vendor else "leia_runtime"
        return compile_to_write(source, runtime, foreign)

    def _module_files(self, path: str, unit: Unit) -> dict[str, str]:
        python, source_lines, stub, *_ = unit.compiled
        folder = os.path.dirname(os.path.join(self._output, file_of(unit.module)))
        source_map = render_map(python, source_lines, relative(path, folder), unit.source.text)
        files = {file_of(unit.module): python, file_of(unit.module, ".map"): source_map}
        if stub is not None:
            files[file_of(unit.module, ".pyi")] = stub if stub.startswith(MARK) else HEADER + stub
        return files

    def _package_files(
        self, files: Mapping[str, str], sources: Mapping[str, str]
    ) -> dict[str, str]:
        vendor = self._vendor
        modules = {name: text for name, text in files.items() if name.endswith(".py")}
        requires = any(map(_IMPORTS_REQUIRE.search, modules.values()))
        tables = _require_tables(sources) if requires else ({}, {})
        added: dict[str, str] = {}
        names = PUBLIC_NAMES
        if vendor:
            from .vendor import vendored

            added, names = vendored(modules, self._settings)
        added["__init__.py"] = package_init(vendor, names, *tables)
        for name in modules:
            for package in packages_of(name[:-3].replace("/", ".")):
                added[file_of(package, "/__init__.py")] = HEADER
        if not self._has_own_attributes():
            added[".gitattributes"] = git_attributes(vendor)
        return added

    def _has_own_attributes(self) -> bool:
        with suppress(OSError), open(f"{self._output}/.gitattributes", "rb") as file:
            return not file.read().startswith(MARK.encode())
        return False


def _mapped_source(source_map: str) -> str | None:
    try:
        return str(json.loads(source_map.partition("\n")[2])["source"])
    except (ValueError, LookupError, TypeError):
        return None


def _imports_of(init: str) -> str:
    return init.partition("__all__")[0]


def _require_tables(sources: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The package's `__modules__` and `__roots__`, from the folder that holds every source."""
    roots = {module: require_root(path) for path, module in sources.items()}
    if not roots:
        return {}, {}
    top = os.path.commonpath(list(roots.values()))
    return (
        {relative(path, top): module for path, module in sources.items() if path[-5:] == ".leia"},
        {module: relative(root, top) for module, root in roots.items() if root != top},
    )
