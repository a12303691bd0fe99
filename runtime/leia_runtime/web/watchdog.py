"""Ends requests that outlast their time.

A socket's timeout starts again with every byte, so it cannot stop a server that trickles.
"""

import os
import threading
import time
from typing import Protocol

_TICK_SECONDS = 0.05


class Watched(Protocol):
    expires: float

    def abort(self) -> None: ...


class Watchdog:
    """One thread, which lives only while there is something to watch."""

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._watched: set[Watched] = set()
        self._running = False

    def watch(self, item: Watched) -> None:
        with self._lock:
            self._watched.add(item)
            if not self._running:
                threading.Thread(target=self._run, name="leia-watchdog", daemon=True).start()
                self._running = True

    def forget(self, item: Watched) -> None:
        with self._lock:
            self._watched.discard(item)

    def _run(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                if not self._watched:
                    self._running = False
                    return
                now = time.monotonic()
                for item in self._watched:
                    if item.expires <= now:
                        item.abort()
