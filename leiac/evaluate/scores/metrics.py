"""Summaries of the metrics of a run."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any, TypeAlias

from .. import Fields
from .rows import Row

# The field of a summary that is compared, by the metric's type.
MEASURES = {"bool": "pass_rate", "number": "mean"}

# A metric's name and type.
Key: TypeAlias = tuple[str, str]


def reported(row: Row) -> Iterator[tuple[Key, Any]]:
    """The metrics of a row that enter the summaries."""
    for metric in row.fields["metrics"] if row.fields["status"] != "skipped" else ():
        if metric["name"] and metric["type"] != "nil":
            # JSON has null for a number that is not finite.
            value = math.nan if metric["value"] is None else metric["value"]
            yield (metric["name"], metric["type"]), value


def summarise(rows: Sequence[Row], others: Iterable[Row] = ()) -> list[Fields]:
    """`missing` counts the rows that were cut short before a metric that their siblings report.

    The siblings may be among `others`, the rows of another run.
    """
    groups: dict[Key, list[Any]] = defaultdict(list)
    for row in rows:
        for key, value in reported(row):
            groups[key].append(value)
    expected = expected_metrics([*rows, *others])
    missing: Counter[Key] = Counter()
    for row in rows:
        if row.is_cut_short:
            missing.update(expected[row.block, len(row.path)].difference(dict(reported(row))))
    return [
        {"name": key[0], "type": key[1], **_figures(key[1], groups[key]), "missing": missing[key]}
        for key in sorted(groups)
    ]


def expected_metrics(rows: Iterable[Row]) -> dict[Hashable, set[Key]]:
    """What the rows of each block report, by the block and the depth of nesting."""
    expected: dict[Hashable, set[Key]] = defaultdict(set)
    for row in rows:
        keys = dict(reported(row))
        # A block or an outer row that raises loses the rows that it had left.
        for depth in range(len(row.path) + 1):
            expected[row.block, depth].update(keys)
    return expected


def measure(summary: Fields) -> float:
    """A number's mean, or a boolean's rate, in which a row that is `missing` counts as false."""
    if summary["type"] == "bool" and summary["missing"]:
        return float(summary["true"] / (summary["count"] + summary["missing"]))
    return float(summary.get(MEASURES.get(summary["type"], ""), 0))


def _figures(kind: str, values: list[Any]) -> Fields:
    count = len(values)
    if kind == "bool":
        true = values.count(True)
        return {"count": count, "true": true, "false": count - true, "pass_rate": true / count}
    if kind == "number":
        numbers = list(map(float, values))
        # `sum` rounds differently from Python 3.12 on, and a report must not depend on that.
        mean = reduce(add, numbers) / count
        return {"count": count, "mean": mean, "min": min(numbers), "max": max(numbers)}
    if kind == "string":
        return {"count": count, "values": dict(sorted(Counter(values).items()))}
    return {"count": 0}
