"""Numbers for people to read, rounded so that they never mislead."""

import math
from collections.abc import Callable

_MOST_DIGITS = 12


def number(value: float, digits: int = 4) -> str:
    """With that many significant digits, and no exponent. Rounding error shows as 0."""
    if not abs(value) < 1e15:
        return f"{value:.{digits}g}"
    if not (value := round(value, _MOST_DIGITS)):
        return "0"
    places = min(_MOST_DIGITS, max(0, digits - 1 - math.floor(math.log10(abs(value)))))
    text = f"{value:.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def percent(rate: float, digits: int = 3) -> str:
    """Only a rate of 1 is 100%."""
    while rate < 1 and digits < _MOST_DIGITS and number(100 * rate, digits) == "100":
        digits += 1
    return f"{number(100 * rate, digits)}%"


def signed(value: float, digits: int = 4) -> str:
    text = number(value, digits)
    return f"+{text}" if value > 0 and text != "0" else text


def apart(one: float, other: float, style: Callable[[float, int], str] = number) -> tuple[str, str]:
    """Two values, with as many digits as it takes to tell them apart."""
    fewest = 3 if style is percent else 4
    texts = [(style(one, n), style(other, n)) for n in range(fewest, _MOST_DIGITS + 1)]
    return next((pair for pair in texts if pair[0] != pair[1]), texts[0])
