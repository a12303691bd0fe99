"""Readings of the clock and of the time zone."""

import time
from typing import Any

from ...host.effects import Effect, handlers, perform

_STARTED = time.monotonic()


def unix_nanoseconds() -> int:
    if not handlers.get():
        return time.time_ns()
    reading: int = perform(_reading({"read": "unix nanoseconds"}), time.time_ns)
    return reading


def seconds_running() -> float:
    if not handlers.get():
        return time.monotonic() - _STARTED
    effect = _reading({"read": "seconds running"})
    return float(perform(effect, lambda: time.monotonic() - _STARTED))


def local_time(seconds: int | None = None) -> tuple[int, int, str]:
    """Now, or at these Unix seconds: the Unix nanoseconds, the zone's offset, and its name."""
    if not handlers.get():
        return _local_time(seconds)
    request = {"read": "local time"} if seconds is None else {"read": "zone", "at": seconds}
    nanoseconds, offset, zone = perform(_reading(request), lambda: [*_local_time(seconds)])
    return nanoseconds if seconds is None else seconds * 10**9, offset, zone


def _reading(request: dict[str, Any]) -> Effect:
    return Effect("clock", request, is_reading=True)


def _local_time(seconds: int | None) -> tuple[int, int, str]:
    nanoseconds = time.time_ns() if seconds is None else seconds * 10**9
    there = time.localtime(nanoseconds // 10**9)
    return nanoseconds, there.tm_gmtoff, there.tm_zone
