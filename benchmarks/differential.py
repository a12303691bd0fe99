"""Run random programs compiled and interpreted, and print a small form of each that differs.

A program is one file or several, and the calls that Python makes of what it returns.

python benchmarks/differential.py --count 100000 --first-seed 0 --jobs 4

With --effects, each program uses the clock, the network, commands and a model on several tasks. It
is recorded once, and both engines replay it.
"""

import gc
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import zip_longest
from multiprocessing import Pool
from pathlib import Path
from random import Random
from typing import NamedTuple

import click

from leia_runtime.program.run import current_run
from leiac.analysis.declarations import checked_scopes
from leiac.diagnostics import CompileError
from leiac.emit.module import emit_module
from leiac.interpret import interpret_tree
from leiac.limits import compiling
from leiac.source import SourceFile
from leiac.syntax import tree
from leiac.syntax.parser import parse

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from outcomes import Outcome, Project, outcome_of
from program_effects import effectful_program, replay_fault
from program_projects import random_project
from support import run_python

Engine = Callable[[SourceFile], object]

_ADDRESS = re.compile(r"0x[0-9a-f]{8,}", re.IGNORECASE)
_BLANK_LINES = re.compile(r"\n[\s;]*\n")
_RUN_SECONDS = 5.0
_SHRUNK_RUN_SECONDS = 0.5
_SHRINK_SECONDS = 20.0


class OutOfTime(BaseException):
    """Passes through `pcall`."""


class Comparison(NamedTuple):
    interpreted: Outcome
    compiled: Outcome

    @property
    def differs(self) -> bool:
        return self.interpreted != self.compiled

    def first_difference(self) -> tuple[str, str]:
        lines = [[*each.printed.splitlines(), f"error: {each.error}"] for each in self]
        pairs = zip_longest(*lines, fillvalue="(nothing)")
        return next((pair for pair in pairs if pair[0] != pair[1]), ("(line ends)",) * 2)


def _give_up(*_: object) -> None:
    raise OutOfTime


@lru_cache(maxsize=8)
def _tree(text: str) -> tree.Block:
    """Parsing is the slowest stage, so both engines share it."""
    return parse(SourceFile("", text))


def _interpreted(source: SourceFile) -> object:
    run = current_run()
    return interpret_tree(_tree(source.text), source, run and run.program)


def _compiled(source: SourceFile) -> object:
    with compiling(source):
        compiled = emit_module(_tree(source.text), source, "leia_runtime")
    return run_python(compiled.python)


def _run(engine: Engine, project: Project, seconds: float) -> Outcome | None:
    signal.signal(signal.SIGALRM, _give_up)
    try:
        # It repeats, since Python drops an exception that is raised inside a finalizer.
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        try:
            outcome = outcome_of(engine, project)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except OutOfTime:
        return None
    # Shrinking can make a program print a table.
    return Outcome(*(each and _ADDRESS.sub("0x", each) for each in outcome))


def compare(project: Project, seconds: float) -> Comparison | None:
    """Both outcomes, or None if the interpreter takes too long to give the right one."""
    interpreted = _run(_interpreted, project, seconds)
    if interpreted is None:
        return None
    compiled = _run(_compiled, project, _RUN_SECONDS) or Outcome("", "did not end")
    return Comparison(interpreted, compiled)


