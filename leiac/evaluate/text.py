"""The report as text."""

from collections.abc import Iterator
from textwrap import indent

from leia_runtime.tooling import dumps

from . import Fields
from .metrics import MEASURES
from .problems import explanation, place_of, visible

_MARKS = {"passed": "PASS", "failed": "FAIL"}
_FIGURES = {"bool": ("true", "false"), "number": ("mean", "min", "max")}
_USAGE = ("turns", "stream_events", "errors", "input_tokens", "output_tokens", "latency_ms", "cost")
_DETAILS = ("cached_tokens", "reasoning_tokens", "retries", "unpriced")


def headline(report: Fields) -> str:
    return (
        "evaluate: {status} ({files} files, {parsed_files} parsed, "
        "{cases_selected} selected/{evaluate_blocks} discovered cases, {cases_passed} passed, "
        "{cases_failed} failed, {cases_listed} listed, {pass_rate:.2f} pass rate, {duration_ms}ms, "
        "{assertions} assertions, {agents} agents, {tools} tools, {todos} todos)"
    ).format(status=report["status"], **report["summary"])


def in_brief(report: Fields) -> str:
    """For a report that went to a file: its headline, and the first reason for a failure."""
    errors = [each for each in report["findings"] if each["severity"] == "error"]
    reasons = [f"  {each['kind']}: {_inline(each['message'])}" for each in errors[:1]]
    return visible("\n".join([headline(report), *reasons]))


def as_text(report: Fields) -> str:
    lines = [headline(report)]
    if report["metrics"]:
        lines += ["metrics:", *map(_metric, report["metrics"])]
    if llm := report["llm"]:
        figures = _figures(llm, (*_USAGE, *(name for name in _DETAILS if llm[name])))
        lines.append(f"llm: mode={llm['mode']} {figures}")
    if report["comparison"]:
        lines += _comparison(report["comparison"])
    lines += ["cases:"] * bool(report["cases"])
    for case in report["cases"]:
        lines += _case(case)
    lines += ["findings:"] * bool(report["findings"])
    for finding in report["findings"]:
        text = explanation(finding)
        # A rendered error opens with its own place. Turns that were left over have none.
        has_place = finding.get("rendered") and finding["kind"] != "llm_replay_unconsumed"
        place = "" if has_place else place_of(finding)
        heading = " ".join(filter(None, [finding["severity"], finding["kind"], place]))
        lines.append(f"  {heading}: {indent(text, '    ').lstrip()}")
    return visible("\n".join(lines)) + "\n"


def _inline(text: str) -> str:
    """A name cannot start a line of its own, and so pass for a result."""
    return text.replace("\n", "\\n")


def _figures(fields: Fields, names: tuple[str, ...]) -> str:
    styles = {int: "d", float: ".4g"}
    return " ".join(f"{name}={fields[name]:{styles[type(fields[name])]}}" for name in names)


def _metric(metric: Fields) -> str:
    parts = [_inline(metric["name"]), metric["type"]]
    if metric["type"] == "bool":
        parts.append(f"pass_rate={metric['pass_rate']:.2f}")
    parts.append(_figures(metric, (*_FIGURES.get(metric["type"], ()), "count")))
    if metric["type"] == "string":
        counts = ", ".join(f"{_inline(value)}:{count}" for value, count in metric["values"].items())
        parts.append(f"values={{{counts}}}")
    return "  " + " ".join(parts)


def _comparison(comparison: Fields) -> Iterator[str]:
    def change(subject: str, before: float, after: float, regressed: bool) -> str:
        mark = "regressed" if regressed else "ok"
        return f"  {subject} {before:.4g} -> {after:.4g} (delta {after - before:.4g}, {mark})"

    threshold, rates = comparison["regression_threshold"], comparison["summary"]
    yield f"comparison: baseline={comparison['baseline_path']} threshold={threshold:.4g}"
    before, after = rates["baseline_pass_rate"], rates["current_pass_rate"]
    yield change("summary pass_rate", before, after, rates["regressed"])
    for each in comparison["metrics"]:
        if each["type"] in MEASURES:
            subject = f"metric {_inline(each['name'])} {each['type']}"
            yield change(subject, each["baseline"], each["current"], each["regressed"])


def _case(case: Fields) -> Iterator[str]:
    place = f"{case['source_path']}:{case['range']['start_line']}:{case['range']['start_column']}"
    counts = [f"{len(case[part])} {part}" for part in ("assertions", "metrics", "subcases")]
    facts = ", ".join([place, f"{case['duration_ms']}ms", *counts])
    mark = _MARKS.get(case["status"], case["status"].upper())
    yield _inline(f"  {mark} {case['name']} ({facts})")
    for subcase in case["subcases"]:
        if subcase["status"] != "passed":
            mark = _MARKS.get(subcase["status"], subcase["status"].upper())
            yield _inline(f"    {mark} case {subcase['case_id']} {_values(subcase)}").rstrip()
            yield from (indent(explanation(each), "      ") for each in subcase["diagnostics"])
    yield from (indent(explanation(each), "    ") for each in case["diagnostics"])


def _values(subcase: Fields) -> str:
    return " ".join(f"{each['name']}={dumps(each['value'])[:80]}" for each in subcase["metrics"])
