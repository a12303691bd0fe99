"""Moments, and the tables that stand for them in a script."""

from __future__ import annotations

import time
from typing import NamedTuple

from ..values.arguments import bad_argument, need_table
from ..values.errors import LeiaError
from ..values.kinds import is_number, or_
from ..values.results import Value
from ..values.table import Table
from .recorded.clock import local_time

NANOSECONDS = 10**9
_FURTHEST_SECONDS = 10**15
_FIELD_DEFAULTS = {"year": 1970, "month": 1, "day": 1, "hour": 0, "min": 0, "sec": 0, "nsec": 0}


class Moment(NamedTuple):
    seconds: int
    nanoseconds: int
    offset: int = 0  # Seconds east of UTC.
    zone: str = "UTC"

    @staticmethod
    def utc(nanoseconds: int) -> Moment:
        seconds, rest = divmod(nanoseconds, NANOSECONDS)
        return Moment(_in_range(seconds), rest)

    @staticmethod
    def local(seconds: int | None = None) -> Moment:
        """Now, or at these Unix seconds."""
        nanoseconds, offset, zone = local_time(seconds and _in_range(seconds))
        return Moment(nanoseconds // NANOSECONDS, nanoseconds % NANOSECONDS, offset, zone)

    def calendar(self) -> time.struct_time:
        return time.gmtime(self.seconds + self.offset)

    def as_table(self) -> Table:
        shown = self.calendar()
        return Table(
            year=shown.tm_year,
            month=shown.tm_mon,
            day=shown.tm_mday,
            hour=shown.tm_hour,
            min=shown.tm_min,
            sec=shown.tm_sec,
            nsec=self.nanoseconds,
            yearday=shown.tm_yday,
            weekday=(shown.tm_wday + 1) % 7,
            tz=self.zone,
            unix=self.seconds + self.nanoseconds / NANOSECONDS,
        )


def _in_range(seconds: int) -> int:
    if abs(seconds) > _FURTHEST_SECONDS:
        raise LeiaError("time out of range")
    return seconds


def unix_seconds(year: int, month: int, day: int, hour: int, minute: int, second: int) -> int:
    """Any field may overflow into the next."""
    # In a year that starts in March, the leap day comes last.
    years, months = divmod(year * 12 + month - 3, 12)
    days = years * 365 + years // 4 - years // 100 + years // 400 + (153 * months + 2) // 5
    return (days + day - 719469) * 86400 + hour * 3600 + minute * 60 + second


def to_nanoseconds(seconds: float) -> int:
    if not abs(seconds) <= _FURTHEST_SECONDS:
        raise LeiaError("time out of range")
    whole, fraction = divmod(seconds, 1)
    return int(whole) * NANOSECONDS + round(fraction * NANOSECONDS)


def nanoseconds_of(value: Value, function: str, position: int) -> int:
    """Since 1970, from a table's `unix` or else from its fields."""
    table = need_table(value, function, position)
    unix, nanoseconds = table["unix"], table["nsec"]
    if is_number(unix):
        rough = to_nanoseconds(unix)
        if type(nanoseconds) is int:  # More exact than the float, as long as the two agree.
            seconds = (rough - nanoseconds + NANOSECONDS // 2) // NANOSECONDS
            if seconds + nanoseconds / NANOSECONDS == unix:
                return seconds * NANOSECONDS + nanoseconds
        return round(rough, -3)
    fields = [or_(table[name], default) for name, default in _FIELD_DEFAULTS.items()]
    if table["year"] is None or not all(is_number(n) and abs(n) < 1e18 for n in fields):
        raise bad_argument(function, position, "time expected")
    return unix_seconds(*map(int, fields[:6])) * NANOSECONDS + int(fields[6])
