"""Limits on turns, tool calls, tokens, time and money."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from ..locks import mutex
from ..program.run import current_settings
from ..shared import shared, shared_variable
from ..values.errors import ModelError
from . import deadline
from .protocol import Usage

_active: ContextVar[tuple[Budget, ...]] = shared_variable("budgets", ())
# One lock for all, since a turn counts against several budgets or against none.
_lock = shared("budget_lock", mutex())

HOW_TO_PRICE = (
    "give its entry in the `model` block a `price: {input: 0.75, output: 4.5}` for a million"
    """ tokens, or set LEIA_LLM_PRICE='{"input": 0.75, "output": 4.5}', or for a well-known"""
    " service install leiac[prices]"
)


class Budget:
    """Covers all that runs inside `with`, tasks included. `time` is seconds from now.

    A missing or negative limit is no limit, and 0 allows nothing.
    """

    is_agents_own = False

    def __init__(
        self,
        *,
        turns: float | None = None,
        calls: float | None = None,
        tokens: float | None = None,
        time: float | None = None,
        money: float | None = None,
    ) -> None:
        given = {"turns": turns, "calls": calls, "tokens": tokens, "money": money}
        self.limits = {name: at for name, at in given.items() if at is not None and at >= 0}
        self.used: dict[str, float] = dict.fromkeys(given, 0)
        # A model that has answered at an unknown cost, after which no limit on money can hold.
        self.unpriced = ""
        is_timed = time is not None and time >= 0
        self._deadline = deadline.Deadline(time, for_models_only=True) if is_timed else None

    def count(self, dimension: str) -> None:
        self.used[dimension] += 1

    def __enter__(self) -> Budget:
        _active.set((*_active.get(), self))
        if self._deadline:
            self._deadline.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        if self._deadline:
            self._deadline.__exit__()
        _active.set(_active.get()[:-1])


class AgentBudget(Budget):
    """An agent's `budget` field. Its `turns` or `calls` replace those of the agents above it."""

    is_agents_own = True


def pass_gate() -> None:
    if gate := current_settings().gate:
        gate()


def spend_turn() -> None:
    """Count one request against every active budget, or raise ModelError and count nothing."""
    _spend("turns", "tokens", "money")


def spend_call(own: Budget | None = None) -> None:
    """The same for one tool call. `own` is a budget that may not be active."""
    if own is None:
        _spend("calls")
    else:
        with own:
            _spend("calls")


def count_turn(usage: Usage) -> None:
    """Count a request that was allowed and answered earlier."""
    with suppress(ModelError):
        spend_turn()
    charge(usage)


def active_count() -> int:
    return len(_active.get())


@contextmanager
def without_first(count: int) -> Iterator[None]:
    """Set aside so many of the outermost budgets."""
    outer = _active.set(_active.get()[count:])
    try:
        yield
    finally:
        _active.reset(outer)


def charge(usage: Usage) -> None:
    """Add a reply's tokens and cost to every active budget."""
    if budgets := _active.get():
        with _lock:
            for budget in dict.fromkeys(budgets):
                budget.used["tokens"] += usage.input_tokens + usage.output_tokens
                budget.used["money"] += usage.cost or 0.0
                if usage.cost is None and "money" in budget.limits:
                    budget.unpriced = f'model "{usage.model}"' if usage.model else "the model"


def _spend(*dimensions: str) -> None:
    """Check all the dimensions, and count one of the first."""
    deadline.check()
    if not (budgets := _active.get()):
        return
    counted = dimensions[0]
    replaced = [each for each in budgets if each.is_agents_own and counted in each.limits][:-1]
    with _lock:
        for budget in budgets:
            for name in dimensions[1:] if budget in replaced else dimensions:
                if name in budget.limits and budget.used[name] >= budget.limits[name]:
                    raise _exceeded(name, budget.limits[name], budget.used[name])
            if budget.unpriced and "money" in dimensions:
                fault = f"llm money budget cannot be kept: the cost of {budget.unpriced} is unknown"
                raise ModelError("budget", f"{fault}; {HOW_TO_PRICE}", dimension="money")
        for budget in {*budgets}.difference(replaced):  # A budget entered twice counts once.
            budget.count(counted)


def _exceeded(dimension: str, limit: float, used: float) -> ModelError:
    counts = {} if dimension == "money" else {"limit": int(limit) or None, "used": used or None}
    return ModelError("budget", f"llm budget exceeded: {dimension}", dimension=dimension, **counts)
