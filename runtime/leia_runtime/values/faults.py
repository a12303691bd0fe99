"""Turns what Python raises under a bare operator into the fault that Leia has for it.

Generated code uses Python's own operators where it can, so its faults arrive as Python's
exceptions. Those of the application's Python code look the same, and keep their own text.
"""

from .convert import from_python
from .errors import ExitError, LeiaError, ModelError
from .names import global_name, leia_name
from .results import Value
from .table import Table

# Packages whose code runs Leia source, as generated modules do. An interpreter adds its own.
INTERPRETERS: set[str] = set()

# What `pcall` catches. The signals that stop a task are not of this class.
Catchable = Exception

# The runtime's folders of operators and library functions, which act for their caller.
_LIBRARY = tuple(
    f"{__name__.rsplit('.', 2)[0]}.{folder}."
    for folder in (
        "values",
        "shapes",
        "program",
        "tasks",
        "lib",
        "agents",
        "blocks",
        "helpers",
        "contracts",
    )
)

_LEIA_TYPES = {
    "NoneType": "nil",
    "bool": "boolean",
    "int": "number",
    "float": "number",
    "str": "string",
    "Channel": "channel",
    "File": "file",
    "Coroutine": "coroutine",
    "ShapeType": "shape",
    **dict.fromkeys(["Table", "List", "MetaTable", "Library", "list", "dict", "Array"], "table"),
}
_BY_CLASS = {
    RecursionError: "call depth limit exceeded",
    MemoryError: "not enough memory",
    ZeroDivisionError: "attempt to perform modulo by zero",
    OverflowError: "number too large",
}
# For exceptions that have no fields: CPython's wording, and ours. Each group names a Python type.
_BY_WORDING = (
    (r"'([\w.]+)' object is not callable", "attempt to call a {} value"),
    (r"'([\w.]+)' object is not subscriptable", "attempt to index a {} value"),
    (r"'([\w.]+)' object does not support item assignment", "attempt to index a {} value"),
    (r"'([\w.]+)' object has no attribute", "attempt to index a {} value"),
    (r"type '\w+' is not subscriptable", "attempt to index a shape value"),
    (r"\w+\.__init__\(\) (?:missing|takes)", "attempt to call a shape value"),
    (r"(str)ing indices must be integers", "attempt to index a {} value"),
    (r"unsupported format string passed to (NoneType)", "attempt to concatenate a {} value"),
    (r"object of type '([\w.]+)' has no len", "attempt to get length of a {} value"),
    (
        r"unsupported operand.* [&|^<>]+:.*'(NoneType)'",
        "attempt to perform bitwise operation on a {} value",
    ),
    (r"(?:unsupported|bad) operand.*'(NoneType)'", "attempt to perform arithmetic on a {} value"),
    (r"'[<>]=?' not supported .* of '(\w+)' and '(\w+)'", "attempt to compare {} with {}"),
    (r".*int_max_str_digits", "integer has too many digits to convert to or from text"),
)


def error_value(error: Exception) -> Value:
    """The value that `pcall` gives for an exception."""
    if isinstance(error, ModelError):
        fields = {"kind": error.kind, "message": str(error), **error.details}
        return caused_by(from_python(fields), error.__cause__)
    if isinstance(error, LeiaError):
        return error.value
    return (_is_leias(error) and _reworded(error)) or f"{type(error).__name__}: {error}"


def caught(error: Exception) -> Value:
    """The same, for an exception that may be one which `pcall` lets through."""
    if isinstance(error, ExitError):
        raise error
    return error_value(error)


def error_text(error: Exception) -> str:
    return str(error) if isinstance(error, LeiaError) else str(error_value(error))


def internal_error(raised: Exception) -> Table:
    """The error table for an exception of a tool, hook or store."""
    if isinstance(raised, ExitError):  # It ends the whole call, not only a tool or a hook.
        raise raised
    cause = raised.__cause__ if isinstance(raised, LeiaError) else raised
    return caused_by(Table(kind="internal", message=error_text(raised)), cause)


def is_foreign(error: Exception) -> bool:
    """Whether this is Python's own exception, and stands for no fault of Leia code."""
    return not isinstance(error, LeiaError) and not (_is_leias(error) and _reworded(error))


def cause_of(error: Value) -> BaseException | None:
    """The Python exception that an error table was made from."""
    return getattr(getattr(error, "_others", None), "cause", None)


class _Caused(dict[Value, Value]):
    """An error table's `_others`. It holds the cause where no script sees it, at no other cost."""

    cause: BaseException | None


def caused_by(table: Table, cause: BaseException | None) -> Table:
    table._others = others = _Caused()
    others.cause = cause
    return table


def _is_leias(error: Exception) -> bool:
    """Whether the innermost code in the traceback, the library's aside, is Leia's."""
    namespaces = []
    traceback = error.__traceback__
    while traceback is not None:
        namespaces.append(traceback.tb_frame.f_globals)
        traceback = traceback.tb_next
    if isinstance(error, RecursionError):  # Blame what filled the stack, not the last call on it.
        del namespaces[len(namespaces) // 2 + 1 :]
    for namespace in reversed(namespaces):
        if not namespace.get("__name__", "").startswith(_LIBRARY):
            return "__leia__" in namespace or namespace.get("__package__") in INTERPRETERS
    return bool(namespaces)


def _is_from_subscript(error: Exception) -> bool:
    """Whether generated code raised it in the `a[i]` of `a[i][k]`, and not in a call."""
    from opcode import opname

    traceback = error.__traceback__
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    if traceback is None or "__leia__" not in traceback.tb_frame.f_globals:
        return False
    return opname[traceback.tb_frame.f_code.co_code[traceback.tb_lasti]].startswith("BINARY_")


def _reworded(error: Exception) -> str | None:
    if type(error) in _BY_CLASS:  # First, as the stack may have no room left for `re`.
        return _BY_CLASS[type(error)]
    import re

    if type(error) in (KeyError, IndexError):
        return "attempt to index a nil value" if _is_from_subscript(error) else None
    if isinstance(error, NameError):  # An UnboundLocalError has its name in its text alone.
        before, name, *_ = f"{error}''".split("'")
        return (
            name
            and f"undefined variable: {global_name(name) if before == 'name ' else leia_name(name)}"
        )
    if isinstance(error, AttributeError) and error.name:  # Only a read sets the fields.
        return f"attempt to index a {_LEIA_TYPES.get(type(error.obj).__name__, 'function')} value"
    for pattern, message in _BY_WORDING:
        if found := re.match(pattern, str(error)):
            return message.format(*(_LEIA_TYPES.get(name, "function") for name in found.groups()))
    return None
