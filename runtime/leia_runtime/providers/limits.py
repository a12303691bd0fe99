"""How long a provider is waited for, and how often it is asked again."""

import os
from contextlib import suppress

from ..host import deadline
from ..values.errors import ProviderError
from .failures import Failure

TIMEOUT_SECONDS = 600
RETRIES = 2
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 8.0
LONGEST_ASKED_PAUSE_SECONDS = 120


def _setting(variable: str, default: float, least: float) -> float:
    text = os.environ.get(variable)
    if not text:
        return default
    with suppress(ValueError):
        if least <= float(text) <= 1e6:
            return float(text)
    raise ProviderError("provider", f"{variable} must be a number from {least} to 1000000")


def attempt_seconds() -> float:
    """The time that one attempt may take. Raises if the work was cancelled or has no time left."""
    deadline.check()
    seconds, left = _setting("LEIA_LLM_TIMEOUT", TIMEOUT_SECONDS, 0.001), deadline.time_left()
    return seconds if left is None else min(seconds, left)


def pause_before_retry(failure: Failure, retries: int) -> float | None:
    """The seconds to wait, or None if there is to be no retry."""
    if not failure.transient or retries >= _setting("LEIA_LLM_RETRIES", RETRIES, 0):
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
