"""Finding the members of a standard module."""

from collections.abc import Iterable
from types import FunctionType

from ..values.results import Value


def functions_in(namespace: dict[str, Value], but: Iterable[Value] = ()) -> dict[str, Value]:
    """The public functions defined in a module's `globals()`, by their names in Leia.

    Those are in camelCase, with no trailing underscore: `trim_left` is `trimLeft`, `map_` is `map`.
    """
    members = {}
    for name, value in namespace.items():
        is_own_function = type(value) is FunctionType and value.__globals__ is namespace
        if is_own_function and name[0] != "_" and value not in but:
            members[name[0] + name.title().replace("_", "")[1:]] = value
    return members
