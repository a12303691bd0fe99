import random
from datetime import UTC, datetime, timedelta

import pytest

from leia_runtime import time


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('time.format(t, "Mon Jan _2 3:04:05 PM MST 06")', "Tue Mar  5 2:07:09 PM UTC 24"),
        (
            'time.format(t, "Monday, January 2 (002) Z07:00 -0700")',
            "Tuesday, March 5 (065) Z +0000",
        ),
        ('time.format(t, "Q1 %Y-%m-%d 100%%")', "Q1 2024-03-05 100%"),
        ('time.format(time.add(t, 0.123), "05.000 05.999999")', "09.123 09.123"),
        ('time.format({year: 2024, month: 14, day: 0}, "2006-01-02")', "2025-01-31"),
        ("t.weekday, t.yearday, time.weekday(t), time.month(t)", "2\t65\tTuesday\tMarch"),
        ("time.diff(t, time.add(t, time.HOUR)), time.isAfter(t, t)", "3600.0\tfalse"),
        ("time.unix(-1, 5).year, time.unix(-1, 5).nsec", "1969\t5"),
        ("time.isBefore(t, time.now()), time.since(t) > 0", "true\ttrue"),
        ('time.parse("69 12am", "06 3pm").year, time.parse("12am", "3pm").hour', "1969\t0"),
        ('os.date("%x %Y 1", 43200 + 86400 * 40):sub(1, 3)', "02/"),
    ],
)
def test_time(leia, expression, expected):
    assert leia(f"t := time.date(2024, 3, 5, 14, 7, 9)\nprint({expression})") == expected + "\n"


def test_parse_keeps_the_zone_and_the_fraction():
    moment, _ = time.parse("2024-03-05T14:07:09.25-05:30", "2006-01-02T15:04:05Z07:00")
    assert (moment.hour, moment.nsec, moment.tz) == (14, 250_000_000, "-0530")
    assert moment.unix == datetime.fromisoformat("2024-03-05T14:07:09.25-05:30").timestamp()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("2023-02-29", ": day out of range"),
        ("2023-13-01", ": month out of range"),
        ("2023-1-01", ' as "2006-01-02": cannot parse "1-01" as "01"'),
        ("2023-01-01x", ': extra text: "x"'),
    ],
)
def test_parse_is_strict(text, reason):
    assert time.parse(text, "2006-01-02") == (None, f'parsing time "{text}"{reason}')


def test_the_calendar_agrees_with_python():
    generator = random.Random(1)
    layout = "Mon January 2 2006 03:04:05PM"
    for _ in range(500):
        moment = datetime(1, 1, 1, tzinfo=UTC) + timedelta(seconds=generator.randrange(3 * 10**11))
        made = time.date(*moment.timetuple()[:6])
        assert made.unix == moment.timestamp()
        assert time.parse(time.format(made, layout), layout)[0].unix == made.unix


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('time.format({}, "2006")', "bad argument #1 to 'time.format'"),
        ("time.date(2024)", "bad argument #2 to 'time.date'"),
        ("time.add(time.now(), math.huge)", "time out of range"),
        ("time.unix(1e30)", "time out of range"),
    ],
)
def test_bad_input(leia_error, source, message):
    assert message in leia_error(source)
