"""The `math` module. Where Python raises for a domain error, these give NaN or an infinity."""

import math as _math
from collections.abc import Callable
from math import inf, nan

from ..program.library import Library
from ..values.arguments import MISSING, bad_argument, need_integer, need_number, need_value
from ..values.numbers import to_number
from ..values.operators import divide, power
from ..values.results import Value
from .members import functions_in

_SAME_NAMES = ("sqrt", "sin", "cos", "tan", "asin", "acos", "exp")  # In Python's `math` too.


def _number(value: Value, function: str, position: int) -> int | float:
    """A number, or the text of one, as the arithmetic operators take."""
    return need_number(to_number(value), function, position)


def math_integer(value: Value, function: str, position: int) -> int:
    return need_integer(to_number(value), function, position)


def _floats(function: str, *values: Value) -> list[float]:
    return [float(_number(value, function, place)) for place, value in enumerate(values, 1)]


def _of_one_float(name: str, primitive: Callable[[float], float]) -> Callable[..., float]:
    def apply(x: Value = None, *_: Value) -> float:
        if type(x) is not float and type(x) is not int:
            x = _number(x, f"math.{name}", 1)
        try:
            return primitive(x)
        except ValueError:
            return nan
        except OverflowError:
            return inf if primitive is _math.exp and x > 0 else primitive(float(x))

    return apply


def _to_whole(name: str, primitive: Callable[[float], int]) -> Callable[..., int | float]:
    def apply(x: Value = None, *_: Value) -> int | float:
        if type(x) is float and -inf < x < inf:
            return primitive(x)
        number = x if type(x) is int else _number(x, f"math.{name}", 1)
        return apply(number) if type(x) is str else number

    return apply


deg = _of_one_float("deg", _math.degrees)
rad = _of_one_float("rad", _math.radians)
floor = _to_whole("floor", _math.floor)
ceil = _to_whole("ceil", _math.ceil)
trunc = _to_whole("trunc", _math.trunc)


def atan(y: Value = None, x: Value = None, *_: Value) -> float:
    if x is None:
        return _math.atan(_number(y, "math.atan", 1))
    return _math.atan2(*_floats("math.atan", y, x))


def _logarithm(x: float) -> float:
    return _math.log(x) if x > 0 else -inf if x == 0 else nan


def log(x: Value = None, base: Value = None, *_: Value) -> float:
    natural = _logarithm(_number(x, "math.log", 1))
    if base is None:
        return natural
    return float(divide(natural, _logarithm(_number(base, "math.log", 2))))


def pow_(x: Value = None, y: Value = None, *_: Value) -> float:
    return float(power(_number(x, "math.pow", 1), _number(y, "math.pow", 2)))


def hypot(x: Value = None, y: Value = None, *_: Value) -> float:
    return _math.hypot(*_floats("math.hypot", x, y))


def lerp(a: Value = None, b: Value = None, t: Value = None, *_: Value) -> float:
    start, end, share = _floats("math.lerp", a, b, t)
    return start + (end - start) * share


def _half_away(x: float) -> float:
    fraction, whole = _math.modf(x)
    return whole + _math.copysign(abs(fraction) >= 0.5, x)


def round_(x: Value = None, digits: Value = None, *_: Value) -> int | float:
    number = _number(x, "math.round", 1)
    places = 0 if digits is None else math_integer(digits, "math.round", 2)
    if not places:
        return number if type(number) is int else trunc(_half_away(number))
    scale = 10.0 ** max(min(places, 308), -308)
    scaled = number * scale
    return _half_away(scaled) / scale if abs(scaled) < inf else float(number)


def abs_(x: Value = None, *_: Value) -> int | float:
    if type(x) is int or type(x) is float:
        return -x if x < 0 else x + 0
    return abs(_number(x, "math.abs", 1))


def _numbers(function: str, x: Value, *others: Value) -> list[int | float]:
    given = (x,) if others == (None,) else (x, *others)
    return [_number(value, function, place) for place, value in enumerate(given, 1)]


def min_(x: Value = None, y: Value = None, *more: Value) -> int | float:
    if (type(x) is int or type(x) is float) and (type(y) is int or type(y) is float) and not more:
        return y if y < x else x
    return min(_numbers("math.min", x, y, *more))


def max_(x: Value = None, y: Value = None, *more: Value) -> int | float:
    if (type(x) is int or type(x) is float) and (type(y) is int or type(y) is float) and not more:
        return y if y > x else x
    return max(_numbers("math.max", x, y, *more))


def clamp(x: Value = None, low: Value = None, high: Value = None, *_: Value) -> int | float:
    if not (type(x) is int and type(low) is int and type(high) is int):
        numbers = _numbers("math.clamp", x, low, high)
        x, low, high = map(float, numbers) if float in map(type, numbers) else numbers
    clamped: int | float = low if x < low else high if x > high else x
    return clamped


def _division(function: str, a: Value, b: Value) -> tuple[int | float, int | float]:
    operands = _number(a, function, 1), _number(b, function, 2)
    if not operands[1]:
        raise bad_argument(function, 2, "zero")
    return operands


def floor_div(a: Value = None, b: Value = None, *_: Value) -> int | float:
    if type(a) is int and type(b) is int and b:
        return a // b
    dividend, divisor = _division("math.floorDiv", a, b)
    both_whole = type(dividend) is int and type(divisor) is int
    return dividend // divisor if both_whole else floor(dividend / divisor)


def fmod(a: Value = None, b: Value = None, *_: Value) -> int | float:
    if type(a) is int and type(b) is int and b:
        return -(-a % abs(b)) if a < 0 else a % abs(b)
    dividend, divisor = _division("math.fmod", a, b)
    if type(dividend) is int and type(divisor) is int:
        return fmod(dividend, divisor)
    return _math.fmod(dividend, divisor) if abs(dividend) < inf else nan


def modf(x: Value = None, *_: Value) -> tuple[int | float, float]:
    number = _number(x, "math.modf", 1)
    if type(number) is int:
        return number, 0.0
    fraction, whole = _math.modf(number)
    return whole, fraction


def sign(x: Value = None, *_: Value) -> int:
    number = _number(x, "math.sign", 1)
    return (number > 0) - (number < 0)


def near(a: Value = None, b: Value = None, tolerance: Value = None, *_: Value) -> bool:
    left, right, most = _numbers("math.near", a, b, tolerance)
    return abs(left - right) <= abs(most)


def isnan(x: Value = None, *_: Value) -> bool:
    return (number := _number(x, "math.isnan", 1)) != number


def isinf(x: Value = None, *_: Value) -> bool:
    return abs(_number(x, "math.isinf", 1)) == inf


def ult(a: Value = None, b: Value = None, *_: Value) -> bool:
    return math_integer(a, "math.ult", 1) % 2**64 < math_integer(b, "math.ult", 2) % 2**64


def type_(x: Value = MISSING, *_: Value) -> str | bool:
    kind = type(need_value(x, "math.type", 1))
    return "integer" if kind is int else "float" if kind is float else False


def tointeger(x: Value = MISSING, *_: Value) -> int | None:
    x = to_number(need_value(x, "math.tointeger", 1))
    return int(x) if type(x) is int or (type(x) is float and x.is_integer()) else None


math = Library(
    "math",
    {
        **functions_in(globals(), but=[math_integer]),
        **{name: _of_one_float(name, getattr(_math, name)) for name in _SAME_NAMES},
        "pi": _math.pi,
        "huge": inf,
        "maxinteger": 2**63 - 1,
        "mininteger": -(2**63),
    },
    lazy={"random": "lib.rand:math_random", "randomseed": "lib.rand:math_randomseed"},
)
