"""What every value has: a type name and a truth."""

from .errors import LeiaError
from .file import File
from .results import Value
from .table import Table

_TYPE_NAMES = {type(None): "nil", bool: "boolean", int: "number", float: "number", str: "string"}


class Opaque:
    """The base of channels, coroutines and shapes. A subclass has no public attribute."""

    __slots__ = ()
    _type_name: str


def type_name(value: Value) -> str:
    name = _TYPE_NAMES.get(type(value))
    if name is not None:
        return name
    if isinstance(value, Table):
        return "table"
    if isinstance(value, (list, dict, tuple, set, bytes)):
        raise LeiaError(f"a Python {type(value).__name__} is no Leia value: pass from_python(it)")
    if isinstance(value, File):
        return "file"
    return value._type_name if isinstance(value, Opaque) else "function"


def is_number(value: Value) -> bool:
    return type(value) is int or type(value) is float


def is_scalar(value: Value) -> bool:
    return type(value) in _TYPE_NAMES


def is_function(value: Value) -> bool:
    return callable(value) and not isinstance(value, (Table, Opaque))


def truthy(value: Value) -> bool:
    """Only nil and false are false."""
    return value is not None and value is not False


def or_(value: Value, fallback: Value) -> Value:
    """`value || fallback`, for a fallback that costs nothing to evaluate."""
    return fallback if value is None or value is False else value


def raw_equal(left: Value, right: Value) -> bool:
    """Equality with no metamethod. Python would take true for 1."""
    return bool(left == right) and (type(left) is bool) == (type(right) is bool)


class Cell:
    """A variable that closures share and that is new in each pass of a loop."""

    __slots__ = ("value",)

    def __init__(self, value: Value = None) -> None:
        self.value = value
