"""Running the selected cases once: the whole of an evaluation, or one combination of a matrix."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from queue import SimpleQueue
from threading import Semaphore
from time import monotonic
from typing import NamedTuple, TextIO, cast

from leia_runtime.tooling import RunSettings

from ..run.leftovers import process_restored
from ..run.pool import Pool
from ..run.progress import ProgressLine
from ..syntax import tree
from . import OWN_RECORDINGS, Fields
from .cases import CaseResult, Suite, listed
from .combinations import label_of, labelled
from .discovery import Case, Input
from .fixtures import Live, Recording, RecordingOwn, Replaying, ReplayingOwn
from .progress import Progress
from .refreshing import Refreshing, RefreshingOwn
from .rows.loops import starts_row
from .rows.running import milliseconds_since
from .session import Plan


class Options(NamedTuple):
    """`mode` is "live", or else "replay", "record", "refresh" or "update_golden"."""

    paths: Sequence[str] = (os.curdir,)
    filter: str = ""
    only_list: bool = False
    parallel: int = 1
    timeout: float | None = None
    mode: str = "live"
    recording: str = ""
    matrix: Mapping[str, Sequence[str]] = {}
    live: Sequence[str] = ()
    # Trace events take a third of a report's memory, and only JSON shows them.
    keeps_events: bool = True


class Selection:
    """The cases to run. `serial` has those whose rows must take turns, and `notes` says why."""

    def __init__(self, inputs: list[Input], options: Options) -> None:
        self._inputs = inputs
        self.found = [case for each in inputs for case in each.cases]
        self.cases = [case for case in self.found if case.matches(options.filter)]
        self.is_broken = any(each.is_broken for each in inputs)
        self.serial: set[Case] = set()
        self.notes: list[str] = []
        if options.parallel > 1 and not options.only_list:
            from .rows.sharing import why_serial

            for case in self.cases:
                if any(map(starts_row, tree.walk(case.block))) and (why := why_serial(case)):
                    self.serial.add(case)
                    self.notes.append(f"the rows of {case.id} run one at a time: {why}")

    @cached_property
    def suites(self) -> dict[Case, Suite]:
        selected = set(self.cases)
        suites: dict[Case, Suite] = {}
        for file in self._inputs:
            if file.block and (cases := [case for case in file.cases if case in selected]):
                suites |= dict.fromkeys(cases, Suite(file.block, cases))
        return suites


class Run:
    """`entries`, `params_read` and `wall_ms` are filled in by `execute`."""

    def __init__(self, selection: Selection, options: Options, params: dict[str, str]) -> None:
        self._selection, self._options = selection, options
        self.params, self.label = params, label_of(params)
        self.fixture = _fixture(options, selection, self.label)
        self.entries: list[Fields] = []
        self.params_read: set[str] = set()
        self.wall_ms = 0

    def execute(self, progress: ProgressLine) -> list[Fields]:
        """Gives the findings."""
        cases = self._selection.cases
        outcomes: dict[Case, CaseResult] = {}
        try:
            if self._options.only_list:
                outcomes = {case: listed(case) for case in cases}
            else:
                counter = Progress(progress, self.label, len(cases))
                results, start = self._results(counter), monotonic()  # Compiling is not timed.
                outcomes.update(_shown(results, counter))
                self.wall_ms = milliseconds_since(start)
        except KeyboardInterrupt:
            self._finish(outcomes, False, progress)
            raise
        outcomes = {case: outcomes[case] for case in cases}
        findings = [each for outcome in outcomes.values() for each in outcome.findings]
        findings += self._finish(outcomes, not self._selection.is_broken, progress)
        for outcome in outcomes.values():
            self.entries.append(outcome.entry | {"combination": self.label})
            self.params_read |= outcome.params_read
        for each in findings:
            each["combination"] = self.label
            if each["kind"].startswith("llm_replay_"):
                each.setdefault("details", {})["command"] = self._record_command()
        return findings

    def _results(self, progress: Progress) -> Iterator[tuple[Case, CaseResult]]:
        options, selection = self._options, self._selection
        settings = RunSettings(timeout=options.timeout, output=cast(TextIO, progress.line))
        slots, suites = Semaphore(options.parallel), selection.suites

        def run(case: Case) -> CaseResult:
            is_serial = options.parallel == 1 or case in selection.serial
            plan = Plan(self.params, None if is_serial else slots, progress, options.keeps_events)
            with slots:
                host = self.fixture.host_options(case)
                return suites[case].run(case, settings, plan, live=options.live, **host)

        return _run_all(run, selection.cases, options.parallel if options.mode == "live" else 1)

    def _finish(
        self, outcomes: dict[Case, CaseResult], is_whole: bool, progress: ProgressLine
    ) -> list[Fields]:
        said = len(self.fixture.notes)
        findings = self.fixture.finish(outcomes, is_whole)
        progress.writelines(f"note: {note}\n" for note in self.fixture.notes[said:])
        return findings

    def _record_command(self) -> str:
        options = self._options
        words = ["leiac", "evaluate", *options.paths]
        words += ["--filter", options.filter] if options.filter else []
        for name, value in self.params.items():
            words += ["--matrix", f"{name}={value}"]
        return shlex.join([*words, "--record", options.recording])


def _fixture(options: Options, selection: Selection, label: str) -> Live:
    mode, found, cases = options.mode, selection.found, selection.cases
    if mode == "live":
        return Live()
    if options.recording == OWN_RECORDINGS:
        if mode == "refresh":
            return RefreshingOwn(found, cases, label)
        return (ReplayingOwn if mode == "replay" else RecordingOwn)(found, cases, label)
    path = labelled(options.recording, label)
    if mode == "refresh":
        return Refreshing(path, found, cases)
    return (
        Replaying(path, found, cases) if mode == "replay" else Recording(path, found, cases, mode)
    )


def _shown(
    results: Iterator[tuple[Case, CaseResult]], progress: Progress
) -> Iterator[tuple[Case, CaseResult]]:
    progress.show()
    try:
        for case, result in results:
            yield case, result
            progress.end_case(has_failed=bool(result.findings))
    finally:
        progress.close()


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
