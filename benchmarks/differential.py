"""Run random programs compiled and interpreted, and print a small form of each that differs.

python benchmarks/differential.py --count 100000 --first-seed 0 --jobs 4
"""

import re
import signal
import sys
import time
from collections.abc import Iterator
from itertools import zip_longest
from multiprocessing import Pool
from pathlib import Path
from random import Random
from typing import NamedTuple

import click

from leiac.analysis.scopes import resolve
from leiac.diagnostics import CompileError
from leiac.source import SourceFile
from leiac.syntax import tree
from leiac.syntax.parser import parse

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from outcomes import Outcome, outcome_of
from programs import random_program
from support import ENGINES

_ADDRESS = re.compile(r"0x[0-9a-f]{8,}", re.IGNORECASE)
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


def _run(engine: str, text: str, seconds: float) -> Outcome | None:
    signal.signal(signal.SIGALRM, _give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        outcome = outcome_of(ENGINES[engine], text)
        signal.setitimer(signal.ITIMER_REAL, 0)
    except OutOfTime:
        return None
    # Shrinking can make a program print a table.
    return Outcome(*(each and _ADDRESS.sub("0x", each) for each in outcome))


def compare(text: str, seconds: float) -> Comparison | None:
    """Both outcomes, or None if the interpreter takes too long to give the right one."""
    interpreted = _run("interpreted", text, seconds)
    if interpreted is None:
        return None
    compiled = _run("compiled", text, _RUN_SECONDS) or Outcome("", "did not end")
    return Comparison(interpreted, compiled)


def _edits(text: str) -> Iterator[tuple[int, int, str]]:
    """Replacements that make a program shorter, the largest parts first."""
    nodes = sorted(tree.walk(parse(SourceFile("", text))), key=lambda node: node.start - node.end)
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


def _still_differs(text: str, error: str | None) -> bool:
    """A smaller program may not fail in a new way, which could be another fault."""
    source = SourceFile("", text)
    try:
        resolve(parse(source), source)
    except CompileError:
        return False
    comparison = compare(text, _SHRUNK_RUN_SECONDS)
    return bool(comparison and comparison.differs and comparison.interpreted.error in (None, error))


def shrink(text: str, error: str | None) -> str:
    deadline = time.monotonic() + _SHRINK_SECONDS
    failed: set[tuple[str, str]] = set()
    while True:
        for start, end, shorter in _edits(text):
            edit, candidate = (text[start:end], shorter), text[:start] + shorter + text[end:]
            if time.monotonic() > deadline:
                return text
            if (
                edit not in failed
                and len(candidate) < len(text)
                and _still_differs(candidate, error)
            ):
                text = candidate
                break
            failed.add(edit)
        else:
            tidy = re.sub(r"\n[\s;]*\n", "\n", text).lstrip()
            return tidy if _still_differs(tidy, error) else text


def examine(seed: int) -> tuple[str, str]:
    """What became of one seed, and a report if the engines differ."""
    text = random_program(Random(seed))
    comparison = compare(text, _RUN_SECONDS)
    if comparison is None:
        return "were too slow to compare", ""
    if not comparison.differs:
        return "ran to the end" if comparison.compiled.error is None else "failed alike", ""
    text = shrink(text, comparison.interpreted.error)
    expected, got = (compare(text, _RUN_SECONDS) or comparison).first_difference()
    report = f"--- seed {seed}\n{text.strip()}\n  interpreted: {expected!a}\n  compiled:    {got!a}"
    return "differed", report


@click.command(help=__doc__)
@click.option("--count", default=1000, show_default=True, help="How many programs to run.")
@click.option("--first-seed", default=0, show_default=True)
@click.option("--jobs", default=1, show_default=True, help="How many processes to use.")
@click.option("--max-failures", default=10, show_default=True, help="Stop after this many.")
def main(count: int, first_seed: int, jobs: int, max_failures: int) -> None:
    tally = {"ran to the end": 0, "failed alike": 0, "differed": 0}
    started = time.monotonic()
    with Pool(jobs) as pool:
        for verdict, report in pool.imap_unordered(examine, range(first_seed, first_seed + count)):
            tally[verdict] = tally.get(verdict, 0) + 1
            if report:
                click.echo(report)
            if tally["differed"] >= max_failures:
                break
    counts = ", ".join(f"{number} {verdict}" for verdict, number in tally.items())
    click.echo(f"{sum(tally.values())} programs in {time.monotonic() - started:.0f} s: {counts}")
    sys.exit(1 if tally["differed"] else 0)


if __name__ == "__main__":
    main()
