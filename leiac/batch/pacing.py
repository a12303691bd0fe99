"""A job's rate limit and token budget: when a row may start, and when a request may go."""

from functools import lru_cache
from threading import Lock
from time import monotonic
from typing import NamedTuple

NOT_YET = float("inf")


class Allowance(NamedTuple):
    """What one run of a job may use: requests a second, and tokens. `run` tells runs apart."""

    rate: float | None
    tokens: int | None
    run: str


class Gate:
    """Every request of a run passes its one Gate, on whichever machine it is made."""

    def __init__(self, allowance: Allowance) -> None:
        self._rate, self._left, _ = allowance
        self._next_slot = 0.0
        self._lock = Lock()

    def take_slot(self) -> float:
        """Seconds until the caller's turn to send."""
        with self._lock:
            now = monotonic()
            slot = max(now, self._next_slot)
            self._next_slot = slot + (1 / self._rate if self._rate else 0)
        return slot - now

    def charge(self, tokens: int) -> bool:
        """Whether any of the budget is left after that."""
        with self._lock:
            if self._left is not None:
                self._left -= tokens
            return self._left is None or self._left > 0


@lru_cache(256)
def _gate_of(allowance: Allowance) -> Gate:
    return Gate(allowance)


_finding = Lock()


def at_gate(allowance: Allowance, method: str, *arguments: int) -> float:
    """Call a method of the run's Gate in this process, which may be a cluster's scheduler."""
    with _finding:
        gate = _gate_of(allowance)
    answer: float = getattr(gate, method)(*arguments)
    return answer


class Pacer:
    """Starts a row only if it can expect to finish, going by the dearest row so far."""

    def __init__(self, allowance: Allowance, dearest: int) -> None:
        self._rate, self._left, _ = allowance
        self.dearest = dearest
        self._knows_cost = dearest > 0
        self._next_start = 0.0

    @property
    def exhausted(self) -> bool:
        return self._left is not None and self._left < max(1, self.dearest)

    def delay(self, running: int) -> float:
        """Seconds until a row may start, or NOT_YET if one must finish first."""
        needed = (running + 1) * self.dearest if self._knows_cost else NOT_YET
        if running and self._left is not None and needed > self._left:
            return NOT_YET
        return max(0.0, self._next_start - monotonic())

    def start(self) -> None:
        if self._rate:  # Rows that started faster would only queue at the gate.
            self._next_start = max(self._next_start, monotonic() - 1 / self._rate) + 1 / self._rate

    def finish(self, calls: int, tokens: int) -> None:
        self._knows_cost |= calls > 0
        self.dearest = max(self.dearest, tokens)
        if self._left is not None:
            self._left -= tokens
