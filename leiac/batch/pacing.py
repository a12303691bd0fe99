"""When a row may start and a request may go: by the job's limits, and by the provider's."""

from functools import lru_cache
from threading import Lock
from time import monotonic
from typing import NamedTuple

NOT_YET = float("inf")
_SHORTEST_SPACING, _LONGEST_SPACING = 0.02, 1.0
# Refusals that come together are one signal.
_SLOW_AGAIN_AFTER = 0.5
_RECOVERY = 0.95


class Allowance(NamedTuple):
    """What one run of a job may use: requests a second, and tokens. `run` tells runs apart."""

    rate: float | None
    tokens: int | None
    run: str
    # Whether an earlier run of the job had a reply.
    has_answered: bool = False


class Gate:
    """Every request of a run passes its one Gate, on whichever machine it is made."""

    def __init__(self, allowance: Allowance) -> None:
        self._rate, self._left = allowance.rate, allowance.tokens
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


class Health:
    """How the provider is faring, as one process sees it. After a 429 it spaces requests."""

    def __init__(self, has_answered: bool) -> None:
        # Whether the job has ever had a reply, in this run or an earlier one.
        self.has_answered = has_answered
        self.answers = self.failures_in_a_row = 0
        # Set once the job is ending, so that no row goes on waiting for the provider.
        self.is_given_up = False
        self._spacing = self._next_request = self._slowed = 0.0
        self._lock = Lock()

    def answered(self) -> None:
        with self._lock:
            self.has_answered, self.failures_in_a_row = True, 0
            self.answers += 1
            self._spacing *= _RECOVERY if self._spacing > _SHORTEST_SPACING / 20 else 0

    def failed(self) -> int:
        with self._lock:
            self.failures_in_a_row += 1
            return self.failures_in_a_row

    def slow_down(self) -> None:
        with self._lock:
            if monotonic() - self._slowed > _SLOW_AGAIN_AFTER:
                self._slowed = monotonic()
                self._spacing = min(max(2 * self._spacing, _SHORTEST_SPACING), _LONGEST_SPACING)

    def claim_turn(self) -> float:
        """0 if the caller may send, or else the seconds after which to ask again."""
        if not self._spacing:
            return 0
        with self._lock:
            if (wait := self._next_request - monotonic()) > 0:
                return wait
            self._next_request = monotonic() + self._spacing
            return 0


@lru_cache(256)
def _gate_of(allowance: Allowance) -> Gate:
    return Gate(allowance)


@lru_cache(256)
def _health_of(allowance: Allowance) -> Health:
    return Health(allowance.has_answered)


_finding = Lock()


def health_of(allowance: Allowance) -> Health:
    """The run's Health in this process. Each worker of a cluster has its own."""
    with _finding:
        return _health_of(allowance)


def at_gate(allowance: Allowance, method: str, *arguments: int) -> float:
    """Call a method of the run's Gate in this process, which may be a cluster's scheduler."""
    with _finding:
        gate = _gate_of(allowance)
    answer: float = getattr(gate, method)(*arguments)
    return answer


class Pacer:
    """Starts a row only if it can expect to finish, going by the dearest row so far."""

    def __init__(self, allowance: Allowance, dearest: int) -> None:
        self._rate, self._left = allowance.rate, allowance.tokens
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

    def finish(self, calls: int, tokens: int, check_tokens: int) -> None:
        self._knows_cost |= calls > 0
        self.dearest = max(self.dearest, tokens)
        if self._left is not None:
            self._left -= tokens + check_tokens
