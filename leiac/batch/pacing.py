"""When the next row may start, under a rate limit and a token budget."""

from time import monotonic

from .results import Record

NOT_YET = float("inf")


class Pacer:
    """Both limits are kept where rows are handed out, so they hold on any number of machines.

    A row is charged what rows have cost so far when it starts, and its real cost when it ends.
    """

    def __init__(self, rate: float | None, budget: int | None, spent: int) -> None:
        self._rate, self._budget, self._spent = rate, budget, spent
        self._rows = self._calls = self._most_tokens = 0
        self._charged: dict[int, float] = {}
        self._next_start = 0.0

    @property
    def exhausted(self) -> bool:
        return self._budget is not None and self._spent >= self._budget

    def delay(self) -> float:
        """Seconds until a row may start, or NOT_YET if one must finish first."""
        if self._rate is None and self._budget is None:
            return 0.0
        if self._charged and not self._rows:
            return NOT_YET  # The first row runs alone, to learn what one costs.
        reserved = len(self._charged) * self._most_tokens
        if self._budget is not None and self._spent + reserved >= self._budget:
            return NOT_YET
        return max(0.0, self._next_start - monotonic())

    def start(self, number: int) -> None:
        self._charged[number] = calls = self._calls / self._rows if self._rows else 1.0
        if self._rate:
            self._next_start = max(self._next_start, monotonic()) + calls / self._rate

    def finish(self, record: Record) -> None:
        calls, tokens = record["usage"]["calls"], record["usage"]["tokens"]
        self._rows += calls > 0
        self._calls += calls
        self._spent += tokens
        self._most_tokens = max(self._most_tokens, tokens)
        # A request that failed is not among the calls, but the provider counted it.
        owed = max(1, calls) - self._charged.pop(record["row"])
        if self._rate:
            self._next_start += owed / self._rate
