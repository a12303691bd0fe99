"""The `json` module."""

from ..program.library import Library
from ..values import jsontext
from ..values.arguments import MISSING, bad_argument, need_string, need_value
from ..values.errors import LeiaError
from ..values.results import Results, Value
from ..values.text import mend
from .checks import optional_string

_MAX_INDENT = 100


def encode(value: Value = MISSING, *_: Value) -> str:
    return jsontext.dumps(need_value(value, "json.encode", 1))


def pretty(value: Value = MISSING, indent: Value = None, *_: Value) -> str:
    need_value(value, "json.pretty", 1)
    if type(indent) is not int:
        indent = optional_string(indent, "  ", "json.pretty", 2)
    if not 0 <= (len(indent) if isinstance(indent, str) else indent) <= _MAX_INDENT:
        raise bad_argument("json.pretty", 2, f"an indent of at most {_MAX_INDENT} expected")
    return mend(jsontext.dumps(value, indent))


def decode(s: Value = None, *_: Value) -> Results:
    text = need_string(s, "json.decode", 1)
    try:
        return jsontext.parse(text)
    except LeiaError as error:
        return None, error.value


def valid(s: Value = None, *_: Value) -> bool:
    return type(decode(need_string(s, "json.valid", 1))) is not tuple


json = Library(
    "json", {"encode": encode, "pretty": pretty, "indent": pretty, "decode": decode, "valid": valid}
)
