"""The `os` module."""

import os as system
import sys

from ..host.capabilities import require_capability
from ..host.effects import Effect, perform
from ..host.environment import read_environment, require_variable, visible_environment
from ..program.run import current_run
from ..values.arguments import need_integer, need_string
from ..values.errors import ExitError
from ..values.results import Results, Value
from ..values.table import Table, list_of
from .host_access import host_library, on_paths, reason_of
from .members import functions_in
from .recorded.clock import seconds_running, unix_nanoseconds

_VARIABLE = r"\$(?:\{([^}]*)\}|([0-9]|[A-Za-z_][A-Za-z0-9_]*))"
_COMPOUND_FORMATS = {"c": "%a %b %d %H:%M:%S %Y", "X": "%H:%M:%S", "x": "%m/%d/%y"}


def getenv(name: Value = None, *_: Value) -> str | None:
    return read_environment(need_string(name, "os.getenv", 1))


def environ(*_: Value) -> Table:
    return Table(**visible_environment())


def setenv(name: Value = None, value: Value = None, *_: Value) -> Results:
    require_variable(need_string(name, "os.setenv", 1))
    try:
        system.environ[name] = need_string(value, "os.setenv", 2)
    except (OSError, ValueError) as error:
        return None, f"setenv: {reason_of(error)}"
    return True


def unsetenv(name: Value = None, *_: Value) -> Results:
    require_variable(need_string(name, "os.unsetenv", 1))
    system.environ.pop(name, None)
    return True


def expand(text: Value = None, *_: Value) -> str:
    import re

    require_capability("env_read")
    template = need_string(text, "os.expand", 1)
    return re.sub(
        _VARIABLE, lambda found: read_environment(found[1] or found[2] or "") or "", template
    )


def time_(*_: Value) -> int:
    return unix_nanoseconds() // 10**9


def clock(*_: Value) -> float:
    return seconds_running()


def date(layout: Value = None, unix: Value = None, *_: Value) -> str:
    import re

    from .time_layout import format_time
    from .time_values import Moment

    text = "%c" if layout is None else need_string(layout, "os.date", 1)
    seconds = None if unix is None else need_integer(unix, "os.date", 2)
    simple = re.sub("%(.)", lambda found: _COMPOUND_FORMATS.get(found[1], found[0]), text)
    return format_time(Moment.local(seconds), simple, percent_style=True)


def remove(path: Value = None, *_: Value) -> Results:
    from .fs import remove_entry

    return on_paths("os.remove", "file_write", "remove", remove_entry, path)


def rename(old: Value = None, new: Value = None, *_: Value) -> Results:
    return on_paths("os.rename", "file_write", "rename", system.replace, old, new)


def tmpname(*_: Value) -> Results:
    from .fs import tempfile

    return tempfile()


def exit_(code: Value = None, *_: Value) -> tuple[()]:
    is_flag = code is None or type(code) is bool
    status = int(code is False) if is_flag else need_integer(code, "os.exit", 1) % 256
    # Outside a run, the process belongs to the application that called this code.
    raise SystemExit(status) if current_run() else ExitError(status)


def args(*_: Value) -> Table:
    return list_of(sys.argv)


def hostname(*_: Value) -> str:
    from socket import gethostname

    return str(perform(Effect("command", {"ask": "hostname"}), gethostname))


def getpid(*_: Value) -> int:
    """It counts as a command, so that commands which run for real get the real number."""
    return int(perform(Effect("command", {"ask": "pid"}), system.getpid))


os = host_library("os", functions_in(globals()))
