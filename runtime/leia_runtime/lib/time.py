"""The `time` module."""

from ..program.library import Library
from ..tasks import waiting
from ..tasks.channels import Receive, choose, timer
from ..values.arguments import need_integer, need_number, need_string
from ..values.results import Results, Value
from ..values.table import Table
from .context import CANCELLED, context_error, is_context, need_duration
from .members import functions_in
from .recorded.clock import unix_nanoseconds
from .time_layout import MONTHS, WEEKDAYS, TimeSyntaxError, format_time, parse_time
from .time_values import NANOSECONDS, Moment, nanoseconds_of, to_nanoseconds, unix_seconds

_DURATIONS = {"SECOND": 1.0, "MINUTE": 60.0, "HOUR": 3600.0, "DAY": 86400.0}


def _moment(value: Value, function: str) -> Moment:
    return Moment.utc(nanoseconds_of(value, function, 1))


def _gap(start: Value, end: Value, function: str) -> int:
    return -nanoseconds_of(start, function, 1) + nanoseconds_of(end, function, 2)


def now(*_: Value) -> Table:
    return Moment.local().as_table()


def unix(seconds: Value = None, nanoseconds: Value = None, *_: Value) -> Table:
    whole = need_integer(seconds, "time.unix", 1)
    rest = 0 if nanoseconds is None else need_integer(nanoseconds, "time.unix", 2)
    return Moment.utc(whole * NANOSECONDS + rest).as_table()


def date(*fields: Value) -> Table:
    numbers = [
        0 if field is None and position > 3 else need_integer(field, "time.date", position)
        for position, field in enumerate([*fields, *[None] * 6][:6], 1)
    ]
    return Moment.utc(unix_seconds(*numbers) * NANOSECONDS).as_table()


def add(moment: Value = None, seconds: Value = None, *_: Value) -> Table:
    start = nanoseconds_of(moment, "time.add", 1)
    return Moment.utc(start + to_nanoseconds(need_number(seconds, "time.add", 2))).as_table()


def diff(start: Value = None, end: Value = None, *_: Value) -> float:
    return _gap(start, end, "time.diff") / NANOSECONDS


def since(start: Value = None, *_: Value) -> float:
    return (unix_nanoseconds() - nanoseconds_of(start, "time.since", 1)) / NANOSECONDS


def is_before(one: Value = None, other: Value = None, *_: Value) -> bool:
    return _gap(one, other, "time.isBefore") > 0


def is_after(one: Value = None, other: Value = None, *_: Value) -> bool:
    return _gap(one, other, "time.isAfter") < 0


def weekday(moment: Value = None, *_: Value) -> str:
    return WEEKDAYS[_moment(moment, "time.weekday").calendar().tm_wday]


def month(moment: Value = None, *_: Value) -> str:
    return MONTHS[_moment(moment, "time.month").calendar().tm_mon - 1]


def format_(moment: Value = None, layout: Value = None, *_: Value) -> str:
    return format_time(_moment(moment, "time.format"), need_string(layout, "time.format", 2))


def parse(text: Value = None, layout: Value = None, *_: Value) -> tuple[Table | None, str | None]:
    try:
        moment = parse_time(
            need_string(text, "time.parse", 1), need_string(layout, "time.parse", 2)
        )
    except TimeSyntaxError as error:
        return None, f'parsing time "{text}"{error}'
    return moment.as_table(), None


def sleep(seconds_or_context: Value = None, seconds: Value = None, *_: Value) -> Results:
    if not is_context(seconds_or_context):
        waiting.sleep(need_duration(seconds_or_context, "time.sleep", 1))
        return ()
    context, elapsed = seconds_or_context, timer(need_duration(seconds, "time.sleep", 2))
    chosen = choose(Receive(context["done"]), Receive(elapsed))[0]
    reason = context_error(context) or (CANCELLED if chosen == 0 else None)
    return True if reason is None else (False, reason)


def after(seconds: Value = None, *_: Value) -> Value:
    delay = need_duration(seconds, "time.after", 1)
    started = unix_nanoseconds()
    return timer(delay, lambda: Moment.utc(started + to_nanoseconds(delay)).as_table())


time = Library("time", functions_in(globals()) | _DURATIONS)
