"""Writing a file so that it is never seen half written."""

import os
from collections.abc import Iterable
from contextlib import suppress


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
        with open(temporary, "xb", opener=lambda at, flags: os.open(at, flags, mode)) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            error.filename, error.filename2 = os.fspath(path), None
        raise
