"""Lets the threads of many exchanges go on a few at a time.

Hundreds of replies may arrive at one moment. If all their threads then fought over the GIL, an
application's event loop would wait behind every one of them, each time that it needed the GIL.
"""

from io import RawIOBase
from time import sleep
from typing import Any

from ..locks import after_fork, mutex

_CROWD = 32

_turnstile = mutex()
in_progress: set[object] = set()
after_fork(in_progress.clear)


class Paced(RawIOBase):
    """A socket's reader, whose thread passes the turnstile before it works on what came."""

    def __init__(self, raw: RawIOBase) -> None:
        self._raw = raw

    def readinto(self, buffer: Any) -> int | None:
        count = self._raw.readinto(buffer)
        if len(in_progress) > _CROWD:
            with _turnstile:
                sleep(0)  # Gives up the GIL, so that the others queue here and not for that.
        return count

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._raw.close()
        super().close()
