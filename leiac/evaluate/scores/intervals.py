"""95% confidence intervals for the mean change of a metric, over rows that are in both runs."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from .. import Fields

_Z = NormalDist().inv_cdf(0.975)
# Student's t for 1 to 4 degrees of freedom, where the series below is too coarse.
_SMALL_T = (12.706, 4.303, 3.182, 2.776)


def interval(changes: Sequence[float], is_rate: bool) -> Fields | None:
    """`noise` is whether the interval holds 0. There is none for fewer than two rows."""
    count = len(changes)
    if count < 2 or not all(abs(change) < 1e150 for change in changes):
        return None
    up, down = sum(change > 0 for change in changes), sum(change < 0 for change in changes)
    if is_rate and all(change in (-1, 0, 1) for change in changes):
        # Bonett and Price's adjusted Wald interval, which holds up when few rows changed.
        rose, fell = (up + 1) / (count + 2), (down + 1) / (count + 2)
        middle = rose - fell
        reach = _Z * math.sqrt((rose + fell - middle**2) / (count + 2))
    else:
        middle = math.fsum(changes) / count
        variance = math.fsum((change - middle) ** 2 for change in changes) / (count - 1)
        reach = _student_t(count - 1) * math.sqrt(variance / count)
    low, high = middle - reach, middle + reach
    if is_rate:
        low, high = max(low, -1.0), min(high, 1.0)
    counts = {"pairs": count, "up": up, "down": down}
    return counts | {"low": low, "high": high, "noise": low <= 0 <= high}


def difference(before: float, after: float) -> float:
    """0 where the two differ only by the rounding of their sums."""
    return 0.0 if math.isclose(before, after, rel_tol=1e-12, abs_tol=1e-14) else after - before


def _student_t(freedom: int) -> float:
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))
