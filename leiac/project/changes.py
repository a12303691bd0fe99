"""Changes to the files of one folder, made all together or not at all."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from stat import S_IMODE
from typing import NamedTuple

from leia_runtime.files import write_atomically
from leia_runtime.values.text import from_bytes, to_bytes


class Change(NamedTuple):
    """`old` is None for a new file, and `new` for one that goes."""

    path: str
    old: str | None
    new: str | None


def read_text(path: str) -> str:
    """A file that we wrote, whatever line ends a checkout gave it."""
    with open(path, "rb") as file:
        return from_bytes(file.read()).removeprefix("\ufeff").replace("\r\n", "\n")


def changes_between(folder: str, old: Mapping[str, str], new: Mapping[str, str]) -> list[Change]:
    """Both give the text of files, by their path from `folder`."""
    return [
        Change(os.path.normpath(os.path.join(folder, name)), old.get(name), new.get(name))
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    ]


def apply_changes(changes: list[Change], folder: str) -> None:
    """Write every new text beside its file first, so that a full disk spoils nothing."""
    staged: dict[str, str] = {}
    with ExitStack() as undo:
        for path, old, new in changes:
            if new is not None:
                parent = os.path.dirname(path)
                undo.enter_context(_provisional_folder(parent))
                staged[path] = os.path.join(parent, f".leiac-{os.urandom(6).hex()}.tmp")
                try:
                    write_atomically(staged[path], to_bytes(new))
                except OSError as error:
                    error.filename = path
                    raise
                undo.callback(_remove, staged[path])
                if old is not None:
                    os.chmod(staged[path], S_IMODE(os.stat(path).st_mode))
        # Removals come first: a file system that ignores case may see a new name as an old one.
        for path, _, new in changes:
            _remove_bytecode(path)
            if new is None:
                _remove(path)
        for path, temporary in staged.items():
            os.replace(temporary, path)
    for path, _, new in changes:
        if new is None:
            _remove_empty_folders(os.path.dirname(path), folder)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _remove_bytecode(path: str) -> None:
    # Python trusts a .pyc if size and second agree, as they do after a quick, small edit.
    folder, name = os.path.split(path)
    if name.endswith(".py"):
        cache = os.path.join(folder, "__pycache__")
        with suppress(OSError):
            for file in os.listdir(cache):
                if file.startswith(name[:-2]) and file.endswith(".pyc"):
                    os.unlink(os.path.join(cache, file))


def _remove_empty_folders(folder: str, top: str) -> None:
    with suppress(OSError):
        while os.path.abspath(folder) != os.path.abspath(top):
            with suppress(FileNotFoundError):
                os.rmdir(os.path.join(folder, "__pycache__"))
            os.rmdir(folder)
            folder = os.path.dirname(folder)


@contextmanager
def _provisional_folder(folder: str) -> Iterator[None]:
    """Make a folder and those above it, and take them away again if they stay empty."""
    folder, missing = os.path.abspath(folder), []
    above = folder
    while not os.path.lexists(above):
        missing.append(above)
        above = os.path.dirname(above)
    try:
        os.makedirs(folder, exist_ok=True)
        yield
    finally:
        with suppress(OSError):
            for made in missing:
                os.rmdir(made)


@contextmanager
def locked(folder: str, *, create: bool) -> Iterator[None]:
    """Wait until no other leiac is working on the folder. Only POSIX systems can lock one."""
    with ExitStack() as stack:
        if create:
            stack.enter_context(_provisional_folder(folder))
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
