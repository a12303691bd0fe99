"""The header, and the tables of minimums, of a matrix's runs and of blocks."""

from collections.abc import Sequence
from itertools import groupby

from .. import Fields
from ..scores.figures import apart, number, percent
from ..scores.rows import VERDICTS, Row, tally
from ..text.matrix import totals
from ..text.wording import row_counts
from .charts import noise
from .failures import Drifts
from .markup import Child, Markup, badge, cost, counted, duration, section, share, table, tag

TITLE = "Leia Evaluate Report"
_MOST_BLOCKS = 200


def header(report: Fields, drifts: Drifts) -> Markup:
    summary, llm = report["summary"], report["llm"]
    facts = {"blocks": f"{summary['evaluate_blocks'] - summary['cases_skipped']:,}"}
    if summary["cases_skipped"]:
        facts["filtered out"] = f"{summary['cases_skipped']:,}"
    if summary["wall_ms"]:
        facts["wall time"] = duration(summary["wall_ms"])
    if llm:
        facts[f"turns ({llm['mode'].replace('_', ' ')})"] = f"{llm['turns']:,}"
        facts["tokens in"] = f"{llm['input_tokens']:,}"
        facts["tokens out"] = f"{llm['output_tokens']:,}"
        facts["cost"] = cost(llm)
        if llm["turns"]:
            facts["mean latency"] = duration(llm["latency_ms"] / llm["turns"])
        facts |= {name: f"{llm[name]:,}" for name in ("retries", "errors") if llm[name]}
    started = report["started_at"].replace("T", " ").replace("Z", " UTC")
    headline = row_counts(summary["rows"]) if summary["rows"]["total"] else "No row was run"
    if report["matrix"]:
        headline = headline.replace(":", f" in {counted(len(report['matrix']['runs']), 'run')}:")
    drifted = f"({len(drifts.by_row):,} drifted)" if drifts.by_row else None
    return tag(
        "header",
        tag("p.muted", " · ".join(filter(None, [TITLE, started]))),
        tag("h1", badge(report["status"]), tag("span", headline, drifted and [" ", drifted])),
        _verdict_bar(summary["rows"]),
        tag("dl", (tag("div", tag("dt", name), tag("dd", text)) for name, text in facts.items())),
    )


def _verdict_bar(rows: Fields) -> Markup:
    parts = (
        tag(f"span.{name}", style=f"width:{share(rows[name], rows['total'])}")
        for name in VERDICTS
        if rows[name]
    )
    return tag("div.verdicts", parts, title=row_counts(rows))


def limits_section(report: Fields) -> Markup | None:
    headings = ["", "Metric", *["Run"] * bool(report["matrix"]), "Value", "Minimum", ""]
    lines = [*map(_limit, report["limits"])]
    return section("minimums", "Minimums", [table(headings, lines)] if lines else [])


def _limit(limit: Fields) -> list[Child]:
    style = percent if limit["type"] == "bool" else number
    value, minimum = apart(limit["value"], limit["minimum"], style)
    mark = badge("met", "passed") if limit["met"] else badge("not met", "failed")
    run = [limit["combination"]] * bool(limit["combination"])
    reason = tag("span.muted", limit["reason"])
    return [mark, limit["name"], *run, value if limit["type"] else "–", minimum, reason]


def matrix_section(report: Fields) -> Markup | None:
    if not report["matrix"]:
        return None
    runs = report["matrix"]["runs"]
    figures = totals(runs, duration)[len(runs[0]["params"]) :]
    moves: list[Child] = ["against the first", *map(_against_first, runs)]
    headings: list[Child] = [[r["label"].replace(",", ", "), _verdict_bar(r["rows"])] for r in runs]
    differing = sum(row["differs"] for row in report["matrix"]["rows"])
    link = tag("a", f"The runs differ on {counted(differing, 'row')}.", href="#show=differs")
    content = [table(["", *headings], [*figures, moves]), tag("p", link) if differing else None]
    return section("matrix", "Matrix", content)


def _against_first(run: Fields) -> Child:
    if not (rows := run["against_first"] and run["against_first"]["rows"]):
        return "–"
    counts = f"{len(rows['newly_passing']):,} better, {len(rows['newly_failing']):,} worse"
    return [counts, noise(rows["interval"], is_rate=True)]


def blocks_section(rows: Sequence[Row]) -> Markup | None:
    """Blocks with no rows of their own are in the list of rows."""
    blocks = [list(each) for _, each in groupby(rows, lambda row: row.case_number)]
    blocks = [each for each in blocks if len(each) > 1]
    if len({each[0].block for each in blocks}) < 2:
        return None
    lines = map(_block, blocks[:_MOST_BLOCKS])
    aside = f"the first {_MOST_BLOCKS} of {len(blocks):,}" * (len(blocks) > _MOST_BLOCKS)
    return section("blocks", "Blocks", [table(["Block", "Rows", "Wall time"], lines)], aside)


def _block(rows: list[Row]) -> list[Child]:
    case, counts = rows[0].case, tally(rows)
    link = tag("a", case["name"], href=f"#block={rows[0].case_number}", dir="auto")
    place = f"{case['source_path']}:{case['range']['start_line']} {case['combination']}"
    name = [link, tag("p.place", place)]
    return [name, [row_counts(counts), _verdict_bar(counts)], duration(case["duration_ms"])]
