"""All that a run of a program shows, for comparing one engine with the other."""

import io
from contextvars import copy_context
from typing import NamedTuple

from leia_runtime.program.output import output_stream
from leia_runtime.values.faults import error_text
from leiac.source import SourceFile


class Outcome(NamedTuple):
    printed: str
    error: str | None


def outcome_of(engine, text):
    printed = io.StringIO()
    context = copy_context()
    context.run(output_stream.set, printed)
    try:
        context.run(engine, SourceFile("test.leia", text))
    except Exception as error:
        return Outcome(printed.getvalue(), error_text(error))
    return Outcome(printed.getvalue(), None)
