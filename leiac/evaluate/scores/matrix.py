"""The runs of a matrix side by side, in total and by row."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from statistics import median

from .. import Fields
from ..schema import finding
from .comparison import changes, side_of
from .rows import Row, holders, tally


def side_by_side(cases: list[Fields], runs: list[Fields]) -> Fields:
    """Each of `runs` has its `label`. All but the first are compared with the first."""
    sides = [side_of(list(holders(cases, run["label"]))) for run in runs]
    totals = [
        run
        | {"rows": tally(side.rows), "metrics": side.metrics, "row_latency_ms": _latency(side.rows)}
        | {"against_first": None if side is sides[0] else changes(sides[0], side, 1.0)}
        for run, side in zip(runs, sides, strict=True)
    ]
    lines: dict[Hashable, Fields] = {}
    for column, side in enumerate(sides):
        seen: Counter[Hashable] = Counter()
        for row in side.rows:
            # The runs are of one program, so rows that share an id come in the same order.
            seen[row.block, row.path] += 1
            if row.counts:
                empty: Fields = row.reference() | {"cells": [{}] * len(runs)}
                line = lines.setdefault((row.block, row.path, seen[row.block, row.path]), empty)
                line["cells"][column] = _cell(row)
    for line in lines.values():
        line["differs"] = len({cell.get("verdict") for cell in line["cells"]}) > 1
    return {"runs": totals, "rows": list(lines.values())}


def _cell(row: Row) -> Fields:
    where = {"case_number": row.case_number, "row_number": row.number, "verdict": row.verdict}
    usage = row.fields["llm"] or {}
    return where | {name: usage.get(name) for name in ("cost", "unpriced", "latency_ms")}


def _latency(rows: Sequence[Row]) -> int:
    """The median time that a row spent waiting for models."""
    times = [row.fields["llm"]["latency_ms"] for row in rows if row.counts and row.fields["llm"]]
    return round(median(times)) if times else 0


def idle_names(cases: list[Fields], runs: list[Fields], read: set[str]) -> Iterator[Fields]:
    """Warns of a name that changed nothing, since its runs would differ only by chance."""
    asked = {
        frozenset(
            step["name"]
            for row in holders(cases, run["label"])
            for step in row.fields["steps"]
            if step["kind"] == "turn"
        )
        for run in runs
    }
    for name in sorted(runs[0]["params"].keys() - read):
        if name != "model":
            yield finding("unused_param", f'no block called eval.param("{name}")', "warning")
        elif len(asked) == 1 and len({run["params"][name] for run in runs}) > 1:
            message = "`model` sets the default model, but every run asked the same models"
            yield finding("unused_param", message, "warning")
