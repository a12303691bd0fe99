"""The `log` module, which prints where `print` does."""

from collections import deque
from time import gmtime, strftime

from ..locks import mutex
from ..program.output import current_output
from ..program.program import current_program
from ..values.arguments import MISSING, bad_argument, need_integer, need_string, need_value
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table, list_of
from ..values.text import plain_text, to_bytes
from .host_access import host_library
from .members import functions_in
from .recorded.clock import local_time

_LEVELS = ("DEBUG", "INFO", "WARN", "ERROR", "FATAL")
_MOST_LINES = 10_000
_MOST_BYTES = 1 << 20


class _Log:
    """One program's settings, and the latest lines that it has printed."""

    def __init__(self) -> None:
        self.level = _LEVELS.index("INFO")
        self.prefix = ""
        self.shows_time = self.shows_level = True
        self.lock = mutex()
        self.lines: deque[str] = deque()
        self.size = self.count = 0

    def keep(self, line: str) -> None:
        with self.lock:
            self.lines.append(line)
            self.size += len(to_bytes(line))
            self.count += 1
            while len(self.lines) > _MOST_LINES or self.size > _MOST_BYTES:
                self.size -= len(to_bytes(self.lines.popleft()))

    def line(self, level: int, values: tuple[Value, ...]) -> str:
        heading = [
            _stamp() if self.shows_time else "",
            f"[{_LEVELS[level]}]" if self.shows_level else "",
            self.prefix,
        ]
        return " ".join([*filter(None, heading), *map(plain_text, values)])


def _stamp() -> str:
    nanoseconds, offset, _ = local_time()
    return strftime("%Y-%m-%d %H:%M:%S", gmtime(nanoseconds // 10**9 + offset))


def _log() -> _Log:
    return current_program().state(_Log)


def _printer(level: int) -> Value:
    def print_line(*values: Value) -> tuple[()]:
        state = _log()
        if level >= state.level:
            state.keep(line := state.line(level, values))
            current_output().write(line + "\n")
        return ()

    return print_line


def format_(level: Value = None, *values: Value) -> str:
    number = need_integer(level, "log.format", 1)
    if not 0 <= number < len(_LEVELS):
        raise bad_argument("log.format", 1, "level expected")
    return _log().line(number, values)


def set_level(level: Value = None, *_: Value) -> tuple[()]:
    _log().level = need_integer(level, "log.setLevel", 1)
    return ()


def get_level(*_: Value) -> int:
    return _log().level


def set_prefix(prefix: Value = None, *_: Value) -> tuple[()]:
    _log().prefix = need_string(prefix, "log.setPrefix", 1)
    return ()


def set_timestamp(shown: Value = MISSING, *_: Value) -> tuple[()]:
    _log().shows_time = truthy(need_value(shown, "log.setTimestamp", 1))
    return ()


def set_show_level(shown: Value = MISSING, *_: Value) -> tuple[()]:
    _log().shows_level = truthy(need_value(shown, "log.setShowLevel", 1))
    return ()


def history(*_: Value) -> Table:
    with _log().lock:
        return list_of(_log().lines)


def count(*_: Value) -> int:
    return _log().count


def clear(*_: Value) -> tuple[()]:
    state = _log()
    with state.lock:
        state.lines.clear()
        state.size = state.count = 0
    return ()


log = host_library(
    "log",
    {
        **functions_in(globals()),
        **{name: level for level, name in enumerate(_LEVELS)},
        **{name.lower(): _printer(level) for level, name in enumerate(_LEVELS)},
    },
)
