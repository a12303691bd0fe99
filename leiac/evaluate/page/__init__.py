"""The report as one HTML page, which has no script and loads nothing."""

import json
import re
from collections import Counter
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
}
_REGRESSIONS = ("evaluate_regression", "evaluate_metric_regression")
_TONES = {"passed": "good", "ok": "good", "failed": "bad", "drifted": "bad"}
_SOURCE_LINE = re.compile(r" *\d* \|")
_INDENT = re.compile(r"^( *\d+ \| ) +")
_MOST_SHOWN = 5


def as_html(report: Fields) -> str:
    of_cases, of_run = verdicts(report)
    numbered = list(enumerate(of_cases, 1))
    failures = [_failure(number, each) for number, each in numbered if each.is_bad]
    failures += (_run_failure(each) for each in of_run if each["kind"] not in _REGRESSIONS)
    failures += _regressions([each for each in of_run if each["kind"] in _REGRESSIONS])
    numbered.sort(key=lambda entry: not entry[1].is_bad)
    cases = [_case(number, each) for number, each in numbered]
    metrics = charts(report)
    remarks = [each for each in report["findings"] if each["severity"] != "error"]
    notes = [*report["notes"], *(f"{place_of(each)}: {each['message']}" for each in remarks)]
    body = tag(
        "main",
        _header(report, _verdict(of_cases, of_run)),
        _section("Failures", failures),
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
    leeway = f", allowing a drop of {allowed:.3g} points" if allowed else ""
    return f"against {comparison['baseline_path']}{leeway}"


def _badge(status: str) -> Markup:
    return tag(f"span.badge.{_TONES.get(status, 'plain')}", status)


def _status(verdict: Verdict) -> str:
    status: str = verdict.case["status"]
    return "drifted" if verdict.is_bad and status == "passed" else status


def _verdict(of_cases: list[Verdict], of_run: list[Fields]) -> str:
    """Such as "2 cases failed, 1 drifted, 5 passed, 1 regression"."""
    counts = Counter(map(_status, of_cases))
    parts = [
        f"{counted(counts[status], 'case') if at == 0 else f'{counts[status]:,}'} {status}"
        for at, status in enumerate(sorted(counts, key=lambda each: (each != "failed", each)))
    ] or ["No case was run"]
    others = Counter("regression" if f["kind"] in _REGRESSIONS else "other problem" for f in of_run)
    return ", ".join([*parts, *(counted(count, noun) for noun, count in others.items())])


def _header(report: Fields, verdict: str) -> Markup:
    summary, llm = report["summary"], report["llm"]
    facts = {"files": f"{summary['files']:,}", "assertions": f"{summary['assertions']:,}"}
    if summary["cases_skipped"]:
        facts["filtered out"] = f"{summary['cases_skipped']:,}"
    facts["time"] = duration(summary["duration_ms"])
    if llm:
        facts[f"turns ({llm['mode'].replace('_', ' ')})"] = f"{llm['turns']:,}"
        facts["tokens"] = f"{llm['input_tokens'] + llm['output_tokens']:,}"
        facts |= {name: f"{llm[name]:,.4g}" for name in ("errors", "cost") if llm[name]}
        if llm["unpriced"]:
            facts["requests of unknown cost"] = f"{llm['unpriced']:,}"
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
    if "^" not in "".join(rest):  # Carets have to stay under their place.
        rest = [_INDENT.sub(r"\1", line) for line in rest]
    lines = [tag("span.source" if _SOURCE_LINE.match(x) else "span", x or " ") for x in rest]
    return [heading, tag("pre", lines) if lines else None]


def _failure(number: int, verdict: Verdict) -> Markup:
    case, failed = verdict.case, verdict.failed_subcases
    parts = [_explained(each) for each in verdict.findings[:_MOST_SHOWN]]
    parts += map(_explained, case["diagnostics"])
    for subcase in failed[:_MOST_SHOWN]:
        problems = map(_explained, subcase["diagnostics"])
        parts.append(tag("div.subcase", tag("span.badge.plain", subcase["case_id"]), problems))
    if len(verdict.findings) > _MOST_SHOWN:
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


def _regressions(findings: list[Fields]) -> list[Markup]:
    if not findings:
        return []
    title = tag("a", "Worse than the baseline", href="#metrics")
    heading = tag("h3", title, tag("span.place", findings[0]["path"]))
    return [tag("article.card.failure", heading, map(_regression, findings))]


def _regression(finding: Fields) -> Markup:
    get = finding["details"].get
    rates = [get(side, get(f"{side}_pass_rate")) for side in ("baseline", "current")]
    if not all(isinstance(rate, (int, float)) for rate in rates):
        return tag("p", finding["message"])
    change = f" fell from {100 * rates[0]:.3g}% to {100 * rates[1]:.3g}%."
    return tag("p", tag("b", str(get("name", "The pass rate"))), change)


def _case(number: int, verdict: Verdict) -> Markup:
    case, llm = verdict.case, verdict.case["llm"]
    facts = [counted(len(case["subcases"]), "subcase")] * bool(case["subcases"])
    if llm:
        facts.append(counted(llm["turns"], "turn"))
    facts.append(duration(case["duration_ms"]))
    name = tag("span.name", case["name"])
    summary = tag(
        "summary",
        _badge(_status(verdict)),
        name,
        _place(case),
        tag("span.muted", " · ".join(facts)),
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
