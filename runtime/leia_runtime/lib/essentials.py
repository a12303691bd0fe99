"""The global functions that nearly every program uses, kept apart so that they vendor little."""

from ..program.output import current_output
from ..values.arguments import need_argument
from ..values.errors import LeiaError
from ..values.kinds import truthy, type_name
from ..values.results import Results, Value
from ..values.text import as_text, plain_text


def show(*values: Value) -> tuple[()]:
    current_output().write("\t".join(map(plain_text, values)) + "\n")
    return ()


def type_of(*arguments: Value) -> str:
    return type_name(need_argument(arguments, "type", 1))


def tostring(*arguments: Value) -> str:
    return as_text(need_argument(arguments, "tostring", 1))


def error(value: Value = "<no error object>", *_: Value) -> tuple[()]:
    raise LeiaError(value)


def assert_(*arguments: Value) -> Results:
    if truthy(need_argument(arguments, "assert", 1)):
        return arguments
    raise LeiaError(arguments[1] if len(arguments) > 1 else "assertion failed")
