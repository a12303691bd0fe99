"""All that a run of a program shows, for comparing one engine with the other."""

import io
from typing import NamedTuple

from leia_runtime import from_python, show, to_python
from leia_runtime.lib.package import Modules
from leia_runtime.program.run import current_run
from leia_runtime.values.faults import error_text
from leia_runtime.values.results import every
from leiac.source import SourceFile
from support import run_printing

ENTRY = "test.leia"


class Project(NamedTuple):
    """Sources by their paths. After `ENTRY` has run, Python calls functions that it returned."""

    files: dict
    calls: tuple = ()  # Each is a function's name and its arguments, as Python data.


class Outcome(NamedTuple):
    printed: str
    error: str | None


def _call_from_python(function, data):
    """Print the results, and the arguments as the call left them."""
    arguments = [from_python(each) for each in data]
    try:
        results = [to_python(each) for each in every(function(*arguments))]
    except Exception as error:
        results = error_text(error)
    show(repr((results, [to_python(each) for each in arguments])))


def outcome_of(engine, program):
    """`program` is a Project, or the text of one file."""
    files, calls = Project({ENTRY: program}) if isinstance(program, str) else program

    def find(path):
        return (lambda: engine(SourceFile(path, files[path]))) if path in files else None

    def run(entry):
        current_run().program.state(Modules).finder = find
        returned = engine(entry)
        for name, data in calls:
            _call_from_python(returned[name], data)

    printed = io.StringIO()
    try:
        run_printing(run, files[ENTRY], printed)
    except Exception as error:
        return Outcome(printed.getvalue(), error_text(error))
    return Outcome(printed.getvalue(), None)
