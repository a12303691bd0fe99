"""The rows that changed since the baseline."""

from collections.abc import Iterator

from .. import Fields
from ..text.wording import row_counts
from .charts import noise, runs_of
from .markup import Child, Markup, row_link, section, some, tag

_MOST_LINKS = 12
_MOVES = {"newly_failing": "newly failing", "newly_passing": "newly passing"}
_OTHERS = {
    "changed": "changed in another way",
    "added": "only in this run",
    "ambiguous": "not compared, as their ids repeat",
}


def baseline_section(report: Fields) -> Markup | None:
    compared = [run for run in runs_of(report) if run["comparison"]]
    if not compared:
        return None
    first = compared[0]["comparison"]
    allowed = 100 * first["regression_threshold"]
    leeway = f", allowing a drop of {allowed:.3g} points" if allowed else ""
    cards = [tag("article.card", _card(run)) for run in compared]
    return section("baseline", "Against the baseline", cards, first["baseline_path"] + leeway)


def _card(run: Fields) -> Iterator[Child]:
    comparison = run["comparison"]
    if run.get("label"):
        yield tag("h3", run["label"])
    if comparison["left_out"]:
        yield tag("p.muted", f"Left out by --filter: {', '.join(comparison['left_out'])}")
    if not (rows := comparison["rows"]):
        yield tag("p.muted", "The baseline has no rows to compare.")
        return
    yield tag("div.moves", (_moved(rows, key) for key in _MOVES))
    yield noise(rows["interval"], is_rate=True)
    yield tag("p.muted", f"Before, {row_counts(rows['baseline'])}.")
    for key, title in _OTHERS.items():
        if rows[key]:
            yield tag("div", tag("p.muted", f"{len(rows[key]):,} {title}"), _links(rows, key))
    if removed := rows["removed"]:
        names = ", ".join(map(_name, removed[:_MOST_LINKS])) + ", …" * (len(removed) > _MOST_LINKS)
        yield tag("p.muted", f"{len(removed):,} only in the baseline: {names}")


def _moved(rows: Fields, key: str) -> Markup:
    count = tag("b", f"{len(rows[key]):,}")
    if not rows[key]:
        return tag("div", tag("p.muted", count, " ", _MOVES[key]))
    return tag(
        f"div.{key}", tag("a", count, " ", _MOVES[key], href=f"#show={key}"), _links(rows, key)
    )


def _links(rows: Fields, key: str) -> Markup:
    shown = rows[key][:_MOST_LINKS]
    links = [row_link(_name(each), each["case_number"], each["row_number"]) for each in shown]
    return some(links, len(rows[key]), f"#show={key}")


def _name(reference: Fields) -> str:
    return str(reference["row"] or reference["case"])
