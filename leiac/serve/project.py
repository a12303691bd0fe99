"""The project whose sources the playground offers. A caller can reach no other source."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from hashlib import sha256
from stat import S_IMODE
from threading import Lock
from typing import NamedTuple

from leia_runtime.tooling import module_path, write_atomically

from ..diagnostics import CompileError
from ..project import ProjectError
from ..project.settings import load_settings
from ..project.sources import is_source, is_within, read_source, relative, require_root
from ..source import SourceFile
from .faults import Fault


class ProjectFiles(NamedTuple):
    """The offered sources, by their paths from `folder`, and the caller's edits of any of them."""

    folder: str
    paths: list[str]
    edits: dict[str, str]

    def read(self, path: str) -> SourceFile | None:
        """None for a file that is not offered, or is gone, or is not UTF-8."""
        if path in self.paths:
            if path in self.edits:
                return SourceFile(path, self.edits[path])
            return _read(self.folder, path)
        return None

    def path_of(self, module_file: str, main: str) -> str:
        """Where a program that starts at `main` looks for the file of a module."""
        root = require_root(os.path.join(self.folder, main))
        return relative(os.path.join(root, module_file), self.folder)

    def required_by(self, source: SourceFile, main: str = "") -> Iterator[SourceFile]:
        """The offered files that it requires by name, directly or through others."""
        return _required(source, partial(self.path_of, main=main or source.path), self.read)


class Project:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        file = load_settings(os.fspath(folder)).file
        if not file:
            raise ValueError(f"{folder} is in no project: no pyproject.toml has [tool.leiac]")
        self.folder = os.path.realpath(os.path.dirname(file) or os.curdir)
        self.name = os.path.basename(self.folder)
        # Projects that are served in turn on one port share a browser's storage.
        self.id = sha256(os.fsencode(self.folder)).hexdigest()[:12]
        self._saving = Lock()

    def scan(self) -> list[SourceFile]:
        """The sources as they are at this moment, and the files in the folder that they require."""
        try:
            listed = load_settings(self.folder).source_files()
        except (ProjectError, OSError) as error:
            raise Fault(500, "project", str(error)) from None
        path_of, read = ProjectFiles(self.folder, [], {}).path_of, partial(_offered, self.folder)
        sources = [*filter(None, (read(relative(file, self.folder)) for file in listed))]
        for main in sources.copy():
            sources += _required(main, partial(path_of, main=main.path), read)
        by_path = {source.path: source for source in sources}
        return [by_path[path] for path in sorted(by_path)]

    def files_for(self, path: str, edits: dict[str, str]) -> ProjectFiles:
        """What a program may require, if it takes the place of the source at `path`."""
        paths = [source.path for source in self.scan()]
        if path not in paths:
            raise Fault(404, "request", f"{path} is not one of the project's sources")
        return ProjectFiles(self.folder, paths, edits)

    def save(self, source: SourceFile, base: str) -> None:
        """Replace a source, if it is still the text `base`. Its line ends and mode are kept."""
        with self._saving:
            saved = self.files_for(source.path, {}).read(source.path)
            if saved is None or saved.text != base:
                raise Fault(409, "changed", f"{source.path} has changed on disk, and was not saved")
            file = os.path.join(self.folder, source.path)
            try:
                with open(file, "r+b") as old:  # Renaming would replace a read-only file too.
                    line_end = "\r\n" if b"\r\n" in old.read() else "\n"
                data = source.text.replace("\n", line_end).encode(errors="replace")
                write_atomically(file, data, S_IMODE(os.stat(file).st_mode))
            except OSError as error:
                message = f"{source.path} cannot be written: {error.strerror}"
                raise Fault(500, "project", message) from None


def is_inside(folder: str, path: str) -> bool:
    """Whether it is a file of the folder, also when its symbolic links are followed."""
    file = os.path.normpath(os.path.join(folder, path))
    is_within_folder = is_within(file, folder) and is_within(os.path.realpath(file), folder)
    return is_within_folder and os.path.isfile(file)


def _read(folder: str, path: str) -> SourceFile | None:
    file = os.path.join(folder, path)
    with suppress(OSError, ValueError, CompileError):
        if is_inside(folder, path) and is_source(os.path.realpath(file)):
            return SourceFile(path, read_source(file).text)
    return None


def _offered(folder: str, path: str) -> SourceFile | None:
    source = _read(folder, path)
    return None if source is None or _holds_key(path, source.text) else source


@lru_cache(maxsize=1024)
def _holds_key(path: str, text: str) -> bool:
    from ..check.keys import refuse_keys  # A run's process has no use for it, and must start fast.

    try:
        refuse_keys(SourceFile(path, text))
    except CompileError:
        return True
    return False


def _required(
    main: SourceFile, path_of: Callable[[str], str], read: Callable[[str], SourceFile | None]
) -> Iterator[SourceFile]:
    pending, seen = [main], {main.path}
    while pending:
        source = pending.pop()
        for name in () if source.is_lmai else _required_names(source.text):
            path = path_of(module_path(name))
            if path not in seen and (found := read(path)):
                seen.add(path)
                pending.append(found)
                yield found


@lru_cache(maxsize=1024)
def _required_names(text: str) -> tuple[str, ...]:
    if "require" not in text and "import" not in text:  # Most files need not be parsed.
        return ()
    from ..check.examine import examine  # A run's process has no use for it, and must start fast.

    return tuple(name for name, *_ in examine(SourceFile("main.leia", text)).requirements)
