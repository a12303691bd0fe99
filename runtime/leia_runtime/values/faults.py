"""Turns what Python raises under a bare operator into the fault that Leia has for it."""

from .convert import from_python
from .errors import LeiaError, ModelError
from .results import Value

_LEIA_TYPES = {
    "NoneType": "nil",
    "bool": "boolean",
    "int": "number",
    "float": "number",
    "str": "string",
    "Channel": "channel",
    "Coroutine": "coroutine",
    **dict.fromkeys(["Table", "List", "MetaTable", "Library", "list", "dict", "Array"], "table"),
}

# Python's wording, and ours. Each group is the name of a Python type.
_TRANSLATIONS = (
    (r"'([\w.]+)' object is not callable", "attempt to call a {} value"),
    (r"'([\w.]+)' object is not subscriptable", "attempt to index a {} value"),
    (r"'([\w.]+)' object does not support item assignment", "attempt to index a {} value"),
    (r"'([\w.]+)' object has no attribute", "attempt to index a {} value"),
    (r"(str)ing indices must be integers", "attempt to index a {} value"),
    (r"unsupported format string passed to (NoneType)", "attempt to concatenate a {} value"),
    (r"object of type '([\w.]+)' has no len", "attempt to get length of a {} value"),
    (r"(?:unsupported|bad) operand.*'(NoneType)'", "attempt to perform arithmetic on a {} value"),
    (r"'[<>]=?' not supported .* of '(\w+)' and '(\w+)'", "attempt to compare {} with {}"),
)


def error_value(error: Exception) -> Value:
    """The value that `pcall` gives for an exception."""
    if isinstance(error, ModelError):
        return from_python({"kind": error.kind, "message": str(error), **error.details})
    if isinstance(error, LeiaError):
        return error.value
    if isinstance(error, RecursionError):
        return "call depth limit exceeded"
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, ZeroDivisionError):
        return "attempt to perform modulo by zero"
    if isinstance(error, OverflowError):
        return "number too large"
    if isinstance(error, ValueError) and "int_max_str_digits" in str(error):
        return "integer has too many digits to convert to or from text"
    if isinstance(error, (TypeError, AttributeError, NameError)):
        return _translate(error) or _foreign(error)
    return _foreign(error)


def _translate(error: Exception) -> str | None:
    import re

    from .names import leia_name

    text = str(error)
    if isinstance(error, NameError):
        name = re.search(r"'(\w+)'", text)
        return f"undefined variable: {leia_name(name[1])}" if name else None
    for pattern, message in _TRANSLATIONS:
        if found := re.match(pattern, text):
            return message.format(*(_LEIA_TYPES.get(name, "function") for name in found.groups()))
    return None


def _foreign(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def error_text(error: Exception) -> str:
    return str(error) if isinstance(error, LeiaError) else str(error_value(error))
