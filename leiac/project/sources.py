"""Finding and reading source files."""

import os
from collections.abc import Callable, Iterable, Iterator

from ..source import MAX_SOURCE_CHARACTERS, SourceFile
from . import ProjectError

SUFFIXES = (".leia", ".lmai")
MOST_BYTES = 4 * MAX_SOURCE_CHARACTERS + 8  # A character takes four at most, and a BOM three.
_FOREIGN_FOLDERS = ("__pycache__", "node_modules")


def is_source(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def read_source(path: str | os.PathLike[str]) -> SourceFile:
    """The file, which must be UTF-8. It is shown to people by the path given here."""
    path = os.fspath(path)
    with open(path, "rb") as file:
        return decode_source(path, file.read(MOST_BYTES + 1))


def decode_source(path: str, data: bytes) -> SourceFile:
    try:
        if len(data) > MOST_BYTES:  # The compiler refuses even this much of it.
            return SourceFile(path, data.decode(errors="replace"))
        return SourceFile(path, data.decode())
    except UnicodeDecodeError as error:
        from ..diagnostics import CompileError, Diagnostic

        source = SourceFile(path, data.decode(errors="replace"))
        at = len(SourceFile(path, data[: error.start].decode()).text)
        message = f"this file is not UTF-8: it has the byte 0x{data[error.start]:02x} here"
        hint = "save it again with the UTF-8 encoding"
        raise CompileError([Diagnostic("not-utf-8", message, source, at, at + 1, hint)]) from None


def find_sources(paths: Iterable[str]) -> list[str]:
    """The files named, and the sources under the folders named, each once."""
    found: dict[str, str] = {}
    for path in paths:
        if not os.path.exists(path):
            raise ProjectError(f"{path}: no such file or folder")
        if not os.path.isdir(path) and not is_source(path):
            raise ProjectError(f"{path} is not a source: its name must end in .leia or .lmai")
        for file in files_under(path, is_source) if os.path.isdir(path) else [path]:
            found.setdefault(os.path.abspath(file), os.path.normpath(file))
    return list(found.values())


def files_under(
    folder: str, is_wanted: Callable[[str], bool], skip_unreadable: bool = False
) -> Iterator[str]:
    """Those with a wanted name, but for any in hidden folders and those of other tools."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        if skip_unreadable:
            return
        raise
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _FOREIGN_FOLDERS:
            continue
        if not entry.is_dir(follow_symlinks=False):
            if is_wanted(entry.name):
                yield entry.path
        elif not os.path.exists(os.path.join(entry.path, "pyvenv.cfg")):
            yield from files_under(entry.path, is_wanted, skip_unreadable)


def folders_above(path: str) -> Iterator[str]:
    """The absolute path of the folder that holds `path`, then of each folder above that."""
    path = os.path.abspath(path)
    while (folder := os.path.dirname(path)) != path:
        yield (path := folder)


def require_root(path: str) -> str:
    """The absolute folder that `require` starts from, when `path` is the main script."""
    folders = list(folders_above(path))
    marked = (each for each in folders if os.path.isfile(os.path.join(each, "leia.mod")))
    return next(marked, folders[0])


def is_within(path: str, folder: str) -> bool:
    """Whether one absolute path is the other or lies under it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def spelt_like(typed: str, path: str) -> str:
    """`path` as it is shown to one who typed `typed`: absolute only if that is."""
    return os.path.abspath(path) if os.path.isabs(typed) else os.path.relpath(path)


def relative(path: str, start: str = os.curdir) -> str:
    """`path` from `start`, written the same way on every system."""
    return os.path.relpath(path, start).replace(os.sep, "/")
