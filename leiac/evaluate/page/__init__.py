"""The report as one HTML page, which has no script and loads nothing."""

import json
import re
from importlib.resources import files

from .. import Fields
from ..problems import Verdict, explanation, place_of, verdicts
from .charts import charts
from .diffs import request_diff
from .markup import Child, Markup, counted, duration, table, tag
from .timeline import timeline

_TITLE = "Leia Evaluate Report"
_HEAD = f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_TITLE}</title>
"""
_KINDS = {
    "io_error": "A file could not be read",
    "lex_error": "Syntax error",
    "parse_error": "Syntax error",
    "no_cases": "Nothing was run",
    "llm_provider_failed": "No model answered",
    "llm_replay_unconsumed": "Part of the recording was not used",
    "evaluate_regression": "Fewer cases pass than in the baseline",
    "evaluate_metric_regression": "A metric regressed",
}
_TONES = {"passed": "good", "ok": "good", "failed": "bad", "drifted": "bad"}
_SOURCE_LINE = re.compile(r" *\d* \|")
_MOST_SUBCASE_FAILURES = 5


def as_html(report: Fields) -> str:
    of_cases, of_run = verdicts(report)
    numbered = list(enumerate(of_cases, 1))
    failures = [_failure(number, each) for number, each in numbered if each.is_bad]
    numbered.sort(key=lambda entry: not entry[1].is_bad)
    cases = [_case(number, each) for number, each in numbered]
    metrics = charts(report)
    remarks = [each for each in report["findings"] if each["severity"] != "error"]
    notes = [*report["notes"], *(f"{place_of(each)}: {each['message']}" for each in remarks)]
    body = tag(
        "main",
        _header(report, sum(each.is_bad for each in of_cases), len(of_run)),
        _section("Failures", [*failures, *map(_run_failure, of_run)]),
        _section("Metrics", [tag("div.grid", metrics)] if metrics else [], _against(report)),
        _section("Cases", [tag("div.card.list", cases)] if cases else []),
        _section("Notes", [tag("ul.muted", (tag("li", each) for each in notes))] if notes else []),
    )
    style = files(__name__).joinpath("style.css").read_text("utf-8")
    return f"{_HEAD}<style>\n{style}</style></head>\n<body>{body}</body></html>\n"


def _section(title: str, content: list[Markup], aside: str = "") -> Markup | None:
    heading = tag("h2", title, tag("span.muted", aside) if aside else None)
    return tag("section", heading, content, id=title.lower()) if content else None


def _against(report: Fields) -> str:
    if not (comparison := report["comparison"]):
        return ""
    allowed = 100 * comparison["regression_threshold"]
    return f"against {comparison['baseline_path']}, allowing a drop of {allowed:.3g} points"


def _badge(status: str) -> Markup:
    return tag(f"span.badge.{_TONES.get(status, 'plain')}", status)


def _header(report: Fields, bad_cases: int, other_errors: int) -> Markup:
    summary, llm = report["summary"], report["llm"]
    cases = counted(summary["cases_selected"], "case")
    if bad_cases:
        verdict = f"{bad_cases:,} of {cases} failed"
    elif summary["cases_selected"]:
        verdict = f"{cases} {'listed' if summary['cases_listed'] else 'passed'}"
    else:
        verdict = "No case was run"
    if other_errors:
        verdict += f", with {counted(other_errors, 'other problem' if bad_cases else 'problem')}"
    facts = {"files": f"{summary['files']:,}", "assertions": f"{summary['assertions']:,}"}
    if summary["cases_skipped"]:
        facts["filtered out"] = f"{summary['cases_skipped']:,}"
    facts["time"] = duration(summary["duration_ms"])
    if llm:
        facts[f"turns ({llm['mode'].replace('_', ' ')})"] = f"{llm['turns']:,}"
        facts["tokens"] = f"{llm['input_tokens'] + llm['output_tokens']:,}"
        facts |= {name: f"{llm[name]:,.4g}" for name in ("errors", "cost") if llm[name]}
    started = report["started_at"].replace("T", " ").replace("Z", " UTC")
    return tag(
        "header",
        tag("p.muted", " · ".join(filter(None, [_TITLE, started]))),
        tag("h1", _badge(report["status"]), verdict),
        tag("dl", (tag("div", tag("dt", name), tag("dd", text)) for name, text in facts.items())),
    )


def _place(case: Fields) -> Markup:
    return tag("span.place", f"{case['source_path']}:{case['range']['start_line']}")


def _explained(problem: Fields) -> Child:
    """The first line as a sentence, and what follows as code, with source lines picked out."""
    first, *rest = explanation(problem).split("\n")
    place, _, message = first.partition(": error: ")
    heading = tag("p.message", message or first, tag("span.place", place) if message else None)
    details = problem.get("details") or {}
    if diff := request_diff(details.get("expected"), details.get("actual")):
        summary = f"The request differs from the recording at turn {details.get('turn')}"
        return [tag("p.message", summary, tag("span.place", place) if message else None), diff]
    lines = [tag("span.source" if _SOURCE_LINE.match(x) else "span", x or " ") for x in rest]
    return [heading, tag("pre", lines) if lines else None]


def _failure(number: int, verdict: Verdict) -> Markup:
    case, failed = verdict.case, verdict.failed_subcases
    parts = [_explained(each) for each in verdict.findings[:_MOST_SUBCASE_FAILURES]]
    parts += map(_explained, case["diagnostics"])
    for subcase in failed[:_MOST_SUBCASE_FAILURES]:
        problems = map(_explained, subcase["diagnostics"])
        parts.append(tag("div.subcase", tag("span.badge.plain", subcase["case_id"]), problems))
    if len(verdict.findings) > _MOST_SUBCASE_FAILURES:
        parts.append(tag("p.muted", f"{len(verdict.findings):,} requests drifted in all."))
    if failed:
        parts.append(
            tag("p.muted", f"{len(failed):,} of {len(case['subcases']):,} subcases failed.")
        )
    title = tag("h3", tag("a", case["name"], href=f"#case-{number}"), _place(case))
    return tag("article.card.failure", title, parts)


def _run_failure(finding: Fields) -> Markup:
    title = _KINDS.get(finding["kind"], finding["kind"])
    heading = tag("h3", tag("span", title), tag("span.place", place_of(finding)))
    return tag("article.card.failure", heading, _explained(finding))


def _case(number: int, verdict: Verdict) -> Markup:
    case, llm = verdict.case, verdict.case["llm"]
    facts = [counted(len(case["subcases"]), "subcase")] * bool(case["subcases"])
    if llm:
        facts.append(counted(llm["turns"], "turn"))
    facts.append(duration(case["duration_ms"]))
    status = "drifted" if verdict.is_bad and case["status"] == "passed" else case["status"]
    name = tag("span.name", case["name"])
    summary = tag(
        "summary", _badge(status), name, _place(case), tag("span.muted", " · ".join(facts))
    )

    about = f"{case['case_id']} · {counted(len(case['assertions']), 'assertion')}"
    parts: list[Child] = [tag("p.muted", about)]
    if case["metrics"]:
        parts.append(tag("p", _values(case["metrics"])))
    if llm and llm["events"]:
        parts += [tag("h4", "Trace"), timeline(llm["events"])]
    if case["subcases"]:
        ordered = sorted(case["subcases"], key=lambda each: each["status"] != "failed")
        parts.append(table(["", "Subcase", "Metrics", "Note"], map(_subcase, ordered)))
    opened = {"open": ""} if verdict.is_bad else {}
    return tag("details", summary, tag("div.body", parts), id=f"case-{number}", **opened)


def _subcase(subcase: Fields) -> list[Child]:
    notes = "\n".join(each["message"] for each in subcase["diagnostics"])
    return [_badge(subcase["status"]), subcase["case_id"], _values(subcase["metrics"]), notes]


def _values(metrics: list[Fields]) -> list[Markup]:
    return [
        tag(
            "span.chip",
            tag("span.muted", each["name"]),
            " ",
            tag("span.bad" if each["value"] is False else "span", _shown(each["value"])),
        )
        for each in metrics
    ]


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
