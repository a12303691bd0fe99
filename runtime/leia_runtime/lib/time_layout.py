"""Writing and reading times by a layout: Go's reference time, or `%` directives."""

import re
from functools import lru_cache

from .time_values import Moment, unix_seconds

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_TOKEN = re.compile(
    r"(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|_2(?!006)|0[1-6]|15|[1-5]|PM|pm"
    r"|[-Z]07(?::00|00)?|[.,](?:0+|9+)(?![0-9]))"
)
_DIRECTIVES = {
    **{"Y": "2006", "y": "06", "m": "01", "d": "02", "H": "15", "M": "04", "S": "05"},
    **{"A": "Monday", "a": "Mon", "B": "January", "b": "Jan", "p": "PM", "Z": "MST"},
}
_DIRECTIVE = re.compile(f"%([{''.join(_DIRECTIVES)}%])")

_ONE_OR_TWO, _TWO = "[0-9]{1,2}", "[0-9]{2}"
# For each numeric token: its field, how it is written, and what it reads.
_NUMBERS = {
    "2006": ("year", "04", "[0-9]{4}"),
    "06": ("short year", "02", _TWO),
    "01": ("month", "02", _TWO),
    "1": ("month", "", _ONE_OR_TWO),
    "02": ("day", "02", _TWO),
    "2": ("day", "", _ONE_OR_TWO),
    "_2": ("day", "2", f" ?{_ONE_OR_TWO}"),
    "002": ("day-of-year", "03", "[0-9]{3}"),
    "15": ("hour", "02", _ONE_OR_TWO),
    "03": ("clock hour", "02", _TWO),
    "3": ("clock hour", "", _ONE_OR_TWO),
    "04": ("minute", "02", _TWO),
    "4": ("minute", "", _ONE_OR_TWO),
    "05": ("second", "02", _TWO),
    "5": ("second", "", _ONE_OR_TWO),
}
_NAMES = {
    "January": MONTHS,
    "Jan": tuple(name[:3] for name in MONTHS),
    "Monday": WEEKDAYS,
    "Mon": tuple(name[:3] for name in WEEKDAYS),
    "PM": ("AM", "PM"),
    "pm": ("am", "pm"),
}
_NAMED_FIELDS = {"J": "month", "M": "weekday", "P": "half", "p": "half"}
_RANGES = {
    **{"month": (1, 12), "day": (1, 31), "day-of-year": (1, 366), "clock hour": (0, 12)},
    **{"hour": (0, 23), "minute": (0, 59), "second": (0, 59)},
}
_FRACTION = "[.,][0-9]+"


class TimeSyntaxError(Exception):
    """Its text follows `parsing time "..."`."""


@lru_cache(maxsize=256)
def _pieces(layout: str, percent_style: bool) -> list[str]:
    """Plain text and tokens in turn. In a layout with directives, all else is plain text."""
    if not percent_style and set(_DIRECTIVE.findall(layout)) <= {"%"}:
        return _TOKEN.split(layout.replace("%%", "%"))
    pieces = [""]
    for place, piece in enumerate(_DIRECTIVE.split(layout)):
        if place % 2 and piece != "%":
            pieces += [_DIRECTIVES[piece], ""]
        else:
            pieces[-1] += piece
    return pieces


