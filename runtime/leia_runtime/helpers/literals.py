"""Lets generated code give the AI modules Python's lists, dicts and keywords in place of tables."""

from collections.abc import Callable
from functools import cache, wraps

from ..values.convert import from_literal
from ..values.names import parameter_names
from ..values.results import Results, Value
from ..values.table import Table

_LITERALS = (list, dict)


@cache  # Two names of one function stay equal.
def taking_literals(function: Callable[..., Results]) -> Callable[..., Results]:
    """The function, with its keyword arguments gathered into a last argument."""

    @wraps(function)
    def call(*arguments: Value, **fields: Value) -> Results:
        given = [from_literal(each) if type(each) in _LITERALS else each for each in arguments]
        if fields:
            named = {
                key: from_literal(at) if type(at) in _LITERALS else at for key, at in fields.items()
            }
            given.append(Table(**named))
        return function(*given)

    vars(call).update(_parameter_names=parameter_names(function), _annotated=function)
    return call
