"""The global functions that nearly every program uses, kept apart so that they vendor little."""

from ..program.output import current_output
from ..values.arguments import MISSING, need_value
from ..values.errors import LeiaError
from ..values.kinds import truthy, type_name
from ..values.results import Results, Value
from ..values.text import as_text, plain_text


def show(*values: Value) -> tuple[()]:
    current_output().write("\t".join(map(plain_text, values)) + "\n")
    return ()


def type_of(value: Value = MISSING, *_: Value) -> str:
    return type_name(need_value(value, "type", 1))


def tostring(value: Value = MISSING, *_: Value) -> str:
    return as_text(need_value(value, "tostring", 1))


def error(value: Value = "<no error object>", *_: Value) -> tuple[()]:
    raise LeiaError(value)


class FailedAssertion(LeiaError):
    """Of an `assert` that has no message of its own."""


def assert_(value: Value = MISSING, *rest: Value) -> Results:
    if truthy(need_value(value, "assert", 1)):
        return (value, *rest)
    raise LeiaError(rest[0]) if rest else FailedAssertion("assertion failed")
