"""A comparison as text."""

from collections.abc import Iterator

from .. import Fields
from ..scores.figures import apart, number, signed
from ..scores.metrics import MEASURES
from .wording import capped, inline, row_counts, row_name

_MOST_ROWS = 50
UNMATCHED_ONLY = "no change in the rows that both runs scored"
_MOVES = {"newly_failing": "newly failing", "newly_passing": "newly passing", "changed": "changed"}
_UNMATCHED = {
    "added": "only in this run",
    "removed": "only in the baseline",
    "ambiguous": "not compared, as their ids repeat",
}


def comparison_lines(comparison: Fields) -> Iterator[str]:
    rates = comparison["summary"]
    before, after, delta = (rates[f"{name}_pass_rate"] for name in ("baseline", "current", "delta"))
    mark = "regressed" if rates["regressed"] else "ok"
    yield f"  summary pass_rate {_change(before, after, delta, mark)}"
    yield from (_metric(each) for each in comparison["metrics"] if each["type"] in MEASURES)
    if comparison["left_out"]:
        yield inline(f"  left out by --filter: {', '.join(comparison['left_out'])}")
    if rows := comparison["rows"]:
        yield from _rows(rows)


def noise(interval: Fields | None) -> str:
    """What the rows that are in both runs say of a change, to follow a sentence."""
    if not interval or not (interval["up"] or interval["down"]):
        return ""
    span = f"95% interval {signed(interval['low'], 2)} to {signed(interval['high'], 2)}"
    verdict = "may be noise" if interval["noise"] else "unlikely to be noise"
    moves = f"{interval['up']:,} up and {interval['down']:,} down of {interval['pairs']:,} rows"
    return f"; {moves}, {span}: {verdict}"


def _change(before: float, after: float, delta: float, mark: str) -> str:
    old, new = apart(before, after) if delta else (number(after),) * 2
    return f"{old} -> {new} (delta {number(delta)}{f', {mark}' if mark else ''})"


def _metric(change: Fields) -> str:
    subject = inline(f"  metric {change['name']} {change['type']}")
    is_rate = change["type"] == "bool"
    if not change["current_count"]:
        return f"{subject} is not reported in this run" + " (regressed)" * bool(change["regressed"])
    if not change["baseline_count"]:
        return f"{subject} {number(change['current'])} (not in the baseline)"
    # A number gets no verdict, since lower may be better.
    mark = "regressed" if change["regressed"] else "ok" * is_rate
    moved = _change(change["baseline"], change["current"], change["delta"], mark)
    sides = " -> ".join(counts(change, side, is_rate) for side in ("baseline", "current"))
    caveat = "; " + UNMATCHED_ONLY if is_of_unmatched_rows(change) else noise(change["interval"])
    return f"{subject} {moved}, {sides}{caveat}"


def is_of_unmatched_rows(change: Fields) -> bool:
    """Whether the total moved only because rows were added, removed, skipped or unscored."""
    interval = change["interval"]
    return bool(change["delta"] and interval and not (interval["up"] or interval["down"]))


def counts(change: Fields, side: str, is_rate: bool) -> str:
    count, missing = change[f"{side}_count"], change[f"{side}_missing"]
    text = f"{change[f'{side}_true']:,} of {count + missing:,}" if is_rate else f"mean of {count:,}"
    return text + f" ({missing:,} unscored)" * bool(missing)


def _rows(rows: Fields) -> Iterator[str]:
    yield f"  before: {row_counts(rows['baseline'])}"
    yield f"  after: {row_counts(rows['current'])}"
    worse, better = len(rows["newly_failing"]), len(rows["newly_passing"])
    yield f"  rows: {worse:,} newly failing, {better:,} newly passing{noise(rows['interval'])}"
    for key, title in _MOVES.items():
        lines = [
            f"    {title}: {row_name(each)} ({_move(each)})" for each in rows[key][:_MOST_ROWS]
        ]
        yield from capped(lines, len(rows[key]), "    ")
    for key, title in _UNMATCHED.items():
        if found := rows[key]:
            names = ", ".join(map(row_name, found[:5])) + ", ..." * (len(found) > 5)
            yield f"    {len(found):,} {title}: {names}"


def _move(row: Fields) -> str:
    metrics = f": {', '.join(row['metrics'])}" if row["metrics"] else ""
    return inline(f"{row['before']} -> {row['after']}{metrics}")
