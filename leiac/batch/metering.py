"""One row's requests, on their way through the job's gate."""

from collections.abc import Callable

from leia_runtime import Exchange
from leia_runtime.tooling import postpone, sleep

from .pacing import Allowance


class BudgetSpent(BaseException):
    """Ends the row. A script that could catch it might pass off half an answer as its result."""


class Meter:
    """`at_gate` is the function of that name, or a call of it on another machine."""

    def __init__(self, allowance: Allowance, at_gate: Callable[..., float]) -> None:
        self._allowance, self._at_gate = allowance, at_gate
        self.was_refused = False

    def admit(self) -> None:
        if self._allowance.rate:
            seconds = self._at_gate(self._allowance, "take_slot")
            postpone(seconds)  # Waiting its turn is not the row's own time.
            sleep(seconds)
        if not self._charge(0):
            self.was_refused = True
            raise BudgetSpent

    def observe(self, exchange: Exchange) -> None:
        self._charge(exchange.result.usage.input_tokens + exchange.result.usage.output_tokens)

    def _charge(self, tokens: int) -> bool:
        is_unlimited = self._allowance.tokens is None
        return is_unlimited or bool(self._at_gate(self._allowance, "charge", tokens))
