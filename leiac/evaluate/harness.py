"""A whole evaluation: from paths to a report."""

from __future__ import annotations

import platform
import sys
from time import monotonic

from ..run.progress import ProgressLine
from . import Fields
from .combinations import combinations
from .discovery import Input, find_inputs
from .rows.running import milliseconds_since
from .runs import Options, Run, Selection
from .schema import complete, finding, now, with_findings
from .scores.matrix import idle_names, side_by_side
from .scores.metrics import summarise
from .scores.rows import holders, mark_verdicts

_SUMMED = (
    "turns",
    "stream_events",
    "errors",
    "input_tokens",
    "output_tokens",
    "latency_ms",
    "cost",
    *("cached_tokens", "cache_write_tokens", "reasoning_tokens", "retries", "unpriced"),
    *("loaded_turns", "recorded_turns", "replayed_turns", "remaining_turns"),
)


def evaluate(options: Options, progress: ProgressLine) -> Fields:
    started_at, start = now(), monotonic()
    inputs = find_inputs(options.paths)
    selection = Selection(inputs, options)
    # Each opens its recording now, so that a bad one is refused before any token is spent.
    runs = [Run(selection, options, params) for params in combinations(options.matrix)]
    findings = [each for file in inputs for each in file.findings]
    if not (selection.cases or selection.is_broken or options.only_list):
        findings.append(finding("no_cases", _why_none(options, len(selection.found))))
    progress.writelines(f"note: {note}\n" for note in selection.notes)
    for run in runs:
        findings += run.execute(progress)

    cases = [case for run in runs for case in run.entries]
    failing = {case["source_path"] for case in cases if case["status"] == "failed"}
    report = complete(
        {
            "schema_version": 1,
            "phase": "runtime-minimal",
            "status": "failed" if any(each["severity"] == "error" for each in findings) else "ok",
            "started_at": started_at,
            "runtime": _runtime(),
            "summary": _summary(selection, inputs, cases) | {"wall_ms": milliseconds_since(start)},
            "llm": _llm(runs),
            "inputs": [
                {"path": f.path, "status": "error" if f.is_broken or f.path in failing else "ok"}
                for f in inputs
            ],
            "cases": cases,
            "findings": findings,
            "notes": _notes(options, runs, selection),
        }
    )
    mark_verdicts(report)
    parts: Fields = {"metrics": summarise(list(holders(report["cases"])))}
    warnings: list[Fields] = []
    if options.matrix and not options.only_list:
        totals = [
            {"label": run.label, "params": run.params, "wall_ms": run.wall_ms, "llm": _llm([run])}
            for run in runs
        ]
        parts["matrix"] = side_by_side(report["cases"], totals)
        read = {name for run in runs for name in run.params_read}
        warnings += idle_names(report["cases"], totals, read)
    return with_findings(report, warnings, **parts)


def _why_none(options: Options, found: int) -> str:
    if found:
        return f'none of the {found} case(s) matches the filter "{options.filter}"; try --list'
    return f"there is no `evaluate` block in {', '.join(options.paths)}"


def _summary(selection: Selection, inputs: list[Input], cases: list[Fields]) -> Fields:
    statuses = [case["status"] for case in cases]
    passed, failed = statuses.count("passed"), statuses.count("failed")
    found = len(selection.found)
    return {
        "files": len(inputs),
        "parsed_files": sum(each.block is not None for each in inputs),
        "evaluate_blocks": found,
        "cases_selected": len(cases),
        "cases_passed": passed,
        "cases_failed": failed,
        "cases_listed": statuses.count("listed"),
        "cases_skipped": found - len(selection.cases),
        "assertions": sum(len(case["assertions"]) for case in cases),
        "duration_ms": sum(case.get("duration_ms", 0) for case in cases),
        "pass_rate": passed / (passed + failed or 1),
        "todos": sum(each["kind"] == "todo" for file in inputs for each in file.findings),
    }


def _llm(runs: list[Run]) -> Fields | None:
    """The runs of a matrix have a recording each, so their total names none."""
    fields = [run.fixture.fields for run in runs]
    used = [case["llm"] for run in runs for case in run.entries if "llm" in case]
    sums: Fields = dict.fromkeys(_SUMMED, 0)
    for each in (*used, *fields):
        for name in _SUMMED:
            sums[name] += each.get(name, 0)
    if not (fields[0] or sums["turns"] or sums["errors"]):
        return None
    return (fields[0] if len(runs) == 1 else {}) | {"mode": fields[0].get("mode", "live")} | sums


def _runtime() -> Fields:
    from importlib.metadata import version

    return {
        "leia_version": f"leiac {version('leiac')}",
        "python_version": platform.python_version(),
        "goos": sys.platform,
        "goarch": platform.machine(),
    }


def _notes(options: Options, runs: list[Run], selection: Selection) -> list[str]:
    notes = ["each case runs compiled, after a fresh run of its file's top level"]
    notes += (note for run in runs for note in run.fixture.notes)
    if options.filter:
        notes.append(f"filter: {options.filter}")
    if options.only_list:
        notes.append("list mode: no case was run")
    if options.parallel > 1:
        serial = "" if options.mode == "live" else ", for rows; with a recording, cases take turns"
        notes += [f"parallel: {options.parallel} workers{serial}", *selection.notes]
    return notes
