"""`llm.enum`, `llm.one_of` and `llm.optional`. Each gives a table of schema keywords."""

from ..values.arguments import bad_argument
from ..values.results import Value
from ..values.table import Table, items_of, list_of

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def enum(*values: Value) -> Table:
    """The values may also come as one list."""
    listed = items_of(values[0]) if len(values) == 1 and isinstance(values[0], Table) else values
    kinds = {_TYPES.get(type(value)) for value in listed}
    if not kinds or None in kinds:
        raise bad_argument("llm.enum", None, "strings, numbers or booleans expected")
    return Table(type=kinds.pop() if len(kinds) == 1 else None, enum=list_of(listed))


def one_of(*specs: Value) -> Table:
    if not specs or None in specs:
        raise bad_argument("llm.one_of", None, "types expected")
    return Table(anyOf=list_of(specs))


def optional(spec: Value = None, *_: Value) -> Table:
    if spec is None:
        raise bad_argument("llm.optional", 1, "type expected")
    # Under `type`, JSON Schema would read ["string"] as a choice of one type.
    is_list = isinstance(spec, Table) and len(spec) == 1
    return Table(type=Table(type="array", items=spec[1]) if is_list else spec, optional=True)
