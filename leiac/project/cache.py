"""Results of the compiler, kept between runs. A cache that is damaged or unwritable is a miss."""

import marshal
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from time import time
from typing import TypeVar
from zlib import adler32, crc32

import leia_runtime
import leiac
from leia_runtime.tooling import write_atomically

Result = TypeVar("Result")

_UNUSED_SECONDS = 30 * 24 * 3600
_WRITES_PER_SWEEP = 256


def cached(slot: tuple[str, ...], inputs: object, compute: Callable[[], Result]) -> Result:
    """What `compute` gives, which must depend on `slot`, `inputs` and the compiler alone.

    A slot holds one result, so the cache does not grow as a file is edited. Its inputs are stored
    whole and compared, so no hash can collide. Both they and the result must suit `marshal`.
    """
    name = ascii((slot, sys.implementation.cache_tag)).encode()
    path = os.path.join(_folder(), f"{crc32(name):08x}{adler32(name):08x}")
    key = (_compiler_state(), slot, inputs)
    with suppress(OSError, ValueError, EOFError, TypeError), open(path, "rb") as file:
        checksum, body = file.read(4), file.read()
        if checksum == crc32(body).to_bytes(4):
            stored: tuple[object, Result] = marshal.loads(body)
            if stored[0] == key:
                return stored[1]
    result = compute()
    with suppress(OSError):
        _store(path, marshal.dumps((key, result)))  # type: ignore[arg-type]
    return result


def _folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "leiac")


def _store(path: str, body: bytes) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    write_atomically(path, crc32(body).to_bytes(4) + body, 0o600)
    if crc32(body) % _WRITES_PER_SWEEP == 0:
        for entry in list(os.scandir(folder)):
            if entry.stat().st_mtime < time() - _UNUSED_SECONDS:
                os.unlink(entry.path)


@cache
def _compiler_state() -> int:
    """A number that changes with any file of leiac, and with the installed black or libcst.

    Sizes and times stand in for versions: they are quicker to read, and also see edits in place.
    """
    files = [*_modules_under(leiac.__path__[0]), *_modules_under(leia_runtime.__path__[0])]
    libraries = filter(None, map(PathFinder.find_spec, ["black", "libcst"]))
    files += [library.origin for library in libraries if library.origin]
    states = []
    for file in files:
        with suppress(FileNotFoundError):
            status = os.stat(file)
            states.append((file, status.st_size, status.st_mtime_ns))
    text = ascii(states).encode()
    return crc32(text) << 32 | adler32(text)


def _modules_under(folder: str) -> Iterator[str]:
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            yield f"{folder}{os.sep}{name}"
        elif "." not in name and name != "__pycache__" and os.path.isdir(f"{folder}/{name}"):
            yield from _modules_under(f"{folder}{os.sep}{name}")
