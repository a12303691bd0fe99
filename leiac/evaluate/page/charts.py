"""Metrics as small bar charts, against the baseline if there is one."""

from .. import Fields
from ..scores.figures import apart, number, percent, signed
from ..scores.metrics import MEASURES, Key, measure
from ..text.changes import UNMATCHED_ONLY, counts, is_of_unmatched_rows
from .markup import Child, Markup, badge, counted, section, share, tag

_MOST_CATEGORIES = 6


def runs_of(report: Fields) -> list[Fields]:
    """Each has its `metrics` and its `comparison`."""
    runs: list[Fields] = report["matrix"]["runs"] if report["matrix"] else [report]
    return runs


def metrics_section(report: Fields) -> Markup | None:
    """Regressions come first. In a matrix, the runs' cards of one metric stand together."""
    cards: list[tuple[bool, Key, Markup]] = []
    for run in runs_of(report):
        summaries = {(each["name"], each["type"]): each for each in run["metrics"]}
        compared = run["comparison"]["metrics"] if run["comparison"] else []
        changes = {(each["name"], each["type"]): each for each in compared}
        for key in summaries | changes:
            change = changes.get(key)
            if change or not (report["matrix"] and key[1] in MEASURES):  # Its table has those.
                card = _card(key, run.get("label", ""), summaries.get(key), change)
                cards.append((not (change and change["regressed"]), key, card))
    cards.sort(key=lambda each: each[:2])
    grid = tag("div.grid", (card for _, _, card in cards))
    return section("metrics", "Metrics", [grid] * bool(cards))


def noise(interval: Fields | None, is_rate: bool) -> Markup | None:
    """What the rows that are in both runs say of a change."""
    if not interval or not (interval["up"] or interval["down"]):
        return None
    low, high = (signed(interval[end] * (100 if is_rate else 1), 2) for end in ("low", "high"))
    moves = f"{interval['up']:,} up and {interval['down']:,} down of {interval['pairs']:,} rows"
    verdict = "May be noise" if interval["noise"] else "Unlikely to be noise"
    span = f"95% interval {low} to {high}{' points' * is_rate}"
    return tag("p.muted.noise", tag("b", verdict), f": {moves}, {span}")


def _card(key: Key, run: str, summary: Fields | None, change: Fields | None) -> Markup:
    name, kind = key
    body: Child
    if summary is None:
        body = tag("p.muted", "not reported in this run")
    elif kind in MEASURES and change and change["baseline_count"]:
        body = _changed(change)
    elif kind in MEASURES:
        body = _measured(summary, "not in the baseline" if change else "")
    elif kind == "string":
        body = _categories(summary)
    else:
        body = tag("p.muted", f"{kind} values, listed by row")
    regressed = change is not None and change["regressed"]
    heading = tag("h3", tag("bdi", name), badge("regressed", "failed") if regressed else None)
    where = tag("p.place", run) if run else None
    return tag("article.card.metric" + ".regressed" * regressed, heading, where, body)


def _measured(summary: Fields, remark: str) -> Child:
    value, missing = measure(summary), f" ({summary['missing']:,} unscored)" * bool(
        summary["missing"]
    )
    if summary["type"] == "bool":
        figure, bar = percent(value), _track(value, 1)
        caption = f"{summary['true']:,} of {summary['count'] + summary['missing']:,}"
    else:
        figure, bar = number(value), None
        extent = f"{number(summary['min'])} to {number(summary['max'])}"
        caption = f"mean of {summary['count']:,}, from {extent}"
    headline = tag("p.figure", figure, tag("span.delta", remark))
    return [headline, bar, tag("p.muted", caption + missing)]


def _changed(change: Fields) -> Child:
    is_rate, delta, interval = change["type"] == "bool", change["delta"], change["interval"]
    before, after = change["baseline"], change["current"]
    old, new = apart(before if delta else after, after, percent if is_rate else number)
    if delta:
        size = f"{number(100 * abs(delta), 3)} points" if is_rate else number(abs(delta))
        moved = f"{'▲' if delta > 0 else '▼'} {size}"
    else:
        moved = "same total" if interval and (interval["up"] or interval["down"]) else "no change"
    scale = 1 if is_rate else max(abs(before), abs(after))
    bars = _bar("baseline", before, scale, old, ".before"), _bar("this run", after, scale, new)
    caption = " → ".join(counts(change, side, is_rate) for side in ("baseline", "current"))
    figure = tag("p.figure", new, tag("span.delta", moved))
    if is_of_unmatched_rows(change):
        caption += f"; {UNMATCHED_ONLY}"
    return [figure, tag("div.bars", bars), tag("p.muted", caption), noise(interval, is_rate)]


def _categories(summary: Fields) -> Child:
    ranked = sorted(summary["values"].items(), key=lambda entry: -entry[1])
    bars = [_bar(name, n, summary["count"], f"{n:,}") for name, n in ranked[:_MOST_CATEGORIES]]
    caption = f"{counted(len(ranked), 'distinct value')} in {summary['count']:,}"
    return [tag("div.bars", bars), tag("p.muted", caption)]


def _bar(label: str, value: float, scale: float, text: str, style: str = "") -> Child:
    name = tag("span.label", label[:200], title=label[:200], dir="auto")
    return [name, _track(value, scale, style), tag("span.value", text)]


def _track(value: float, scale: float, style: str = "") -> Markup:
    return tag("span.track", tag(f"span.fill{style}", style=f"width:{share(abs(value), scale)}"))
