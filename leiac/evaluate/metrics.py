"""Summaries of the metrics of a run, and their comparison with a baseline."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any

from . import Fields
from .schema import finding

# The field of a summary that is compared, by the metric's type.
MEASURES = {"bool": "pass_rate", "number": "mean"}


def summarise(cases: Iterable[Fields]) -> list[Fields]:
    groups: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for case in cases:
        counted = [each for each in case.get("subcases", ()) if each["status"] != "skipped"]
        for holder in (case, *counted):
            for metric in holder.get("metrics", ()):
                if metric["name"] and metric["type"] != "nil":
                    groups[metric["name"], metric["type"]].append(metric["value"])
    return [
        {"name": name, "type": kind, **_figures(kind, groups[name, kind])}
        for name, kind in sorted(groups)
    ]


def _figures(kind: str, values: list[Any]) -> Fields:
    count = len(values)
    if kind == "bool":
        true = sum(values)
        return {"count": count, "true": true, "false": count - true, "pass_rate": true / count}
    if kind == "number":
        numbers = list(map(float, values))
        # `sum` rounds differently from Python 3.12 on, and a report must not depend on that.
        mean = reduce(add, numbers) / count
        return {"count": count, "mean": mean, "min": min(numbers), "max": max(numbers)}
    if kind == "string":
        return {"count": count, "values": dict(sorted(Counter(values).items()))}
    return {"count": 0}


def compare(report: Fields, baseline: Fields, path: str, threshold: float) -> Fields:
    """The report with a comparison, and a finding for each regression. Both must be complete."""
    findings = []

    def regression(kind: str, subject: str, delta: float, details: Fields) -> None:
        message = f"{subject} pass_rate regressed by {-delta:.4g} below threshold {threshold:.4g}"
        findings.append(
            finding(kind, message, path=path, details=details | {"threshold": threshold})
        )

    before, after = baseline["summary"]["pass_rate"], report["summary"]["pass_rate"]
    delta = after - before
    summary = {"baseline_pass_rate": before, "current_pass_rate": after, "delta_pass_rate": delta}
    if regressed := delta < -threshold:
        regression("evaluate_regression", "summary", delta, summary)

    old, new = ({(m["name"], m["type"]): m for m in each["metrics"]} for each in (baseline, report))
    changes = []
    for name, kind in sorted(old.keys() | new.keys()):
        sides = [each.get((name, kind), {}) for each in (old, new)]
        before, after = (side.get(MEASURES.get(kind), 0) for side in sides)
        delta = after - before
        change = {"name": name, "type": kind, "baseline": before, "current": after, "delta": delta}
        if fell := kind == "bool" and delta < -threshold:
            subject = f"metric {json.dumps(name, ensure_ascii=False)}"
            regression("evaluate_metric_regression", subject, delta, change)
        counts = {"baseline_count": sides[0].get("count"), "current_count": sides[1].get("count")}
        changes.append(change | counts | {"regressed": fell})

    comparison = {
        "baseline_path": path,
        "regression_threshold": threshold,
        "summary": summary | {"regressed": regressed},
        "metrics": changes,
    }
    status = "failed" if findings else report["status"]
    findings = [*report["findings"], *findings]
    return report | {"status": status, "comparison": comparison, "findings": findings}
