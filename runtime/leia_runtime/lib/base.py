"""The global functions, apart from those in `essentials`."""

import gc
import sys
from collections.abc import Iterator

from ..values.arguments import bad_argument, need_argument, need_integer, need_table
from ..values.errors import LeiaError
from ..values.faults import error_value
from ..values.iteration import PairStepper, each, walk_table
from ..values.kinds import raw_equal
from ..values.metatables import metamethod, metatable_of, set_metatable
from ..values.numbers import to_number
from ..values.operators import raw_length
from ..values.results import Results, Value, first
from ..values.table import Table, raw_get, raw_set
from ..values.text import plain_text

_NO_ARGUMENT = object()
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_KILOBYTES_PER_OBJECT = 1 / 16  # An estimate: Python counts its objects, not their bytes.


def tonumber(*arguments: Value) -> int | float | None:
    value = need_argument(arguments, "tonumber", 1)
    base = arguments[1] if len(arguments) > 1 else None
    if base is None:
        return to_number(value)
    if type(value) is not str or type(base) not in (int, float) or not 2 <= base <= 36:
        return None
    text = value.strip().lower()
    digits = text[1:] if text[:1] in ("+", "-") else text
    return int(text, int(base)) if digits and not digits.strip(_DIGITS[: int(base)]) else None


def rawlen(value: Value = None, *_: Value) -> int:
    return raw_length(value)


def pcall(function: Value = _NO_ARGUMENT, *arguments: Value) -> Results:
    if function is _NO_ARGUMENT:
        raise bad_argument("pcall", 1, "value expected")
    try:
        results = function(*arguments)
    except Exception as raised:
        return False, error_value(raised)
    return (True, *results) if type(results) is tuple else (True, results)


def xpcall(*arguments: Value) -> Results:
    if len(arguments) < 2:
        raise bad_argument("xpcall", len(arguments) + 1, "function expected")
    outcome = pcall(arguments[0], *arguments[2:])
    if outcome[0]:
        return outcome
    return False, first(pcall(arguments[1], outcome[1])[1:])


def pairs(table: Value = None, *_: Value) -> PairStepper:
    handler = metamethod(need_table(table, "pairs", 1), "__pairs")
    return PairStepper(walk_table(table) if handler is None else each(first(handler(table))))


def _count_up(table: Table) -> Iterator[tuple[int, Value]]:
    place = 1
    while (value := table[place]) is not None:
        yield place, value
        place += 1


def ipairs(table: Value = None, *_: Value) -> PairStepper:
    return PairStepper(_count_up(need_table(table, "ipairs", 1)))


def select(selector: Value = None, *values: Value) -> Results:
    if selector == "#":
        return len(values)
    place = need_integer(selector, "select", 1)
    if place == 0 or -place > len(values):
        raise bad_argument("select", 1, "index out of range")
    return values[place - 1 if place > 0 else place :]


def spread(*values: Value) -> Results:
    return values


def setmetatable(table: Value = None, meta: Value = None, *_: Value) -> Table:
    target = need_table(table, "setmetatable", 1)
    if meta is not None:
        need_table(meta, "setmetatable", 2)
    if metamethod(target, "__metatable") is not None:
        raise LeiaError("cannot change a protected metatable")
    set_metatable(target, meta)
    return target


def getmetatable(value: Value = None, *_: Value) -> Value:
    shown = metamethod(value, "__metatable")
    return metatable_of(value) if shown is None else shown


def rawget(table: Value = None, key: Value = None, *_: Value) -> Value:
    need_table(table, "rawget", 1)
    return table[key] if metatable_of(table) is None else raw_get(table, key)


def rawset(table: Value = None, key: Value = None, value: Value = None, *_: Value) -> Table:
    target = need_table(table, "rawset", 1)
    if key is None or key != key:
        raise bad_argument("rawset", 2, "the key is nil or NaN")
    if metatable_of(target) is None:
        target[key] = value
    else:
        raw_set(target, key, value)
    return target


def rawequal(left: Value = None, right: Value = None, *_: Value) -> bool:
    return raw_equal(left, right)


def collectgarbage(option: Value = None, *_: Value) -> int | float | bool:
    """Lua's options. The collector belongs to the process, so a program cannot stop or tune it."""
    if option in (None, "collect", "step"):
        gc.collect()
        return option == "step" or 0
    if option == "count":
        return sys.getallocatedblocks() * _KILOBYTES_PER_OBJECT
    if option == "isrunning":
        return gc.isenabled()
    if option in ("stop", "restart", "incremental", "generational"):
        return 0
    raise bad_argument("collectgarbage", 1, f"invalid option '{plain_text(option)}'")
