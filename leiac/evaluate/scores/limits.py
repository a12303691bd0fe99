"""`--min`: the lowest rate or mean that a metric may have."""

from collections.abc import Iterator, Mapping

from leia_runtime.tooling import dumps

from .. import Fields
from ..schema import finding, with_findings
from .figures import apart
from .intervals import difference
from .metrics import MEASURES, measure, reported, summarise
from .rows import Row, holders


def judge(report: Fields, minimums: Mapping[str, float]) -> Fields:
    """The report with its `limits`, and a finding for each that a run does not meet."""
    runs: list[Fields] = report["matrix"]["runs"] if report["matrix"] else [report | {"label": ""}]
    limits: list[Fields] = []
    for run in runs:
        rows = list(holders(report["cases"], run["label"]))
        metrics, silent = summarise(rows) or run["metrics"], _silent_failures(rows)
        for name, minimum in minimums.items():
            limit = {"name": name, "minimum": minimum, "combination": run["label"]}
            limits += [limit | each for each in _verdicts(metrics, name, minimum, silent)]
    findings = [
        finding("evaluate_below_minimum", each["reason"], combination=each["combination"])
        for each in limits
        if not each["met"]
    ]
    return with_findings(report, findings, limits=limits)


def _silent_failures(rows: list[Row]) -> int:
    """The rows that raised in blocks with no metric at all. Any metric may have been theirs."""
    heard = {row.block for row in rows if any(reported(row))}
    return sum(row.raised for row in rows if row.block not in heard)


def _verdicts(metrics: list[Fields], name: str, minimum: float, silent: int) -> Iterator[Fields]:
    subject = f"metric {dumps(name)}"
    measured = [each for each in metrics if each["type"] in MEASURES]
    if not (named := [each for each in measured if each["name"] == name]):
        others = ", ".join(dict.fromkeys(each["name"] for each in measured)) or "none"
        reason = f"no row reported {subject} as a boolean or a number (reported: {others})"
        yield {"met": False, "reason": reason}
    for summary in named:
        missing = summary["missing"] + silent
        value, reason = measure(summary | {"missing": missing}), ""
        raised = f"{missing} row(s) ended before reporting it"
        if not difference(minimum, value) >= 0:
            shown, limit = apart(value, minimum)
            reason = f"{subject} is {shown}, below the minimum of {limit}"
            reason += f"; {raised}" if missing else ""
        elif missing and summary["type"] == "number":
            reason = f"the mean of {subject} cannot be judged: {raised}"
        counts = {"count": summary["count"], "missing": missing}
        yield counts | {
            "type": summary["type"],
            "value": value,
            "met": not reason,
            "reason": reason,
        }
