"""The `io` module."""

import sys

from ..host.capabilities import require_capability
from ..program.output import current_output
from ..program.program import current_program
from ..values.arguments import MISSING, bad_argument, need_string, need_value
from ..values.errors import LeiaError
from ..values.iteration import Stepper
from ..values.results import Results, Value, take
from . import io_files
from .host_access import host_library, on_paths, reason_of
from .io_files import DiskStream, File, StandardInput, StandardOutput
from .members import functions_in

_MODES = ("r", "w", "a", "r+", "w+", "a+")

_STDIN = File(StandardInput("stdin"))
_STDOUT = File(StandardOutput("stdout", current_output))
_STDERR = File(StandardOutput("stderr", lambda: sys.stderr))


class _CurrentFiles:
    """What one program's `io.read` and `io.write` use."""

    input = _STDIN
    output = _STDOUT


def _current() -> _CurrentFiles:
    return current_program().state(_CurrentFiles)


def _open(function: str, path: Value, mode: str) -> Results:
    def open_place(place: str) -> File:
        return File(DiskStream(path, open(place, mode + "b")))

    if "+" in mode:
        require_capability("file_read")
    return on_paths(
        function, "file_read" if mode == "r" else "file_write", "open", open_place, path
    )


def _open_or_raise(function: str, path: Value, mode: str) -> File:
    file, failure = take(2, _open(function, path, mode))
    if not isinstance(file, File):
        raise LeiaError(f"cannot open '{path}': {failure}")
    return file


def open_(path: Value = None, mode: Value = None, *_: Value) -> Results:
    need_string(path, "io.open", 1)
    given = "r" if mode is None else need_string(mode, "io.open", 2)
    if given.replace("b", "") not in _MODES:
        return None, f"invalid mode: {given}"
    return _open("io.open", path, given.replace("b", ""))


def write(*values: Value) -> tuple[()]:
    _file, failure = take(2, io_files.write(_current().output, *values))
    if failure is not None:
        raise LeiaError(failure)
    return ()


def read(*formats: Value) -> Results:
    source = _current().input
    if source is _STDIN:
        current_output().flush()  # Show any prompt before waiting for input.
    return io_files.read(source, *formats)


def flush(*_: Value) -> Results:
    return io_files.flush(_current().output)


def lines(path: Value = None, *_: Value) -> Results:
    if path is None:
        return io_files.lines(_current().input)
    return Stepper(io_files.each_line(_open_or_raise("io.lines", path, "r"), then_close=True))


def _choose(stream: str, choice: Value, mode: str) -> Results:
    """Give the current "input" or "output", after setting it if there is a choice."""
    if type(choice) is str:
        choice = _open_or_raise(f"io.{stream}", choice, mode)
    if choice is not None:
        if not isinstance(choice, File):
            raise bad_argument(f"io.{stream}", 1, "file or path expected")
        if io_files.is_closed(choice):
            return None, "file is closed"
        setattr(_current(), stream, choice)
    return getattr(_current(), stream)


def input_(choice: Value = None, *_: Value) -> Results:
    return _choose("input", choice, "r")


def output(choice: Value = None, *_: Value) -> Results:
    return _choose("output", choice, "w")


def type_(value: Value = MISSING, *_: Value) -> str | None:
    if not isinstance(need_value(value, "io.type", 1), File):
        return None
    return "closed file" if io_files.is_closed(value) else "file"


def tmpfile(*_: Value) -> Results:
    from tempfile import TemporaryFile

    require_capability("file_read")
    require_capability("file_write")
    try:
        return File(DiskStream("temporary file", TemporaryFile()))
    except OSError as error:
        return None, f"open temporary file: {reason_of(error)}"


io = host_library(
    "io", functions_in(globals()) | {"stdin": _STDIN, "stdout": _STDOUT, "stderr": _STDERR}
)
