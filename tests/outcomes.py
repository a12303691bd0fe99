"""All that a run of a program shows, for comparing one engine with the other."""

import io
from typing import NamedTuple

from leia_runtime.values.faults import error_text
from support import run_printing


class Outcome(NamedTuple):
    printed: str
    error: str | None


def outcome_of(engine, text):
    printed = io.StringIO()
    try:
        run_printing(engine, text, printed)
    except Exception as error:
        return Outcome(printed.getvalue(), error_text(error))
    return Outcome(printed.getvalue(), None)
