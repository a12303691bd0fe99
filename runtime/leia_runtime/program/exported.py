"""Where Python calls into a generated module: its public functions, and what its file returns."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable, Collection
from functools import cache, wraps
from types import FunctionType

from ..values.convert import from_python
from ..values.errors import LeiaError
from ..values.names import global_name, leia_name, parameter_names, python_name
from ..values.results import Results, Value, first
from ..values.table import Table


def public(function: Value) -> Value:
    """A function that takes only Leia's values from Python. Anything else is left as it is."""
    if type(function) is not FunctionType:
        return function

    @wraps(function)
    def checked(*arguments: object, **named: object) -> Results:
        return function(*map(_argument, arguments), **{k: _argument(v) for k, v in named.items()})

    checked.__name__ = checked.__qualname__ = python_name(global_name(function.__name__))
    vars(checked).update(_parameter_names=parameter_names(function), _unchecked=function)
    return checked


def _argument(value: object) -> Value:
    # A converted list or dict would be a copy, and the caller would miss the function's stores.
    if isinstance(converted := from_python(value), Table) and converted is not value:
        raise LeiaError(f"a Python {type(value).__name__} is no Leia value: pass from_python(it)")
    return getattr(converted, "_unchecked", converted)


def exports_of(
    main: Callable[[], Results],
    only: Collection[str] | None = None,
    functions: Collection[str] = (),
    unreachable: Collection[str] = (),
) -> Callable[[str], Value]:
    """A module `__getattr__` for the fields of what `main` returns, or `only` for some.

    `main` runs once: when a field is first read or, for one of `functions`, first called.
    """
    lock, returned, checked = RLock(), cache(main), cache(public)

    def field(identifier: str) -> Value:
        with lock:
            table = first(returned())
        name = identifier[:-1] if identifier.rstrip("_") == "main" else leia_name(identifier)
        if isinstance(table, Table) and (value := table[name]) is not None:
            return checked(value) if type(value) is FunctionType else value
        raise AttributeError(f"module {main.__module__!r} exports no {identifier!r}")

    @cache
    def deferred(identifier: str) -> Value:
        def call(*arguments: object, **named: object) -> Results:
            return field(identifier)(*arguments, **named)

        call.__module__ = main.__module__
        call.__name__ = call.__qualname__ = identifier
        return call

    def export(identifier: str) -> Value:
        if identifier in unreachable:
            raise ImportError(
                f"cannot import {identifier!r} from {main.__module__!r}: an import stops at the "
                "first statement that may print, call a model or change the world. Define it "
                f"above that statement, or end the file with `return {{{identifier}: ...}}`"
            )
        if identifier in functions:
            return deferred(identifier)
        # Python's import system and test tools probe for dunder names, which must run nothing.
        if identifier in only if only is not None else identifier[:2] != "__":
            return field(identifier)
        raise AttributeError(f"module {main.__module__!r} exports no {identifier!r}")

    return export
