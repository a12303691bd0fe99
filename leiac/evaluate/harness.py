"""A whole evaluation: from paths to a report."""

from __future__ import annotations

import os
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from queue import SimpleQueue
from typing import NamedTuple, TextIO, cast

from leia_runtime.tooling import RunSettings

from ..run.leftovers import process_restored
from ..run.pool import Pool
from ..run.progress import ProgressLine
from . import OWN_RECORDINGS, Fields
from .cases import CaseResult, Suite, listed
from .discovery import Case, Input, find_inputs
from .fixtures import Live, Recording, RecordingOwn, Replaying, ReplayingOwn
from .metrics import summarise
from .schema import complete, finding, now

_SUMMED = (
    "turns",
    "stream_events",
    "errors",
    "input_tokens",
    "output_tokens",
    "latency_ms",
    "cost",
    *("cached_tokens", "cache_write_tokens", "reasoning_tokens", "retries", "unpriced"),
)


class Options(NamedTuple):
    """`mode` is "live", or else "replay", "record" or "update_golden" of the file `recording`."""

    paths: Sequence[str] = (os.curdir,)
    filter: str = ""
    only_list: bool = False
    parallel: int = 1
    timeout: float | None = None
    mode: str = "live"
    recording: str = ""


def evaluate(options: Options, progress: ProgressLine) -> Fields:
    started_at = now()
    inputs = find_inputs(options.paths)
    found = [case for each in inputs for case in each.cases]
    selected = [case for case in found if case.matches(options.filter)]
    fixture = _fixture(options, found, selected)
    is_broken = any(each.is_broken for each in inputs)
    workers = options.parallel if options.mode == "live" else 1

    outcomes: dict[Case, CaseResult] = {}
    try:
        if options.only_list:
            outcomes = {case: listed(case) for case in selected}
        else:
            suites = _suites(inputs, set(selected))
            settings = RunSettings(timeout=options.timeout, output=cast(TextIO, progress))

            def run(case: Case) -> CaseResult:
                return suites[case].run(case, settings, **fixture.host_options(case))

            outcomes.update(_shown(_run_all(run, selected, workers), len(selected), progress))
    except KeyboardInterrupt:
        said = len(fixture.notes)
        fixture.finish(outcomes, is_whole=False)
        progress.writelines(f"note: {note}\n" for note in fixture.notes[said:])
        raise

    findings = [each for file in inputs for each in file.findings]
    if not (selected or is_broken or options.only_list):
        findings.append(finding("no_cases", _why_none(options, len(found))))
    findings += [each for case in selected for each in outcomes[case].findings]
    said = len(fixture.notes)
    findings += fixture.finish({case: outcomes[case] for case in selected}, not is_broken)
    progress.writelines(f"note: {note}\n" for note in fixture.notes[said:])

    cases = [outcomes[case].entry for case in selected]
    failing = {case["source_path"] for case in cases if case["status"] == "failed"}
    report = {
        "schema_version": 1,
        "phase": "runtime-minimal",
        "status": "failed" if any(each["severity"] == "error" for each in findings) else "ok",
        "started_at": started_at,
        "runtime": _runtime(),
        "summary": _summary(inputs, cases),
        "llm": _llm(fixture, cases),
        "inputs": [
            {"path": f.path, "status": "error" if f.is_broken or f.path in failing else "ok"}
            for f in inputs
        ],
        "cases": cases,
        "metrics": summarise(cases),
        "findings": findings,
        "notes": _notes(options, fixture, workers),
    }
    return complete(report)


def _fixture(options: Options, found: list[Case], selected: list[Case]) -> Live:
    if options.mode == "live":
        return Live()
    if options.recording == OWN_RECORDINGS:
        return (ReplayingOwn if options.mode == "replay" else RecordingOwn)(found, selected)
    if options.mode == "replay":
        return Replaying(options.recording, found, selected)
    return Recording(options.recording, found, selected, options.mode)


def _suites(inputs: list[Input], selected: set[Case]) -> dict[Case, Suite]:
    suites: dict[Case, Suite] = {}
    for file in inputs:
        if file.block and (cases := [case for case in file.cases if case in selected]):
            suites |= dict.fromkeys(cases, Suite(file.block, cases))
    return suites


def _shown(
    results: Iterator[tuple[Case, CaseResult]], total: int, progress: ProgressLine
) -> Iterator[tuple[Case, CaseResult]]:
    failed = 0
    progress.show(0, total, f"0/{total} cases, 0 failed")
    try:
        for done, (case, result) in enumerate(results, 1):
            yield case, result
            failed += bool(result.findings)
            progress.show(done, total, f"{done}/{total} cases, {failed} failed")
    finally:
        progress.hide()


def _run_all(
    run: Callable[[Case], CaseResult], cases: list[Case], workers: int
) -> Iterator[tuple[Case, CaseResult]]:
    """Gives each case as it ends."""
    if workers == 1:
        for case in cases:
            with process_restored():
                outcome = run(case)
            yield case, outcome
        return
    ended: SimpleQueue[tuple[Case, CaseResult] | Exception] = SimpleQueue()
    pool: Pool[Case] = Pool(lambda case: (case, run(case)), ended.put, workers)
    with process_restored(), closing(pool):
        for case in cases:
            pool.submit(case)
        for _ in cases:
            if isinstance(result := ended.get(), Exception):
                raise result
            yield result


def _why_none(options: Options, found: int) -> str:
    if found:
        return f'none of the {found} case(s) matches the filter "{options.filter}"; try --list'
    return f"there is no `evaluate` block in {', '.join(options.paths)}"


def _summary(inputs: list[Input], cases: list[Fields]) -> Fields:
    statuses = [case["status"] for case in cases]
    passed, failed = statuses.count("passed"), statuses.count("failed")
    found = sum(len(each.cases) for each in inputs)
    return {
        "files": len(inputs),
        "parsed_files": sum(each.block is not None for each in inputs),
        "evaluate_blocks": found,
        "cases_selected": len(cases),
        "cases_passed": passed,
        "cases_failed": failed,
        "cases_listed": statuses.count("listed"),
        "cases_skipped": found - len(cases),
        "assertions": sum(len(case["assertions"]) for case in cases),
        "duration_ms": sum(case.get("duration_ms", 0) for case in cases),
        "pass_rate": passed / (passed + failed or 1),
        "todos": sum(each["kind"] == "todo" for file in inputs for each in file.findings),
    }


def _llm(fixture: Live, cases: list[Fields]) -> Fields | None:
    sums = dict.fromkeys(_SUMMED, 0)
    for case in cases:
        for name in _SUMMED if "llm" in case else ():
            sums[name] += case["llm"].get(name, 0)
    if fixture.fields or sums["turns"] or sums["errors"]:
        return {"mode": "live"} | fixture.fields | sums
    return None


def _runtime() -> Fields:
    from importlib.metadata import version

    return {
        "leia_version": f"leiac {version('leiac')}",
        "python_version": platform.python_version(),
        "goos": sys.platform,
        "goarch": platform.machine(),
    }


def _notes(options: Options, fixture: Live, workers: int) -> list[str]:
    notes = ["each case runs compiled, after a fresh run of its file's top level", *fixture.notes]
    if options.filter:
        notes.append(f"filter: {options.filter}")
    if options.only_list:
        notes.append("list mode: no case was run")
    if options.parallel > 1:
        serial = "cases ran one at a time, as they do with a recording"
        notes.append(f"parallel: {workers} workers" if workers > 1 else f"parallel: {serial}")
    return notes
