"""Checking a helper's arguments, and reading fields from them.

A list of field names is one string, with spaces between the names. Where several sources are
given, the first that has a usable value wins. Metatables are never consulted.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from ..agents.values import first_given
from ..helpers.values import deep_copy
from ..values.arguments import bad_argument
from ..values.kinds import truthy
from ..values.results import Results, Value
from ..values.table import List, Table, copy_of, entries_of, items_of, list_of

Fields: TypeAlias = dict[str, Value]
Helper: TypeAlias = Callable[..., Results]

ANY_VALUE = "value"
_OPTIONS = "options table"

FIXTURE_REPLAY = "fixture_replay"
OFFLINE = "provider_free live_network"
RUN_IDS = "workflow_run_id workflow_step_id agent_run_id turn_id correlation_id"


def helper(*wanted: str, name: str = "") -> Callable[[Helper], Helper]:
    """Make a builder callable from Leia. Each of `wanted` is an argument, as errors describe it.

    A last parameter named `options` is a table, and needs no description. It, and any table after
    the first argument, may be left out and is then empty.
    """

    def decorate(build: Helper) -> Helper:
        function = f"llm.{name or build.__name__}"
        described = (*wanted, _OPTIONS) if "options" in build.__annotations__ else wanted

        def call(*given: Value) -> Results:
            values = zip(described, given + (None,) * len(described), strict=False)
            return build(*[_checked(function, at, *pair) for at, pair in enumerate(values, 1)])

        # The compiler reads from this how many results there are.
        call.__annotations__["return"] = build.__annotations__["return"]
        return call

    return decorate


def _checked(function: str, position: int, wanted: str, value: Value) -> Value:
    left_out = value is None and (position > 1 or wanted == _OPTIONS)
    if wanted.endswith("table"):
        if left_out or isinstance(value, Table):
            return first_table(value)
    elif wanted == ANY_VALUE or left_out or type(value) is str:
        return value
    raise bad_argument(function, position, f"{wanted} expected")


def first_table(*values: Value) -> Table:
    """The first value that is a table, without its metatable, or else an empty table."""
    for value in values:
        if isinstance(value, Table):
            return value if type(value) in (Table, List) else copy_of(value)
    return Table()


def first_text(*values: Value) -> str:
    """The first value that is a non-empty string, or else ""."""
    return next((value for value in values if type(value) is str and value), "")


def named_text(names: str, *sources: Table) -> str:
    """The first non-empty string, trying each name in every source before the next name."""
    return first_text(*(source[name] for name in names.split() for source in sources))


def settings(*sources: Table, **defaults: str | int | bool) -> Fields:
    """Each field from the first source where it has its default's type. Booleans go by truth."""
    found: Fields = {}
    for name, default in defaults.items():
        values = [*(source[name] for source in sources), default]
        if type(default) is bool:
            found[name] = truthy(first_given(*values))
        elif type(default) is int:
            found[name] = next(value for value in values if type(value) is int)
        else:
            found[name] = first_text(*values)
    return found


def flags(names: str, *sources: Table) -> Fields:
    """Boolean settings that default to an offline run: only `provider_free` is true."""
    return settings(*sources, **{name: name == "provider_free" for name in names.split()})


def pick(names: str, *sources: Table, prefix: str = "") -> Fields:
    """A deep copy of each of these fields that a source has, with `prefix` before its name."""
    values = ((name, first_given(*(source[name] for source in sources))) for name in names.split())
    return {prefix + name: deep_copy(value) for name, value in values if value is not None}


def head(kind: str, *sources: Table, marker: str = "") -> Fields:
    """The fields that a result starts with. A `marker` adds the flag `__llm_MARKER`."""
    marked = {f"__llm_{marker}": True} if marker else {}
    return {**marked, "kind": kind, **settings(*sources, schema_version=1, version=f"{kind}.v1")}


def clone(value: Value, /, **fields: Value) -> Table:
    """A deep copy of a table with these fields written over it. Anything else counts as empty."""
    return assign(deep_copy(first_table(value)), **fields)


def assign(table: Table, /, **fields: Value) -> Table:
    for name, value in fields.items():
        table[name] = value
    return table


def fill(table: Table, /, **defaults: Value) -> Table:
    """Set the fields that are nil."""
    return assign(table, **{name: value for name, value in defaults.items() if table[name] is None})


def merge(*values: Value) -> Table:
    """A deep copy of all that the tables hold. Here the last wins."""
    made = Table()
    for value in values:
        for key, item in entries_of(first_table(value)):
            made[key] = deep_copy(item)
    return made


def numbered(value: Value) -> list[tuple[int, Table]]:
    """The items of a list that are tables, each with its position among all the items."""
    items = enumerate(first_table(value), 1)
    return [(position, first_table(item)) for position, item in items if isinstance(item, Table)]


def tables(value: Value) -> list[Table]:
    return [item for _, item in numbered(value)]


def values_of(value: Value) -> list[Value]:
    """A table's list if it has one, and otherwise all its values."""
    table = first_table(value)
    return items_of(table) or [item for _, item in entries_of(table)]


def texts(values: Iterable[Value]) -> list[str]:
    return [value for value in values if type(value) is str and value]


def distinct(values: Iterable[Value]) -> List:
    """The non-empty strings, once each, in the order first seen."""
    return list_of(dict.fromkeys(texts(values)))


def count_of(items: Iterable[Table], name: str, wanted: str) -> int:
    return sum(first_text(item[name]) == wanted for item in items)


def words(names: str) -> List:
    return list_of(names.split())
