"""How long a provider is waited for, and how often it is asked again."""

import os

from ..host import deadline
from ..values.errors import ProviderError
from .failures import Failure
from .routing.settings import number_in

TIMEOUT_SECONDS = 600
RETRIES = 2
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 8.0
LONGEST_ASKED_PAUSE_SECONDS = 120


def _setting(variable: str, default: float, least: float) -> float:
    text = os.environ.get(variable)
    try:
        return number_in(text, least) if text else default
    except ValueError as fault:
        raise ProviderError("provider", f"{variable} {fault}") from None


def attempt_seconds(timeout: float | None = None) -> float:
    """The time that one attempt may take. Raises if the work was cancelled or has no time left."""
    deadline.check()
    seconds = timeout or _setting("LEIA_LLM_TIMEOUT", TIMEOUT_SECONDS, 0.001)
    left = deadline.time_left()
    return seconds if left is None else min(seconds, left)


def pause_before_retry(failure: Failure, retries: int, allowed: int | None = None) -> float | None:
    """The seconds to wait, or None if there is to be no retry."""
    if not failure.transient:
        return None
    if retries >= (_setting("LEIA_LLM_RETRIES", RETRIES, 0) if allowed is None else allowed):
        return None
    pause = failure.wait
    if pause is None:
        jitter = 1 - os.urandom(1)[0] / 1024
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(retries, 16), LONGEST_PAUSE_SECONDS) * jitter
    left = deadline.time_left()
    if pause > LONGEST_ASKED_PAUSE_SECONDS or (left is not None and pause >= left):
        if failure.wait:
            failure.summary += f" (it asks for a wait of {pause:.0f} s)"
        return None
    return pause
