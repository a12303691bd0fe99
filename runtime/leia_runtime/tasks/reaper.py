"""Frees the threads of tasks and coroutines that can never go on. It runs only while any exist."""

from collections.abc import Callable
from time import sleep

from ..locks import after_fork, mutex
from .reachability import IS_POSSIBLE, Sleeper, unwakeable
from .threads import start_thread
from .waiting import guard

# The pause between sweeps grows with the work that the last one did in vain.
_PAUSE_SECONDS, _PER_THREAD, _PER_SURVIVOR = 0.1, 0.0001, 0.005

_watched: dict[object, Callable[[], Sleeper | None]] = {}
_changing = mutex()
_is_running = False


def watch(key: object, asleep: Callable[[], Sleeper | None]) -> None:
    """`asleep` is called under the guard, and describes the thread if it is blocked."""
    global _is_running
    with _changing:
        _watched[key] = asleep
        if IS_POSSIBLE and not _is_running:
            start_thread(_sweep_while_needed)
            _is_running = True


def unwatch(key: object) -> None:
    _watched.pop(key, None)


def sleepers() -> list[Sleeper]:
    """The tasks and coroutines that are blocked. Needs the guard."""
    return [sleeper for asleep in _watched.copy().values() if (sleeper := asleep())]


def _sweep_while_needed() -> None:
    global _is_running
    seen: set[int] = set()
    survivors = 0
    while True:
        sleep(_PAUSE_SECONDS + _PER_THREAD * len(_watched) + _PER_SURVIVOR * survivors)
        with _changing:
            if not _watched:
                _is_running = False
                return
        with guard:
            seen, survivors = _sweep(seen)


def _sweep(seen: set[int]) -> tuple[set[int], int]:
    """Most waits are short, so only those that the last sweep saw too are examined."""
    blocked = sleepers()
    examined = [sleeper for sleeper in blocked if id(sleeper.frame) in seen]
    lost = unwakeable(examined)
    for sleeper in lost:
        sleeper.end()
    return {id(sleeper.frame) for sleeper in blocked}, len(examined) - len(lost)


@after_fork
def _start_afresh() -> None:
    global _is_running
    _is_running = False
    _watched.clear()
