"""Why a run failed: each distinct edit and error, once, with its rows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .. import Fields
from ..drift.edits import Change, Edit, without_diff
from ..problems import explanation, place_of, unquoting, verdicts
from ..scores.figures import apart, percent
from ..scores.rows import Row
from .markup import Child, Markup, counted, row_link, section, some, tag

_TITLES = {
    "io_error": "A file could not be read or written",
    "lex_error": "Syntax error",
    "parse_error": "Syntax error",
    "no_cases": "Nothing was run",
    "no_baseline": "There is no baseline",
    "llm_provider_failed": "No model answered",
    "llm_refresh_failed": "The recording was not refreshed",
    "llm_replay_unconsumed": "Part of the recording was not used",
    "llm_replay_exhausted": "The recording has no answer",
    "llm_replay_mismatch": "The run differs from its recording",
}
_REGRESSIONS = ("evaluate_regression", "evaluate_metric_regression", "evaluate_row_regression")
_SOURCE_LINE = re.compile(r" *\d* \|")
_INDENT = re.compile(r"^( *\d+ \| ) +")
_MOST_EDITS = 12
_MOST_ERRORS = 4
_MOST_LINKS = 8

# A row's case number and row number.
Place = tuple[int, int]


class Drifts:
    """A replay's faults, by the place of the row that met them."""

    def __init__(self, report: Fields, edits: list[Edit]) -> None:
        self.edits, self.unquoted = edits, unquoting(report["findings"])
        self.by_row: dict[Place, list[Fields]] = defaultdict(list)
        of_cases, self.of_run = verdicts(report)
        self._places: dict[int, Place] = {}
        for number, verdict in enumerate(of_cases, 1):
            for finding in verdict.findings:
                place = self._places[id(finding)] = number, finding["details"].get("row_number", 0)
                self.by_row[place].append(finding)
        self._changes: dict[int, list[Change]] = defaultdict(list)
        for edit in edits:
            for finding, change in edit.changes:
                self._changes[id(finding)].append(change)

    def changes_of(self, finding: Fields) -> list[Change]:
        return self._changes.get(id(finding), [])

    def places_of(self, findings: Iterable[Fields]) -> list[Place]:
        return list(dict.fromkeys(filter(None, map(self._places.get, map(id, findings)))))


def failures_section(report: Fields, rows: Sequence[Row], drifts: Drifts) -> Markup | None:
    named = {(row.case_number, row.number): row for row in rows}
    # The table of minimums has those that are not met.
    of_run = [each for each in drifts.of_run if each["kind"] != "evaluate_below_minimum"]
    cards = [
        _drift(report, drifts, named),
        _regressions([each for each in of_run if each["kind"] in _REGRESSIONS]),
        *map(_run_failure, (each for each in of_run if each["kind"] not in _REGRESSIONS)),
        _errors(rows, drifts),
    ]
    return section("failures", "Failures", cards)


def diff(change: Change) -> Markup:
    """The recorded text above the one that was sent, with the changed words marked."""
    lines = [tag("div.field", change.path + " differs" * (not change.pieces))]
    for side, label, mark in (0, "recorded", "del"), (1, "sent", "ins"):
        words = [p.old if p.old == p.new else p[side] and tag(mark, p[side]) for p in change.pieces]
        if words:
            text = tag("span.text", words)
            lines.append(tag(f"div.{label}", tag("span.side", label), text))
    return tag("div.diff", lines)


def _card(title: Child, place: str, *content: Child) -> Markup:
    heading = tag("h3", tag("span", title), tag("span.place", place))
    return tag("article.card.failure", heading, content)


def _links(rows: list[Row], show: str) -> Markup:
    links = [row_link(_name(row), row.case_number, row.number) for row in rows[:_MOST_LINKS]]
    return some(links, len(rows), f"#show={show}")


def _name(row: Row) -> str:
    combination = row.case["combination"]
    return (" / ".join(row.path) or row.case["name"]) + f" [{combination}]" * bool(combination)


