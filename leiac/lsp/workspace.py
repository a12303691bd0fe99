"""The sources that the editor has open, over those on disk, and what is known of each."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from leia_runtime.tooling import module_path

from ..analysis.graph import reachable
from ..check.report import Report
from ..diagnostics import CompileError, Diagnostic
from ..project.checking import Disk, check_files
from ..project.sources import files_under, folders_above, is_source, is_within, require_root
from ..source import SourceFile
from ..syntax.rereading import StatementCache

T = TypeVar("T")

# What a statement parses to depends on its text alone, so all files share this.
STATEMENTS = StatementCache()

_QUOTED_PATH = re.compile(r"""["'`]([\w./-]{1,200})(?=["'`])""")


@dataclass
class _Entry:
    """One version of a file. `stamp` tells when one from the disk is out of date."""

    source: SourceFile
    stamp: tuple[int, int] | None = None
    derived: dict[object, Any] = field(default_factory=dict)


class Workspace(Disk):
    """Every path is absolute."""

    statements = STATEMENTS

    def __init__(self) -> None:
        self.folders: list[str] = []
        self._buffers: dict[str, _Entry] = {}
        self._saved: dict[str, _Entry] = {}
        self._listing: list[str] | None = None
        self._foreign: dict[str, frozenset[str]] = {}

    def open(self, path: str, text: str) -> None:
        self._buffers[path] = _Entry(SourceFile(path, text))

    def close(self, path: str) -> None:
        self._buffers.pop(path, None)

    def edited(self, texts: Mapping[str, str]) -> "Workspace":
        """Another workspace, in which these files have these texts."""
        other = copy(self)
        other._buffers = dict(self._buffers)
        for path, text in texts.items():
            other.open(path, text)
        return other

    def exists(self, file: str) -> bool:
        return file in self._buffers or super().exists(file)

    def read(self, file: str) -> SourceFile:
        return self._entry(file).source

    def source(self, path: str) -> SourceFile:
        """As `read`, but a file that cannot be read is empty."""
        return self._readable(path).source

    def derived(self, path: str, make: Callable[[SourceFile], T]) -> T:
        """What a function makes of a file, which is kept until the file changes."""
        entry = self._readable(path)
        if make not in entry.derived:
            entry.derived[make] = make(entry.source)
        made: T = entry.derived[make]
        return made

    def report(self, file: str, foreign: frozenset[str] = frozenset()) -> Report:
        reports = self._readable(file).derived
        if foreign not in reports:
            reports[foreign] = super().report(file, foreign)
        self._foreign[file] = foreign
        report: Report = reports[foreign]
        return replace(report, certain=[*report.certain])

    def diagnostics(self) -> dict[str, list[Diagnostic]]:
        """Those of each open file. Its importers are checked too, as they may add what it needs."""
        checked = check_files(self.with_importers(self._buffers), self)
        return {path: checked[path] for path in self._buffers}

    def foreign(self, path: str) -> frozenset[str]:
        """What the compiler must know of the files that this one requires."""
        check_files([path], self)
        return self._foreign[path]

    def forget_listing(self) -> None:
        self._listing = None

    def files(self) -> list[str]:
        """The open sources, those under the folders, and the neighbours of any open elsewhere."""
        if self._listing is None:
            self._listing = [*self._list()]
        return sorted({*self._listing, *self._buffers})

    def locate(self, name: str, importer: str) -> str | None:
        """The file that `require(name)` loads. A library's main script may be in a folder above."""
        roots = [require_root(importer), *folders_above(importer)]
        files = (os.path.normpath(os.path.join(root, module_path(name))) for root in roots)
        return next(filter(self.exists, files), None)

    def with_importers(self, paths: Iterable[str]) -> list[str]:
        """These files, and all that may require one, directly or not. Nothing is parsed."""
        quoted = {file: self.derived(file, _quoted_paths) for file in self.files()}

        def importers(path: str) -> list[str]:
            name = os.path.basename(path)
            return [
                file
                for file, names in quoted.items()
                if any(self.locate(each, file) == path for each in names.get(name, ()))
            ]

        return sorted(reachable([*paths], importers))

    def _list(self) -> Iterable[str]:
        for folder in self.folders:
            yield from files_under(folder, is_source, skip_unreadable=True)
        strays = [at for at in self._buffers if not any(is_within(at, f) for f in self.folders)]
        for folder in set(map(os.path.dirname, strays)):
            _, _, names = next(os.walk(folder), (folder, [], []))
            yield from (os.path.join(folder, name) for name in names if is_source(name))

    def _entry(self, path: str) -> _Entry:
        if path in self._buffers:
            return self._buffers[path]
        if not os.path.isfile(path):  # To open a pipe would block.
            raise FileNotFoundError(2, "there is no such file", path)
        status = os.stat(path)
        stamp = status.st_mtime_ns, status.st_size
        if path not in self._saved or self._saved[path].stamp != stamp:
            self._saved[path] = _Entry(super().read(path), stamp)
        return self._saved[path]

    def _readable(self, path: str) -> _Entry:
        try:
            return self._entry(path)
        except (OSError, CompileError):
            return _Entry(SourceFile(path, ""))


def _quoted_paths(source: SourceFile) -> dict[str, list[str]]:
    """The strings that could be a module's name, by the last part of that module's path."""
    names: dict[str, list[str]] = {}
    if not source.is_lmai and ("require" in source.text or "import" in source.text):
        for name in set(_QUOTED_PATH.findall(source.text)):
            names.setdefault(os.path.basename(module_path(name)), []).append(name)
    return names
