"""A run against a baseline."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .. import Fields
from ..schema import finding, with_findings
from .intervals import difference
from .metrics import measure, summarise
from .pairing import Pairing
from .rows import Row, by_folder, case_pass_rate, holders, tally


class Side(NamedTuple):
    """A run, or one combination of it. A baseline may have only the totals, and no rows."""

    rows: Sequence[Row]
    pass_rate: float
    metrics: list[Fields]


def side_of(rows: Sequence[Row]) -> Side:
    return Side(rows, case_pass_rate(rows), summarise(rows))


def compare(report: Fields, baseline: Fields, path: str, threshold: float) -> Fields:
    """The report with a comparison, and a finding for each regression. Both must be complete.

    In a matrix each combination has its own: with its namesake, or with a baseline of one run.
    """
    known = [each["label"] for each in baseline["matrix"]["runs"]] if baseline["matrix"] else []
    runs = [each.copy() for each in report["matrix"]["runs"]] if report["matrix"] else []
    whole: Fields = {"label": ""}
    findings: list[Fields] = []
    for run in runs or [whole]:
        label, run["comparison"] = run["label"], None
        if known and label not in known:
            message = f"{path} has no run like this one, only those of {'; '.join(known)}"
            severity = "warning" if any(each["label"] in known for each in runs) else "error"
            place = {"path": path, "combination": label}
            findings.append(finding("no_baseline", message, severity, **place))
            continue
        old, new = _side(baseline, label if known else ""), _side(report, label)
        run["comparison"] = changes(old, new, threshold, report["summary"]["cases_skipped"] > 0)
        run["comparison"]["baseline_path"] = path
        found = _findings(run["comparison"], threshold)
        findings += [each | {"path": path, "combination": label} for each in found]
    matrix = report["matrix"] and report["matrix"] | {"runs": runs}
    return with_findings(report, findings, comparison=whole.get("comparison"), matrix=matrix)


def _side(report: Fields, combination: str) -> Side:
    rows = list(holders(report["cases"], combination))
    if combination:
        return side_of(rows)
    return Side(rows, report["summary"]["pass_rate"], report["metrics"])


def changes(old: Side, new: Side, threshold: float, is_filtered: bool = False) -> Fields:
    """`is_filtered` says that the new run left blocks out, which are then left out of the old."""
    old_rows, new_rows = by_folder(old.rows, new.rows)
    old, new = old._replace(rows=old_rows), new._replace(rows=new_rows)
    has_rows = any(row.number or row.fields["metrics"] for row in old.rows)
    every_name = {each["name"] for each in old.metrics}
    if is_filtered and (has_rows or (old.rows and not old.metrics)):
        selected = {row.block for row in new.rows}
        old = side_of([row for row in old.rows if row.block in selected])
    elif is_filtered:
        present = {each["name"] for each in new.metrics}
        old = old._replace(metrics=[each for each in old.metrics if each["name"] in present])
    pairing, delta = Pairing(old.rows, new.rows), new.pass_rate - old.pass_rate
    if has_rows:
        old_rows, new_rows = pairing.to_summarise()
        old = old._replace(metrics=summarise(old_rows, new_rows))
        new = new._replace(metrics=summarise(new_rows, old_rows) or new.metrics)
    else:  # The rows that raised cannot be counted on both sides.
        new = new._replace(metrics=[each | {"missing": 0} for each in new.metrics])

    before, after = ({(m["name"], m["type"]): m for m in side.metrics} for side in (old, new))
    keys = sorted(before | after)
    return {
        "regression_threshold": threshold,
        "summary": {
            "baseline_pass_rate": old.pass_rate,
            "current_pass_rate": new.pass_rate,
            "delta_pass_rate": delta,
            "regressed": delta < -threshold,
        },
        "metrics": [
            {"name": key[0], "type": key[1], "interval": pairing.interval(key)}
            | _metric_change(key[1], before.get(key), after.get(key), threshold)
            for key in keys
        ],
        "left_out": sorted(every_name - {name for name, _ in keys}),
        "rows": _row_change(old, new, threshold) | pairing.rows() if old.rows else None,
    }


def _metric_change(kind: str, old: Fields | None, new: Fields | None, threshold: float) -> Fields:
    change: Fields = {}
    for name, side in ("baseline", old), ("current", new):
        change[name] = measure(side) if side else 0
        change |= {f"{name}_{each}": side[each] for each in ("count", "missing") if side}
        change[f"{name}_true"] = side.get("true") if side else 0
    delta = difference(change["baseline"], change["current"])
    return change | {"delta": delta, "regressed": kind == "bool" and delta < -threshold}


def _row_change(old: Side, new: Side, threshold: float) -> Fields:
    before, after = tally(old.rows), tally(new.rows)
    # Without subcases, the cases' pass rate says the same.
    has_subcases = any(row.number for row in old.rows)
    regressed = has_subcases and _finished(after) - _finished(before) < -threshold
    return {"baseline": before, "current": after, "regressed": regressed}


def _finished(rows: Fields) -> float:
    """The share of the rows that ran to their end."""
    return float(1 - rows["failed"] / (rows["total"] - rows["skipped"] or 1))


def _findings(comparison: Fields, threshold: float) -> Iterator[Fields]:
    def regression(kind: str, subject: str, delta: float, details: Fields) -> Fields:
        message = f"{subject} pass_rate regressed by {-delta:.4g} below threshold {threshold:.4g}"
        return finding(kind, message, details=details | {"threshold": threshold})

    summary, rows = comparison["summary"].copy(), comparison["rows"]
    if summary.pop("regressed"):
        yield regression("evaluate_regression", "summary", summary["delta_pass_rate"], summary)
    for each in comparison["metrics"]:
        if each["regressed"]:
            subject = f"metric {json.dumps(each['name'], ensure_ascii=False)}"
            details = {
                name: each[name] for name in ["name", "type", "baseline", "current", "delta"]
            }
            yield regression("evaluate_metric_regression", subject, each["delta"], details)
    if rows and rows["regressed"]:
        now, then = ("{failed} of {total}".format(**rows[side]) for side in ("current", "baseline"))
        yield finding("evaluate_row_regression", f"{now} rows raised, against {then} before")
