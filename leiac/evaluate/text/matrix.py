"""The runs of a matrix as text tables."""

from collections.abc import Callable, Iterator

from .. import Fields
from ..scores.figures import number
from ..scores.metrics import MEASURES
from ..scores.rows import VERDICTS
from .changes import noise
from .wording import capped, inline, row_name, score

_MOST_ROWS = 50


def matrix_lines(report: Fields) -> Iterator[str]:
    runs, rows = report["matrix"]["runs"], report["matrix"]["rows"]
    yield "matrix:"
    yield from _table(totals(runs))
    for run in runs[1:]:
        moved = run["against_first"]["rows"]
        if moved:
            counts = (
                f"{len(moved['newly_passing']):,} better, {len(moved['newly_failing']):,} worse"
            )
            pair = inline(f"{run['label']} against {runs[0]['label']}")
            yield f"  {pair}: {counts}{noise(moved['interval'])}"
    if differing := [row for row in rows if row["differs"]]:
        yield f"rows that differ ({len(differing):,} of {len(rows):,}):"
        lines = [[row_name(row), *map(_cell, row["cells"])] for row in differing[:_MOST_ROWS]]
        heading, *body = _table([["", *(inline(run["label"]) for run in runs)], *lines])
        yield from [heading, *capped(body, len(differing), "  ")]


def totals(runs: list[Fields], time: Callable[[int], str] = "{}ms".format) -> list[list[str]]:
    """A line for each figure, and a column for each run."""
    lines = [[name, *(run["params"].get(name, "") for run in runs)] for name in runs[0]["params"]]
    for name in ("total", *VERDICTS):
        if name in ("total", "passed") or any(run["rows"][name] for run in runs):
            title = "rows" if name == "total" else name
            lines.append([title, *(f"{run['rows'][name]:,}" for run in runs)])
    metrics = [{(m["name"], m["type"]): m for m in run["metrics"]} for run in runs]
    for key in sorted({key for each in metrics for key in each if key[1] in MEASURES}):
        lines.append([key[0], *(_score(each[key]) if key in each else "-" for each in metrics)])
    if any(used := [run["llm"] for run in runs]):
        tokens = [each["input_tokens"] + each["output_tokens"] if each else 0 for each in used]
        lines.append(["tokens", *(f"{count:,}" for count in tokens)])
        lines.append(["cost", *(_cost(each) if each else "0" for each in used)])
        lines.append(["median latency", *(time(run["row_latency_ms"]) for run in runs)])
    lines.append(["wall time", *(time(run["wall_ms"]) for run in runs)])
    return [[inline(str(cell)) for cell in line] for line in lines]


def _score(metric: Fields) -> str:
    if metric["type"] == "bool":
        return f"{score(metric)} ({metric['true']:,}/{metric['count'] + metric['missing']:,})"
    return score(metric) + f" ({metric['missing']:,} unscored)" * bool(metric["missing"])


def _cost(usage: Fields) -> str:
    return "unknown" if usage["unpriced"] else number(usage["cost"])


def _cell(cell: Fields) -> str:
    facts = [cell["verdict"] or "-"]
    facts += [f"{cell['latency_ms']}ms"] * bool(cell["latency_ms"])
    facts += [f"cost {_cost(cell)}"] * bool(cell["cost"])
    return ", ".join(facts)


def _table(lines: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
