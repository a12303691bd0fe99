"""Leia's operators, for operands whose kinds the compiler could not prove."""

import math
import operator
from collections.abc import Callable
from typing import TypeAlias

from .encoding import byte_length
from .errors import LeiaError
from .kinds import Opaque, truthy, type_name
from .metatables import MetaTable, metamethod
from .numbers import to_number
from .results import Value, first
from .table import List, Table
from .text import INFINITY, mend, number_text, to_bytes

Binary: TypeAlias = Callable[[Value, Value], Value]

_NUMBERS = frozenset([int, float])
_WRITTEN_ALIKE = frozenset([str, int])  # By Python and by `..`.
_ALL_BITS = (1 << 64) - 1
_SIGN_BIT = 1 << 63


def _handler(name: str, left: Value, right: Value) -> Value:
    handler = metamethod(left, name)
    return metamethod(right, name) if handler is None else handler


def _arithmetic(name: str, primitive: Binary) -> Binary:
    def apply(left: Value, right: Value) -> Value:
        if type(left) is int is type(right) or (type(left) in _NUMBERS and type(right) in _NUMBERS):
            return primitive(left, right)
        a, b = to_number(left), to_number(right)
        if a is not None and b is not None:
            return primitive(a, b)
        handler = _handler(name, left, right)
        if handler is None:
            culprit = type_name(left if a is None else right)
            raise LeiaError(f"attempt to perform arithmetic on a {culprit} value")
        return first(handler(left, right))

    return apply


def quotient(left: float, right: float) -> float:
    if right:
        return left / right
    if not left or left != left:
        return math.nan
    return math.copysign(INFINITY, left) * math.copysign(1, right)


def float_power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):
        if base < 0 and exponent % 1:
            return math.nan
        return math.copysign(INFINITY, base) if exponent % 2 == 1 else INFINITY


add = _arithmetic("__add", operator.add)
subtract = _arithmetic("__sub", operator.sub)
multiply = _arithmetic("__mul", operator.mul)
divide = _arithmetic("__div", quotient)
modulo = _arithmetic("__mod", operator.mod)
power = _arithmetic("__pow", float_power)


def negate(value: Value) -> Value:
    number = to_number(value)
    if number is not None:
        return -number
    handler = metamethod(value, "__unm")
    if handler is None:
        raise LeiaError(f"attempt to perform arithmetic on a {type_name(value)} value")
    return first(handler(value))


def _bits(value: Value) -> int:
    number = to_number(value)
    if number is None or not abs(number) < INFINITY:
        raise LeiaError(f"attempt to perform bitwise operation on a {type_name(value)} value")
    return int(number)


def _signed(bits: int) -> int:
    return ((bits + _SIGN_BIT) & _ALL_BITS) - _SIGN_BIT


def _bitwise(primitive: Callable[[int, int], int]) -> Binary:
    def apply(left: Value, right: Value) -> int:
        if type(left) is not int or type(right) is not int:
            left, right = _bits(left), _bits(right)
        bits = primitive(left, right)
        return bits if -_SIGN_BIT <= bits < _SIGN_BIT else _signed(bits)

    return apply


def _shift_count(count: int) -> int:
    if count < 0:
        raise LeiaError("negative shift count")
    return count if count < 64 else 64


bit_and = _bitwise(operator.and_)
bit_or = _bitwise(operator.or_)
bit_xor = _bitwise(operator.xor)
bit_clear = _bitwise(lambda bits, mask: bits & ~mask)
shift_left = _bitwise(lambda bits, count: bits << _shift_count(count))
_shift_right = _bitwise(lambda bits, count: (bits & _ALL_BITS) >> _shift_count(count))


def shift_right(left: Value, right: Value) -> Value:
    if type(left) is int is type(right) and 0 <= left < _SIGN_BIT and right >= 0:
        return left >> right
    return _shift_right(left, right)


def bit_not(value: Value) -> int:
    return _signed(~_bits(value))


def equal(left: Value, right: Value) -> bool:
    if left == right:
        return (type(left) is bool) == (type(right) is bool)
    if type(left) is not MetaTable and type(right) is not MetaTable:
        return False
    if not (isinstance(left, Table) and isinstance(right, Table)):
        return False
    handler = _handler("__eq", left, right)
    return handler is not None and truthy(first(handler(left, right)))


def _ordering(
    name: str, primitive: Callable[[Value, Value], bool], swapped: bool = False
) -> Callable[[Value, Value], bool]:
    def compare(left: Value, right: Value) -> bool:
        if type(left) is int is type(right) or (type(left) in _NUMBERS and type(right) in _NUMBERS):
            return primitive(left, right)
        if type(left) is str and type(right) is str:
            if left.isascii() or right.isascii():
                return primitive(left, right)
            return primitive(to_bytes(left), to_bytes(right))
        operands = (right, left) if swapped else (left, right)
        handler = _handler(name, *operands)
        if handler is None:
            raise LeiaError(f"attempt to compare {type_name(left)} with {type_name(right)}")
        return truthy(first(handler(*operands)))

    return compare


less = _ordering("__lt", operator.lt)
at_most = _ordering("__le", operator.le)
greater = _ordering("__lt", operator.gt, swapped=True)
at_least = _ordering("__le", operator.ge, swapped=True)


def _piece(value: Value) -> str | None:
    if type(value) is str:
        return value
    return number_text(value) if type(value) in _NUMBERS else None


def _starts_mid_character(text: str) -> bool:
    return "\udc80" <= text[:1] <= "\udcbf"


def concat(*parts: Value) -> Value:
    """`a .. b .. c`, which groups from the right."""
    for part in parts:
        if type(part) is not str:
            break
    else:
        return mend("".join(parts))
    if _WRITTEN_ALIKE.issuperset(map(type, parts)):
        return mend("".join(map(str, parts)))
    joined = parts[-1]
    for left in parts[-2::-1]:
        head, tail = _piece(left), _piece(joined)
        if head is not None and tail is not None:
            joined = mend(head + tail) if _starts_mid_character(tail) else head + tail
            continue
        handler = _handler("__concat", left, joined)
        if handler is None:
            culprit = type_name(left if head is None else joined)
            raise LeiaError(f"attempt to concatenate a {culprit} value")
        joined = first(handler(left, joined))
    return joined


class _SlowSuffix:
    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value

    def __radd__(self, text: Value) -> Value:
        return concat(text, self.value)


def suffix(text: Value, value: Value) -> Value:
    """Makes `text += suffix(text, value)` mean `text = text .. value`, but in place."""
    if type(value) is str is type(text) and value.isascii():
        return value
    piece = _piece(value) if type(text) is str else None
    return _SlowSuffix(value) if piece is None or _starts_mid_character(piece) else piece


def raw_length(value: Value) -> int:
    if type(value) is str:
        return byte_length(value)
    if isinstance(value, Table):
        return len(value._items)
    if isinstance(value, Opaque) and hasattr(value, "__len__"):
        return len(value)
    raise LeiaError(f"attempt to get length of a {type_name(value)} value")


def length(value: Value) -> int:
    """`#value`."""
    kind = type(value)
    if kind is List or kind is Table:
        return len(value._items)
    if kind is str and value.isascii():
        return len(value)
    handler = metamethod(value, "__len")
    if handler is None:
        return raw_length(value)
    size = first(handler(value))
    if type(size) is not int and not (type(size) is float and size.is_integer()):
        raise LeiaError("'__len' must return a whole number")
    return int(size)
