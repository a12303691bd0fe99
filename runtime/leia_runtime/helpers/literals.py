"""Lets generated code give the AI modules Python's lists, dicts and keywords in place of tables."""

from collections.abc import Callable
from functools import cache, wraps

from ..values.convert import from_python
from ..values.names import parameter_names
from ..values.results import Results, Value
from ..values.table import Table, list_of

_LITERALS = (list, dict)


def _table(literal: Value) -> Value:
    return list_of(map(from_python, literal)) if type(literal) is list else from_python(literal)


@cache  # Two names of one function stay equal.
def taking_literals(function: Callable[..., Results]) -> Callable[..., Results]:
    """The function, with its keyword arguments gathered into a last argument."""

    @wraps(function)
    def call(*arguments: Value, **fields: Value) -> Results:
        given = [_table(each) if type(each) in _LITERALS else each for each in arguments]
        if fields:
            named = {key: _table(at) if type(at) in _LITERALS else at for key, at in fields.items()}
            given.append(Table(**named))
        return function(*given)

    vars(call).update(_parameter_names=parameter_names(function), _annotated=function)
    return call
