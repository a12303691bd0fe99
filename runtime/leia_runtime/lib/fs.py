"""The `fs` module. A wrong argument or a missing capability raises; other failures are returned."""

import errno
import os
import stat
from collections.abc import Callable

from ..files import write_atomically
from ..host.active import current_host
from ..host.capabilities import require_capability
from ..values.arguments import need_string
from ..values.results import Results, Value, first
from ..values.table import Table, list_of
from ..values.text import from_bytes, to_bytes
from .fs_glob import glob
from .host_access import host_library, on_paths, reason_of
from .members import functions_in
from .path import base
from .recorded.paths import varying_path


def _change(function: str, operation: str, action: Callable[..., None], *paths: Value) -> Results:
    return on_paths(function, "file_write", operation, action, *paths)


def _predicate(function: str, test: Callable[[str], bool]) -> Callable[..., bool]:
    return lambda path=None, *_: first(on_paths(function, "file_read", "stat", test, path)) is True


exists = _predicate("fs.exists", os.path.exists)
isfile = _predicate("fs.isfile", os.path.isfile)
isdir = _predicate("fs.isdir", os.path.isdir)


def _read(place: str) -> bytes:
    with open(place, "rb") as file:
        return file.read()


def readfile(path: Value = None, *_: Value) -> Results:
    return on_paths("fs.readfile", "file_read", "open", lambda at: from_bytes(_read(at)), path)


def _write_in_place(place: str, data: bytes, mode: str) -> None:
    with open(place, mode) as file:
        file.write(data)


def _write(place: str, data: bytes, new_mode: int = 0o666) -> None:
    """Write atomically, unless replacing the file would change its kind, links or owner."""
    try:
        old = os.stat(place)
    except FileNotFoundError:
        if not os.path.basename(place):
            raise
        write_atomically(place, data, new_mode)
        return
    if _is_replaceable(place, old):
        write_atomically(place, data, stat.S_IMODE(old.st_mode))
        os.chmod(place, stat.S_IMODE(old.st_mode))
    else:
        _write_in_place(place, data, "wb")


def _is_replaceable(place: str, old: os.stat_result) -> bool:
    folder = os.path.dirname(os.path.realpath(place))
    return (
        stat.S_ISREG(old.st_mode)
        and old.st_nlink == 1
        and not os.path.abspath(place).startswith(("/dev/std", "/dev/fd/", "/proc/", "/sys/"))
        and (os.name != "posix" or (old.st_uid, old.st_gid) == (os.geteuid(), os.getegid()))
        and os.access(place, os.W_OK)
        and os.access(folder, os.W_OK)
        and os.stat(folder).st_dev == old.st_dev  # Otherwise the file is a mount of its own.
    )


def writefile(path: Value = None, content: Value = None, *_: Value) -> Results:
    need_string(path, "fs.writefile", 1)
    data = to_bytes(need_string(content, "fs.writefile", 2))
    return _change("fs.writefile", "open", lambda at: _write(at, data), path)


def appendfile(path: Value = None, content: Value = None, *_: Value) -> Results:
    need_string(path, "fs.appendfile", 1)
    data = to_bytes(need_string(content, "fs.appendfile", 2))
    return _change("fs.appendfile", "open", lambda at: _write_in_place(at, data, "ab"), path)


def copy(source: Value = None, target: Value = None, *_: Value) -> Results:
    def copy_from(place: str) -> Results:
        data, mode = _read(place), os.stat(place).st_mode & 0o777 | stat.S_IWUSR
        return _change("fs.copy", "open", lambda at: _write(at, data, mode), target)

    need_string(source, "fs.copy", 1)
    need_string(target, "fs.copy", 2)
    require_capability("file_write")
    return on_paths("fs.copy", "file_read", "open", copy_from, source)


def rename(old: Value = None, new: Value = None, *_: Value) -> Results:
    return _change("fs.rename", "rename", os.replace, old, new)


def mkdir(path: Value = None, *_: Value) -> Results:
    return _change("fs.mkdir", "mkdir", os.mkdir, path)


def mkdir_all(path: Value = None, *_: Value) -> Results:
    return _change("fs.mkdirAll", "mkdir", lambda at: os.makedirs(at, exist_ok=True), path)


def remove_entry(place: str, remove_folder: Callable[[str], None] = os.rmdir) -> None:
    (remove_folder if stat.S_ISDIR(os.lstat(place).st_mode) else os.unlink)(place)


def remove(path: Value = None, *_: Value) -> Results:
    return _change("fs.remove", "remove", remove_entry, path)


def remove_all(path: Value = None, *_: Value) -> Results:
    from shutil import rmtree

    def remove_tree(place: str) -> None:
        # With `dir` empty by mistake, `dir .. "/"` or `dir .. "/.."` would remove far too much.
        if path and base(path) in (".", "..", "/"):
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        if path and os.path.lexists(place := place.rstrip("/")):
            remove_entry(place, rmtree)

    return _change("fs.removeAll", "remove", remove_tree, path)


def chdir(path: Value = None, *_: Value) -> Results:
    def enter(place: str) -> None:
        if current_host().root is not None:
            raise OSError(errno.EPERM, "paths are relative to the file root")
        os.chdir(place)

    return on_paths("fs.chdir", "file_read", "chdir", enter, path)


def stat_(path: Value = None, *_: Value) -> Results:
    def describe_place(place: str) -> Table:
        found = os.stat(place)
        return Table(
            name=base(path),
            size=found.st_size,
            mtime=found.st_mtime,
            isdir=stat.S_ISDIR(found.st_mode),
            isfile=stat.S_ISREG(found.st_mode),
            mode=f"0{found.st_mode & 0o777:o}",
        )

    return on_paths("fs.stat", "file_read", "stat", describe_place, path)


def _list_folder(place: str) -> Table:
    listed = []
    for name in sorted(os.listdir(place), key=to_bytes):
        try:
            found = os.lstat(os.path.join(place, name))
        except FileNotFoundError:  # Removed since it was listed.
            continue
        listed.append(Table(name=name, isdir=stat.S_ISDIR(found.st_mode), size=found.st_size))
    return list_of(listed)


def readdir(path: Value = None, *_: Value) -> Results:
    return on_paths("fs.readdir", "file_read", "open", _list_folder, path)


def cwd(*_: Value) -> Results:
    require_capability("file_read")
    try:
        return current_host().root or os.getcwd()
    except OSError as error:
        return None, f"getwd: {reason_of(error)}"


def tempdir(*_: Value) -> str:
    """Under a file root it is the root, as no other folder could be used."""
    from tempfile import gettempdir

    return current_host().root or varying_path(gettempdir(), "<tempdir>")


def tempfile(folder: Value = None, prefix: Value = None, *_: Value) -> Results:
    from tempfile import mkstemp

    start = "leia-" if prefix is None else need_string(prefix, "fs.tempfile", 2)

    def create(place: str) -> str:
        if os.path.basename(start) != start:
            raise OSError(errno.EINVAL, "pattern contains path separator")
        descriptor, name = mkstemp(prefix=start, dir=place)
        os.close(descriptor)
        return varying_path(os.path.join(parent, os.path.basename(name)), "<tempfile>")

    parent = tempdir() if folder is None or folder == "" else folder
    return on_paths("fs.tempfile", "file_write", "open", create, parent)


fs = host_library("fs", functions_in(globals(), but=[remove_entry]) | {"glob": glob})
