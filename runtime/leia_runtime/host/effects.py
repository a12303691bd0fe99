"""The one function through which a run takes anything from outside, other than a model's reply.

A recording and a flow's journal each put a handler here. It may note the outcome of an effect, or
give the one that it noted before, in which case nothing is done.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

from ..shared import shared_variable

Kind: TypeAlias = Literal["tool", "mcp", "network", "command", "clock", "sleep", "seed"]


class Effect(NamedTuple):
    """`request` is JSON data that says what is asked, and holds no credential."""

    kind: Kind
    request: dict[str, Any]
    # False for an extern tool that has no function, so that only a recording can answer.
    bound: bool = True
    # True for a reading of the time, which a recorder may repeat to a loop that polls it.
    is_reading: bool = False
    # The environment variables whose values went into the request.
    variables: tuple[str, ...] = ()
    # The texts of a command or an HTTP request as they are sent, credentials and all. Never stored.
    sent: tuple[str, ...] = ()


# Does the effect. Its outcome is JSON data, also when that tells of a failure.
Act: TypeAlias = Callable[[], Any]
Handler: TypeAlias = Callable[[Effect, Act], Any]

# The outermost first. An effect that an inner handler answers never reaches an outer one.
handlers: ContextVar[tuple[Handler, ...]] = shared_variable("effect_handlers", ())


def perform(effect: Effect, act: Act) -> Any:
    for handler in handlers.get():
        act = partial(handler, effect, act)
    return act()


def variables_used(kind: str, outcome: Any) -> list[str]:
    """The environment variables that an effect has placeholders for, which its outcome lists."""
    is_listed = kind not in ("tool", "mcp") and isinstance(outcome, dict)
    return outcome.get("variables", []) if is_listed else []


def unrecorded(act: Act) -> Any:
    """For the inside of an effect, which a replay skips, and so must make no effects of its own."""
    token = handlers.set(())
    try:
        return act()
    finally:
        handlers.reset(token)
