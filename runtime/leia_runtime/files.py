"""Writing a file so that it is never seen half written."""

import os
from collections.abc import Iterable
from contextlib import suppress

_DESCRIPTORS = "/proc/self/fd"


def write_atomically(
    path: str | os.PathLike[str],
    data: bytes | Iterable[bytes],
    mode: int = 0o666,
    *,
    durable: bool = False,
) -> None:
    """Replace the file, or leave it as it was. `mode` is reduced by the umask.

    If `durable`, that also holds when the power fails.
    """
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        unnamed = _open_unnamed(folder, mode)
        place = temporary if unnamed is None else unnamed
        with open(place, "xb", opener=lambda at, flags: os.open(at, flags, mode)) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
            if unnamed is not None:  # Without a `dir_fd`, Python would not follow the link.
                os.link(f"{_DESCRIPTORS}/{unnamed}", temporary, src_dir_fd=unnamed)
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            error.filename = os.fspath(path)
            del error.filename2  # Even None would be shown.
        raise


def _open_unnamed(folder: str, mode: int) -> int | None:
    """A file that vanishes if the process is killed. Only Linux has them, on most file systems."""
    with suppress(OSError):
        if hasattr(os, "O_TMPFILE") and os.path.isdir(_DESCRIPTORS):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None
