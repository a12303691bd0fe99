"""Lets the threads of many exchanges go on a few at a time.

Hundreds of replies may arrive at one moment. If all their threads then fought over the GIL, an
application's event loop would wait behind every one of them, each time that it needed the GIL.
"""

from time import sleep

from ..locks import after_fork, mutex

_CROWD = 32

_turnstile = mutex()
in_progress: set[object] = set()
after_fork(in_progress.clear)


def pass_turnstile() -> None:
    """For a thread that has read from its socket, before it works on what came."""
    if len(in_progress) > _CROWD:
        with _turnstile:
            sleep(0)  # Gives up the GIL, so that the others queue here and not for that.
