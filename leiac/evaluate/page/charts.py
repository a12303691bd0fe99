"""Metrics as small bar charts, against the baseline if there is one."""

from .. import Fields
from ..scores.metrics import MEASURES, measure
from .markup import Child, Markup, counted, percent, tag

_MOST_CATEGORIES = 6


def charts(report: Fields) -> list[Markup]:
    """Regressions first."""
    comparison = report["comparison"]
    summaries = {(each["name"], each["type"]): each for each in report["metrics"]}
    changes = {(m["name"], m["type"]): m for m in comparison["metrics"]} if comparison else {}
    keys = sorted(summaries | changes, key=lambda k: (not changes.get(k, {}).get("regressed"), k))
    cards = [_card(*key, summaries.get(key), changes.get(key)) for key in keys]
    if comparison:
        rates, summary = comparison["summary"], report["summary"]
        change = {
            "baseline": rates["baseline_pass_rate"],
            "current": rates["current_pass_rate"],
            "baseline_count": 1,
            "regressed": rates["regressed"],
        }
        counts = {
            "true": summary["cases_passed"],
            "count": summary["cases_passed"] + summary["cases_failed"],
            "missing": 0,
        }
        cards.insert(0, _card("pass rate", "bool", counts, change))
    return cards


def _card(name: str, kind: str, summary: Fields | None, change: Fields | None) -> Markup:
    body: Child
    if kind in MEASURES:
        body = _measured(kind, summary, change)
    elif summary and kind == "string":
        body = _categories(summary)
    else:
        body = tag("p.muted", f"{kind} values, listed by case" if summary else "not in this run")
    regressed = change is not None and change["regressed"]
    heading = tag(
        "h3", tag("span", name), tag("span.badge.bad", "regressed") if regressed else None
    )
    return tag("article.card.metric" + ".regressed" * regressed, heading, body)


def _measured(kind: str, summary: Fields | None, change: Fields | None) -> Child:
    def shown(value: float) -> str:
        return f"{100 * value:.3g}%" if kind == "bool" else _number(value)

    value = change["current"] if change else measure(summary) if summary else 0
    before = change["baseline"] if change and change["baseline_count"] else None
    scale = 1 if kind == "bool" else max(abs(value), abs(before or 0))
    if summary is None:
        caption = "not in this run"
    elif kind == "bool":
        caption = f"{summary['true']:,} of {summary['count'] + summary['missing']:,}"
    else:
        extent = f"{_number(summary['min'])} to {_number(summary['max'])}"
        caption = f"mean of {summary['count']:,}, from {extent}"

    bars, delta = [], "new" if change else ""
    if before is not None:
        bars.append(_bar("baseline", abs(before), scale, shown(before), ".before"))
        moved = f"{100 * abs(value - before):.3g} points" if kind == "bool" else ""
        delta = f"{'▲' if value > before else '▼'} {moved or _number(abs(value - before))}"
        delta = "no change" if value == before else delta
    elif summary and kind == "number":
        scale = max(abs(summary["min"]), abs(summary["max"]))
    if summary:
        bars.append(_bar("this run", abs(value), scale, shown(value)))
    figure = tag("p.figure", shown(value) if summary else "–", tag("span.delta", delta))
    return [figure, tag("div.bars", bars), tag("p.muted", caption)]


def _categories(summary: Fields) -> Child:
    ranked = sorted(summary["values"].items(), key=lambda entry: -entry[1])
    bars = [_bar(name, n, summary["count"], f"{n:,}") for name, n in ranked[:_MOST_CATEGORIES]]
    caption = f"{counted(len(ranked), 'distinct value')} in {summary['count']:,}"
    return [tag("div.bars", bars), tag("p.muted", caption)]


def _bar(label: str, value: float, scale: float, text: str, style: str = "") -> Child:
    fill = tag(f"span.fill{style}", style=f"width:{percent(value, scale)}")
    name = tag("span.label", label[:200], title=label[:200])
    return [name, tag("span.track", fill), tag("span.value", text)]


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
