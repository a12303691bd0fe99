"""Phrases that the parts of the text report share."""

from leia_runtime.tooling import dumps

from .. import Fields
from ..scores.figures import number, percent
from ..scores.metrics import measure
from ..scores.rows import VERDICTS


def inline(text: str) -> str:
    """A name cannot start a line of its own, and so pass for a result."""
    return text.replace("\n", "\\n")


def figures(fields: Fields, names: tuple[str, ...]) -> str:
    return " ".join(f"{name}={number(fields[name])}" for name in names)


def score(metric: Fields, as_percent: bool = True) -> str:
    value = measure(metric)
    if metric["type"] != "bool":
        return number(value)
    if as_percent:
        return percent(value)
    rounded = f"{value:.2f}"
    return number(value, 6) if 0 < value < 1 and rounded in ("0.00", "1.00") else rounded


def row_counts(rows: Fields) -> str:
    counts = [f"{rows[name]:,} {name}" for name in VERDICTS if rows[name] or name == "passed"]
    return f"{rows['total']:,} row{'s' * (rows['total'] != 1)}: {', '.join(counts)}"


def row_name(reference: Fields) -> str:
    return inline(" / ".join(filter(None, [reference["case"], reference["row"]])))


def metric_values(row: Fields) -> str:
    return " ".join(f"{each['name']}={dumps(each['value'])[:80]}" for each in row["metrics"])


def capped(lines: list[str], total: int, margin: str) -> list[str]:
    """The first lines of a longer list, and how many were left out."""
    more = total - len(lines)
    return lines + [f"{margin}... and {more:,} more, in the JSON report"] * (more > 0)
