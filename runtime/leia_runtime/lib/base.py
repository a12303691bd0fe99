"""The global functions, apart from those in `essentials`."""

import gc
import sys

from ..values.arguments import MISSING, bad_argument, need_integer, need_table, need_value
from ..values.errors import LeiaError
from ..values.faults import Catchable, caught
from ..values.iteration import Pairs, PairStepper, each, walk_table
from ..values.kinds import raw_equal
from ..values.metatables import metamethod, metatable_of, set_metatable
from ..values.numbers import to_number
from ..values.operators import raw_length
from ..values.results import Results, Value, first
from ..values.table import List, Table, raw_get, raw_set
from ..values.text import plain_text
from .checks import optional_integer

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_KILOBYTES_PER_OBJECT = 1 / 16  # An estimate: Python counts its objects, not their bytes.


def tonumber(value: Value = MISSING, base: Value = None, *_: Value) -> int | float | None:
    if (
        type(value) is str
        and base is None
        and value.isdigit()
        and len(value) < 19
        and value.isascii()
    ):
        return int(value)
    need_value(value, "tonumber", 1)
    if base is None:
        return to_number(value)
    if type(value) is not str or type(base) not in (int, float) or not 2 <= base <= 36:
        return None
    text = value.strip().lower()
    digits = text[1:] if text[:1] in ("+", "-") else text
    return int(text, int(base)) if digits and not digits.strip(_DIGITS[: int(base)]) else None


def rawlen(value: Value = None, *_: Value) -> int:
    return raw_length(value)


def pcall(function: Value = MISSING, *arguments: Value) -> Results:
    need_value(function, "pcall", 1)
    try:
        results = function(*arguments)
    except Catchable as raised:
        return False, caught(raised)
    return (True, *results) if type(results) is tuple else (True, results)


def xpcall(*arguments: Value) -> Results:
    if len(arguments) < 2:
        raise bad_argument("xpcall", len(arguments) + 1, "function expected")
    outcome = pcall(arguments[0], *arguments[2:])
    if outcome[0]:
        return outcome
    return False, first(pcall(arguments[1], outcome[1])[1:])


def pairs_iterator(table: Value = None, *_: Value) -> Results:
    """Leia's `pairs`: an iterator function, its state and its first control value."""
    handler = metamethod(need_table(table, "pairs", 1), "__pairs")
    return (PairStepper(walk_table(table)), table, None) if handler is None else handler(table)


def ipairs_iterator(table: Value = None, *_: Value) -> tuple[Value, Table, int]:
    """Leia's `ipairs`. Called without a table, the iterator keeps its own place."""
    own_steps = ipairs(table)

    def step(state: Value = None, control: Value = None, *_: Value) -> Results:
        if state is None:
            return next(own_steps, None)
        place = optional_integer(control, 0, "for iterator", 2) + 1
        value = need_table(state, "for iterator", 1)[place]
        return None if value is None else (place, value)

    return step, table, 0


def pairs(table: Value) -> Pairs:
    """`range pairs(table)`, for a Python loop."""
    return walk_table(table) if type(table) in (Table, List) else each(pairs_iterator(table))


def ipairs(table: Value) -> Pairs:
    """`range ipairs(table)`, for a Python loop."""
    return _count_up(need_table(table, "ipairs", 1))


def _count_up(table: Table) -> Pairs:
    place = 1
    for value in table._items:  # The live list. A hole or its end may call for `__index`.
        if value is None:
            break
        yield place, value
        place += 1
    while (value := table[place]) is not None:
        yield place, value
        place += 1


def select(selector: Value = None, *values: Value) -> Results:
    if selector == "#":
        return len(values)
    place = need_integer(selector, "select", 1)
    if place == 0 or -place > len(values):
        raise bad_argument("select", 1, "index out of range")
    return values[place - 1 if place > 0 else place :]


def spread(*values: Value) -> Results:
    return values


def setmetatable(table: Value = None, meta: Value = MISSING, *_: Value) -> Table:
    target = need_table(table, "setmetatable", 1)
    if meta is not None:
        need_table(meta, "setmetatable", 2)
    if metamethod(target, "__metatable") is not None:
        raise LeiaError("cannot change a protected metatable")
    set_metatable(target, meta)
    return target


def getmetatable(value: Value = MISSING, *_: Value) -> Value:
    shown = metamethod(need_value(value, "getmetatable", 1), "__metatable")
    return metatable_of(value) if shown is None else shown


def rawget(table: Value = None, key: Value = MISSING, *_: Value) -> Value:
    need_table(table, "rawget", 1)
    need_value(key, "rawget", 2)
    return table[key] if metatable_of(table) is None else raw_get(table, key)


def rawset(table: Value = None, key: Value = None, value: Value = MISSING, *_: Value) -> Table:
    target = need_table(table, "rawset", 1)
    if key is None or key != key:
        raise bad_argument("rawset", 2, "the key is nil or NaN")
    need_value(value, "rawset", 3)
    if metatable_of(target) is None:
        target[key] = value
    else:
        raw_set(target, key, value)
    return target


def rawequal(left: Value = MISSING, right: Value = MISSING, *_: Value) -> bool:
    return raw_equal(need_value(left, "rawequal", 1), need_value(right, "rawequal", 2))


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