def _drift(report: Fields, drifts: Drifts, named: dict[Place, Row]) -> Markup | None:
    def links(findings: list[Fields]) -> Markup:
        return _links([named[at] for at in drifts.places_of(findings) if at in named], "drifted")

    parts: list[Child] = []
    for edit in drifts.edits[:_MOST_EDITS]:
        reach = tag("p.muted", f"In {counted(len(edit.findings), 'request')}")
        parts.append(
            tag("div.group", diff(edit.example), tag("div.reach", reach, links(edit.findings)))
        )
    if (more := len(drifts.edits) - _MOST_EDITS) > 0:
        rest = f"The rows show {counted(more, 'more edit')}."
        parts.append(tag("p", tag("a", rest, href="#show=drifted")))
    others: dict[str, list[Fields]] = defaultdict(list)
    for findings in drifts.by_row.values():
        for finding in findings:
            if not drifts.changes_of(finding):
                others[finding["kind"]].append(finding)
    for kind, findings in others.items():
        title = tag("p", f"{_TITLES.get(kind, kind)}: {counted(len(findings), 'request')}")
        parts.append(tag("div.group", title, _explained(explanation(findings[0])), links(findings)))
    commands = dict.fromkeys(each["details"].get("command") for each in report["findings"])
    if again := [tag("code.command", each) for each in commands if each]:
        parts.append(tag("div", tag("p.muted", "If the change is intended, record again:"), again))
    return _card(_TITLES["llm_replay_mismatch"], "", parts) if parts else None


def _errors(rows: Sequence[Row], drifts: Drifts) -> Markup | None:
    """Errors that were raised at one line are one group. A row that drifted is shown above."""
    groups: dict[str, list[tuple[Row, str]]] = defaultdict(list)
    for row in rows:
        if row.raised and (row.case_number, row.number) not in drifts.by_row:
            texts = [*map(explanation, row.fields["diagnostics"]), "the case failed"]
            groups[texts[0].partition(": error: ")[0]].append((row, drifts.unquoted(texts[0])))
    ranked = sorted(groups.values(), key=len, reverse=True)
    parts: list[Child] = [tag("div.group", _error(group)) for group in ranked[:_MOST_ERRORS]]
    if rest := sum(map(len, ranked[_MOST_ERRORS:])):
        more = f"{counted(rest, 'more row')} raised another error."
        parts.append(tag("p", tag("a", more, href="#show=failed")))
    title = f"{counted(sum(map(len, ranked)), 'row')} raised an error"
    return _card(title, "", parts) if parts else None


def _error(group: list[tuple[Row, str]]) -> Iterator[Child]:
    yield _explained(group[0][1])
    alike = "In" if len({text for _, text in group}) == 1 else "This or another message, in"
    reach = tag("p.muted", f"{alike} {counted(len(group), 'row')}")
    yield tag("div.reach", reach, _links([row for row, _ in group], "failed"))


def _explained(text: str) -> Child:
    """The first line as a sentence, and what follows as code, with source lines picked out."""
    first, *rest = text.split("\n")
    place, _, message = first.partition(": error: ")
    where = tag("span.place", place) if message else None
    if "^" not in "".join(rest):  # Carets have to stay under their place.
        rest = [_INDENT.sub(r"\1", line) for line in rest]
    lines = [tag("span.source" if _SOURCE_LINE.match(x) else "span", x or " ") for x in rest]
    heading = tag("p.message", tag("span.text", message or first), where)
    return [heading, tag("pre", lines) if lines else None]


def _run_failure(finding: Fields) -> Markup:
    title = _TITLES.get(finding["kind"], finding["kind"])
    place = f"{place_of(finding)} {finding['combination']}".strip()
    return _card(title, place, _explained(without_diff(finding)))


def _regressions(findings: list[Fields]) -> Markup | None:
    title = tag("a", "Worse than the baseline", href="#baseline")
    return _card(title, findings[0]["path"], map(_regression, findings)) if findings else None


def _regression(finding: Fields) -> Markup:
    get = finding["details"].get
    run = tag("span.place", f" {finding['combination']}") if finding["combination"] else None
    before, after = (get(side, get(f"{side}_pass_rate")) for side in ("baseline", "current"))
    if not (isinstance(before, (int, float)) and isinstance(after, (int, float))):
        return tag("p", f"{finding['message']}.", run)
    subject = (
        tag("b", str(get("name")), dir="auto") if get("name") else "The share of blocks that pass"
    )
    return tag("p", subject, " fell from {} to {}.".format(*apart(before, after, percent)), run)
