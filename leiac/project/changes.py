"""Changes to the files of one folder, made all together or not at all."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from stat import S_IMODE
from time import time
from typing import NamedTuple

from leia_runtime.tooling import from_bytes, to_bytes

_STAGING = ".leiac-staging"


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


def apply_changes(changes: list[Change], folder: str, barrier: Change | None = None) -> None:
    """Write every new text aside first, so that a full disk spoils nothing.

    The `barrier` is made before all other changes, and its file gets its last text after them.
    """
    staging = os.path.join(folder, _STAGING)
    if os.path.lexists(staging):  # A killed process left it.
        _remove_tree(staging)
    if not changes:
        return
    # Removals come first: a file system that ignores case may see a new name as an old one.
    steps = sorted(changes, key=lambda change: change.new is not None)
    if barrier:
        last = [step for step in steps if step.path == barrier.path]
        others = [step for step in steps if step.path != barrier.path]
        steps = [barrier, *others, *(last or [barrier._replace(new=barrier.old)])]
    with ExitStack() as undo:
        undo.enter_context(_provisional_folder(staging))
        undo.callback(_remove_tree, staging)
        _stage(Change(staging, None, "*\n"), os.path.join(staging, ".gitignore"))
        for number, step in enumerate(steps):
            if step.new is not None:
                undo.enter_context(_provisional_folder(os.path.dirname(step.path)))
                _stage(step, os.path.join(staging, str(number)))
        for number, (path, _, new) in enumerate(steps):
            if new is None:
                with suppress(FileNotFoundError):
                    os.unlink(path)
            else:
                os.replace(os.path.join(staging, str(number)), path)
    for path, _, new in changes:
        if new is None:
            _remove_empty_folders(os.path.dirname(path), folder)


def _stage(change: Change, temporary: str) -> None:
    try:
        with open(temporary, "xb") as file:
            file.write(to_bytes(change.new or ""))
    except OSError as error:
        error.filename = change.path
        raise
    if change.old is not None:
        was = os.stat(change.path)
        os.chmod(temporary, S_IMODE(was.st_mode))
        # Python trusts a .pyc if the source's size and second agree, as after a quick, small edit.
        if change.path.endswith(".py") and (second := int(was.st_mtime) + 1) > time():
            os.utime(temporary, (second, second))


def _remove_tree(folder: str) -> None:
    from shutil import rmtree

    rmtree(folder, ignore_errors=True)


def _remove_empty_folders(folder: str, top: str) -> None:
    with suppress(OSError):
        while os.path.abspath(folder) != os.path.abspath(top):
            if os.listdir(folder) == ["__pycache__"]:
                _remove_tree(os.path.join(folder, "__pycache__"))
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
            for made in filter(os.path.isdir, missing):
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
