"""Interval arithmetic on Leia's integers, which are unbounded but for the bit operators."""

from math import inf
from typing import NamedTuple


class Interval(NamedTuple):
    """Each end is an integer or an infinity. It is empty if `low > high`."""

    low: float
    high: float

    def join(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def inside(self, other: "Interval") -> bool:
        return other.low <= self.low <= self.high <= other.high

    def widened(self, old: "Interval") -> "Interval":
        """Move each end that has grown on to the next of a few limits, so that growth ends."""
        low = max(at for at in (1, 0, -1, WORD.low, -inf) if at <= self.low)
        high = min(at for at in (127, 255, 2**32 - 1, WORD.high, inf) if at >= self.high)
        return Interval(
            low if self.low < old.low else old.low, high if self.high > old.high else old.high
        )


EMPTY, ALL = Interval(inf, -inf), Interval(-inf, inf)
NATURAL, POSITIVE = Interval(0, inf), Interval(1, inf)
WORD, NATURAL_WORD = Interval(-(2**63), 2**63 - 1), Interval(0, 2**63 - 1)
SHIFT_COUNTS = Interval(0, 63)
# Ends beyond this count as infinite, so that they stay cheap and can meet a float.
_HUGE = 2**256


def between(*ends: float) -> Interval:
    low, high = min(ends), max(ends)
    low, high = min(low, _HUGE), max(high, -_HUGE)
    return Interval(low if low >= -_HUGE else -inf, high if high <= _HUGE else inf)


def arithmetic(operator: str, left: Interval, right: Interval) -> Interval:
    if left.low > left.high or right.low > right.high:
        return EMPTY
    match operator:
        case "+":
            return between(left.low + right.low, left.high + right.high)
        case "-":
            return between(left.low - right.high, left.high - right.low)
        case "*":
            return between(*(a and b and a * b for a in left for b in right))
        case "%":
            return Interval(min(right.low + 1, 0), max(right.high - 1, 0))
    return ALL


def bitwise(operator: str, left: Interval, right: Interval) -> Interval:
    """The result of a bit operator, which wraps to 64 bits."""
    if left.low > left.high or right.low > right.high:
        return EMPTY
    naturals = [each.high for each in (left, right) if each.inside(NATURAL_WORD)]
    match operator:
        case "&" if naturals:
            return Interval(0, min(naturals))
        case "|" | "^" if len(naturals) == 2:
            return Interval(0, 2 ** int(max(naturals)).bit_length() - 1)
        case "&^" | ">>" if left.inside(NATURAL_WORD):
            shift = int(min(right.low, 64)) if operator == ">>" and right.low > 0 else 0
            return Interval(0, int(left.high) >> shift)
        case ">>" if right.low > 0:
            return Interval(0, 2**64 - 1 >> int(min(right.low, 64)))
        case "<<" if shifts_without_wrapping(left, right):
            return Interval(left.low, int(left.high) << int(right.high))
    return WORD


def shifts_without_wrapping(left: Interval, count: Interval) -> bool:
    fits = left.inside(NATURAL_WORD) and count.inside(SHIFT_COUNTS)
    return fits and int(left.high) << int(count.high) <= WORD.high


def compared(value: Interval, operator: str, other: Interval) -> Interval:
    """The part of `value` for which the comparison can be true."""
    low, high = value
    if operator in ("<", "<=", "=="):
        high = min(high, other.high - (operator == "<"))
    if operator in (">", ">=", "=="):
        low = max(low, other.low + (operator == ">"))
    if operator == "!=" and other.low == other.high:
        low, high = low + (low == other.low), high - (high == other.high)
    return Interval(low, high) if low <= high else EMPTY


def floored(left: Interval, right: Interval) -> Interval:
    """`math.floor(left / right)`, with room for the rounding of a float."""
    if left.low > left.high or right.low > right.high:
        return EMPTY
    if not (left.inside(NATURAL) and right.inside(POSITIVE)):
        return ALL
    high = left.high // right.low if left.high < 2**53 else 2 * left.high
    return between(1 if left.low >= right.high else 0, high)
