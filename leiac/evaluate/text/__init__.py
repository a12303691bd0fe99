"""The report as text."""

from collections.abc import Callable, Iterator
from textwrap import indent

from leia_runtime.tooling import visible

from .. import Fields
from ..drift.edits import edits_of, without_diff
from ..problems import explanation, place_of, record_commands, unquoting
from .changes import comparison_lines
from .drift import edit_lines
from .matrix import matrix_lines
from .wording import capped, figures, inline, metric_values, row_counts, score

_MARKS = {"passed": "PASS", "failed": "FAIL"}
_FIGURES = {"bool": ("true", "false"), "number": ("mean", "min", "max")}
_USAGE = ("turns", "stream_events", "errors", "input_tokens", "output_tokens", "latency_ms", "cost")
_DETAILS = ("cached_tokens", "reasoning_tokens", "retries", "unpriced")
_MOST_ROWS = 50


def headline(report: Fields) -> str:
    """Counts rows first, unless they are just the cases."""
    summary = report["summary"]
    cases = (
        "{files} files, {parsed_files} parsed, "
        "{cases_selected} selected/{evaluate_blocks} discovered cases, {cases_passed} passed, "
        "{cases_failed} failed, {cases_listed} listed, {pass_rate:.2f} pass rate, {duration_ms}ms, "
        "{assertions} assertions, {todos} todos"
    ).format(**summary)
    if not any(case["subcases"] for case in report["cases"]):
        return f"evaluate: {report['status']} ({cases})"
    return f"evaluate: {report['status']} ({row_counts(summary['rows'])})\n  {cases}"


def in_brief(report: Fields) -> str:
    """For a report that went to a file: its headline, and the first reason for a failure."""
    errors = [each for each in report["findings"] if each["severity"] == "error"]
    reasons = [f"  {each['kind']}: {inline(each['message'])}" for each in errors[:1]]
    return visible("\n".join([headline(report), *reasons]))


def as_text(report: Fields) -> str:
    lines, summary = [headline(report)], report["summary"]
    if report["matrix"]:  # Metrics that are pooled over its runs would say nothing.
        lines += matrix_lines(report)
    elif report["metrics"]:
        lines += ["metrics:", *map(_metric, report["metrics"])]
    if llm := report["llm"]:
        used = figures(llm, (*_USAGE, *(name for name in _DETAILS if llm[name])))
        lines.append(f"llm: mode={llm['mode']} {used}")
    if summary["wall_ms"]:
        lines.append(
            f"time: {summary['wall_ms']}ms wall, {summary['summed_ms']}ms summed over rows"
        )
    for run in report["matrix"]["runs"] if report["matrix"] else [report]:
        if compared := run["comparison"]:
            against = f"baseline={compared['baseline_path']}"
            threshold = f"threshold={compared['regression_threshold']:.4g}"
            lines.append(inline(f"comparison: {against} {threshold}{_of(run.get('label'))}"))
            lines += comparison_lines(compared)
    lines += ["minimums:"] * bool(report["limits"])
    lines += map(_limit, report["limits"])
    lines += ["cases:"] * bool(report["cases"])
    unquoted = unquoting(report["findings"])  # Its diff is shown once, under "drift".
    for case in report["cases"]:
        lines += _case(case, unquoted)
    lines += ["findings:"] * bool(report["findings"])
    drifts = [each for each in report["findings"] if "turn" in each["details"]]
    unshown = set(map(id, drifts[_MOST_ROWS:]))
    lines += [_finding(each) for each in report["findings"] if id(each) not in unshown]
    lines += [f"  ... and {len(unshown):,} more requests drifted"] * bool(unshown)
    lines += edit_lines(edits_of(report["findings"]))
    lines += record_commands(report["findings"])
    return visible("\n".join(lines)) + "\n"


def _of(combination: str | None) -> str:
    return f" [{combination}]" if combination else ""


def _metric(metric: Fields) -> str:
    parts = [inline(metric["name"]), metric["type"]]
    if metric["type"] == "bool":
        parts.append(f"pass_rate={score(metric, as_percent=False)}")
    parts.append(figures(metric, (*_FIGURES.get(metric["type"], ()), "count")))
    if metric["type"] == "string":
        counts = ", ".join(f"{inline(value)}:{count}" for value, count in metric["values"].items())
        parts.append(f"values={{{counts}}}")
    if metric["missing"]:
        parts.append(f"({metric['missing']:,} more ended before it)")
    return "  " + " ".join(parts)


def _limit(limit: Fields) -> str:
    mark = "PASS" if limit["met"] else "FAIL"
    subject = f"{limit['name']} >= {limit['minimum']:.12g}{_of(limit['combination'])}"
    return inline(f"  {mark} {subject}" + f": {limit['reason']}" * bool(limit["reason"]))


def _case(case: Fields, unquoted: Callable[[str], str]) -> Iterator[str]:
    place = f"{case['source_path']}:{case['range']['start_line']}:{case['range']['start_column']}"
    rows = case["subcases"]
    metrics = sum(len(each["metrics"]) for each in (case, *rows))
    counts = f"{len(case['assertions'])} assertions, {metrics} metrics, {len(rows)} subcases"
    name = f"{_mark(case)} {case['name']}{_of(case['combination'])}"
    yield inline(f"  {name} ({place}, {case['duration_ms']}ms, {counts})")
    notable = [each for each in rows if _mark(each) != "PASS"]
    notable.sort(key=lambda each: each["status"] != "failed")
    yield from capped([_row(row, unquoted) for row in notable[:_MOST_ROWS]], len(notable), "    ")
    yield from (indent(unquoted(explanation(each)), "    ") for each in case["diagnostics"])


def _mark(row: Fields) -> str:
    status: str = "wrong" if row["verdict"] == "wrong" else row["status"]
    return _MARKS.get(status, status.upper())


def _row(row: Fields, unquoted: Callable[[str], str]) -> str:
    name = " / ".join([*row["parents"], row["case_id"]])
    heading = inline(f"    {_mark(row)} case {name} {metric_values(row)}").rstrip()
    return "\n".join(
        [heading, *(indent(unquoted(explanation(each)), "      ") for each in row["diagnostics"])]
    )


def _finding(finding: Fields) -> str:
    # A rendered error opens with its own place. Turns that were left over have none.
    has_place = finding["rendered"] and finding["kind"] != "llm_replay_unconsumed"
    place, row = "" if has_place else place_of(finding), finding["details"].get("row")
    words = [finding["severity"], finding["kind"], place, row and f"in row {row}"]
    heading = inline(" ".join(filter(None, words)) + _of(finding["combination"]))
    return f"  {heading}: {indent(without_diff(finding), '    ').lstrip()}"