def format_time(moment: Moment, layout: str, percent_style: bool = False) -> str:
    year, month, day, hour, minute, second, weekday, yearday, _ = moment.calendar()
    fields = {
        **{"year": year, "short year": year % 100, "month": month, "day": day},
        **{"day-of-year": yearday, "weekday": weekday + 1, "half": hour // 12 + 1},
        **{"hour": hour, "clock hour": hour % 12 or 12, "minute": minute, "second": second},
    }
    pieces = _pieces(layout, percent_style).copy()
    pieces[1::2] = [_write(token, fields, moment) for token in pieces[1::2]]
    return "".join(pieces)


def _write(token: str, fields: dict[str, int], moment: Moment) -> str:
    if token in _NUMBERS:
        field, style, _ = _NUMBERS[token]
        return format(fields[field], style)
    if token in _NAMES:
        return _NAMES[token][fields[_NAMED_FIELDS[token[0]]] - 1]
    if token == "MST":
        return moment.zone
    if token[0] in ".,":
        digits = f"{token[0]}{moment.nanoseconds:09}"[: len(token)]
        return digits if token[1] == "0" else digits.rstrip("0").rstrip(".,")
    if token[0] == "Z" and not moment.offset:
        return "Z"
    hours, minutes = divmod(abs(moment.offset) // 60, 60)
    sign = "-" if moment.offset < 0 else "+"
    return f"{sign}{hours:02}" + token[3:].replace("00", f"{minutes:02}")


def _pattern(token: str) -> str:
    if token in _NUMBERS:
        return _NUMBERS[token][2]
    if token in _NAMES:
        return f"(?ai:{'|'.join(_NAMES[token])})"
    if token == "MST":
        return "[A-Z]{3,5}|[-+][0-9]{2}(?:[0-9]{2})?"
    if token[0] in ".,":
        return f"[.,][0-9]{{{len(token) - 1}}}" if token[1] == "0" else f"(?:{_FRACTION})?"
    offset = "[-+](?:[01][0-9]|2[0-4])" + token[3:].replace("00", "[0-5][0-9]")
    return f"Z|{offset}" if token[0] == "Z" else offset


def parse_time(text: str, layout: str) -> Moment:
    pieces = _pieces(layout, False)
    fields: dict[str, int] = {}
    zone, rest = "", text
    for place, piece in enumerate(pieces):
        is_token = place % 2
        pattern = _pattern(piece) if is_token else re.sub(r"(\\ )+", " +", re.escape(piece))
        found = re.match(pattern, rest)
        if found is None:
            raise TimeSyntaxError(f' as "{layout}": cannot parse "{rest}" as "{piece}"')
        rest = rest[found.end() :]
        if not is_token:
            continue
        if piece == "MST" and found[0].isalpha():
            zone = found[0]
        else:
            _read(piece, found[0], fields)
        following = "".join(pieces[place + 1 : place + 3])
        # Seconds may carry a fraction that the layout does not show.
        is_last_unit = piece in ("05", "5") and not following.startswith((".", ","))
        if is_last_unit and (fraction := re.match(_FRACTION, rest)):
            _read(".9", fraction[0], fields)
            rest = rest[fraction.end() :]
    if rest:
        raise TimeSyntaxError(f': extra text: "{rest}"')
    return _assemble(fields, zone)


def _read(token: str, text: str, fields: dict[str, int]) -> None:
    if token in _NUMBERS:
        fields[_NUMBERS[token][0]] = int(text)
    elif token in _NAMES:
        names = [name.lower() for name in _NAMES[token]]
        fields[_NAMED_FIELDS[token[0]]] = names.index(text.lower()) + 1
    elif token[0] in ".,":
        fields["nanosecond"] = int(text[1:10].ljust(9, "0"))
    elif text != "Z":
        digits = text.replace(":", "")
        size = int(digits[1:3]) * 3600 + int(digits[3:] or 0) * 60
        fields["offset"] = -size if text[0] == "-" else size


def _assemble(fields: dict[str, int], zone: str) -> Moment:
    for field, (lowest, highest) in _RANGES.items():
        if not lowest <= fields.get(field, lowest) <= highest:
            raise TimeSyntaxError(f": {field.removeprefix('clock ')} out of range")
    year = fields.get("year", 0)
    if "short year" in fields:
        year = fields["short year"] + (1900 if fields["short year"] >= 69 else 2000)
    hour = fields.get("hour", fields.get("clock hour", 0))
    if "half" in fields and hour <= 12:
        hour = hour % 12 + (fields["half"] - 1) * 12
    month, day = fields.get("month", 1), fields.get("day", 1)
    if "day" not in fields and "day-of-year" in fields:
        month, day = 1, fields["day-of-year"]
    seconds = unix_seconds(year, month, day, hour, fields.get("minute", 0), fields.get("second", 0))
    offset = fields.get("offset", 0)
    moment = Moment(seconds - offset, fields.get("nanosecond", 0), offset)
    shown = moment.calendar()
    if shown.tm_year != year or shown.tm_mday != fields.get("day", shown.tm_mday):
        raise TimeSyntaxError(": day out of range")
    return moment._replace(zone=zone or (_write("-0700", fields, moment) if offset else "UTC"))