def _edits(text: str) -> Iterator[tuple[int, int, str]]:
    """Replacements that make a program shorter, the largest parts first."""
    nodes = sorted(tree.walk(_tree(text)), key=lambda node: node.start - node.end)
    for node in nodes:
        if isinstance(node, tree.Block) and len(node.statements) > 3:
            middle = node.statements[len(node.statements) // 2]
            yield middle.start, node.statements[-1].end, ""
        if isinstance(node, tree.Field):
            yield node.start, node.end + text.startswith(",", node.end), ""
        if isinstance(node, tree.Statement):
            yield node.start, node.end, ""
            inner = next((each for each in tree.walk(node) if isinstance(each, tree.Block)), None)
            if inner:
                yield node.start, node.end, text[inner.start + 1 : inner.end - 1]
    for node in nodes:
        if isinstance(node, tree.Expression) and node.end - node.start > 3:
            parts = [text[each.start : each.end] for each in tree.children(node)]
            for shorter in ("1", "'a'", *parts):
                yield node.start, node.end, shorter


def _smaller(project: Project) -> Iterator[tuple[object, Project]]:
    """Shorter programs, each with a key that names the edit."""
    files, calls = project
    for place, call in enumerate(calls):
        yield repr(call), Project(files, calls[:place] + calls[place + 1 :])
    for path, text in reversed(files.items()):
        for start, end, shorter in _edits(text):
            if len(shorter) < end - start:
                edited = text[:start] + shorter + text[end:]
                yield (path, text[start:end], shorter), Project(files | {path: edited}, calls)


def _still_differs(project: Project, error: str | None) -> bool:
    """A smaller program may not fail in a new way, which could be another fault."""
    try:
        for path, text in project.files.items():
            checked_scopes(_tree(text), SourceFile(path, text))
    except CompileError:
        return False
    comparison = compare(project, _SHRUNK_RUN_SECONDS)
    return bool(comparison and comparison.differs and comparison.interpreted.error in (None, error))


def shrink(project: Project, error: str | None) -> Project:
    deadline = time.monotonic() + _SHRINK_SECONDS
    failed: set[object] = set()
    while True:
        for edit, candidate in _smaller(project):
            if time.monotonic() > deadline:
                return project
            if edit not in failed and _still_differs(candidate, error):
                project = candidate
                break
            failed.add(edit)
        else:
            files = {path: _BLANK_LINES.sub("\n", text) for path, text in project.files.items()}
            tidy = Project(files, project.calls)
            return tidy if _still_differs(tidy, error) else project


def examine(seed: int, scale: float) -> tuple[str, str]:
    """What became of one seed, and a report if the engines differ."""
    project = random_project(Random(seed), scale)
    comparison = compare(project, _RUN_SECONDS)
    if comparison is None:
        return "were too slow to compare", ""
    if not comparison.differs:
        return "ran to the end" if comparison.compiled.error is None else "failed alike", ""
    project = shrink(project, comparison.interpreted.error)
    expected, got = (compare(project, _RUN_SECONDS) or comparison).first_difference()
    report = [
        f"--- seed {seed}",
        *(f"// {path}\n{text.strip()}" for path, text in project.files.items()),
        *(f"// Python calls {name} with {data!a}" for name, data in project.calls),
        f"  interpreted: {expected!a}\n  compiled:    {got!a}",
    ]
    return "differed", "\n".join(report)


def examine_replays(seed: int) -> tuple[str, str]:
    """These programs are not shrunk: a fault that comes of a race may not come again."""
    if (fault := replay_fault(seed)) is None:
        return "ran to the end", ""
    return "differed", f"--- seed {seed}\n{effectful_program(Random(seed))}{fault}"


@click.command(help=__doc__)
@click.option("--count", default=1000, show_default=True, help="How many programs to run.")
@click.option("--first-seed", default=0, show_default=True)
@click.option("--scale", default=1.0, show_default=True, help="Shorter programs, if below 1.")
@click.option("--jobs", default=1, show_default=True, help="How many processes to use.")
@click.option("--max-failures", default=10, show_default=True, help="Stop after this many.")
@click.option("--effects", is_flag=True, help="Record and replay programs that have effects.")
def main(
    count: int, first_seed: int, scale: float, jobs: int, max_failures: int, effects: bool
) -> None:
    check = examine_replays if effects else partial(examine, scale=scale)
    tally = {"ran to the end": 0, "failed alike": 0, "differed": 0}
    seeds = range(first_seed, first_seed + count)
    started = time.monotonic()
    gc.freeze()  # Or each collection in a worker scans all that was imported.
    with Pool(jobs) as pool:
        for verdict, report in pool.imap_unordered(check, seeds):
            tally[verdict] = tally.get(verdict, 0) + 1
            if report:
                click.echo(report)
            if tally["differed"] >= max_failures:
                break
    counts = ", ".join(f"{number} {verdict}" for verdict, number in tally.items())
    total, seconds = sum(tally.values()), time.monotonic() - started
    click.echo(f"{total} programs in {seconds:.0f} s ({total / seconds:.0f} a second): {counts}")
    sys.exit(1 if tally["differed"] else 0)


if __name__ == "__main__":
    main()
