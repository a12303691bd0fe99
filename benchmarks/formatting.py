"""Format programs with scrambled layout, and check that nothing but the layout changes.

The tree, the comments and the generated Python must stay, and a second pass must change nothing.
The sources at PATHS are checked as they are and scrambled. One generated program in five is lmai.

python benchmarks/formatting.py --count 5000 --jobs 4 examples
"""

import gc
import sys
import time
from collections import Counter
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from random import Random

import click

from leiac.diagnostics import CompileError
from leiac.project.sources import find_sources, read_source
from leiac.source import SourceFile

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from scrambling import fault_in_formatting, random_leia, random_lmai, scrambled

_PASSED, _INVALID = "passed", "had a syntax error"


def examine(case: int | str, scale: float) -> tuple[str, str]:
    """What became of a seed or a file, and the text that shows a fault."""
    random = Random(case)
    if isinstance(case, str):
        source = read_source(case)
    elif case % 5:
        source = SourceFile("generated.leia", random_leia(random, scale))
    else:
        source = SourceFile("generated.lmai", random_lmai(random))
    try:
        fault = fault_in_formatting(source) if isinstance(case, str) else None
    except CompileError as error:
        return _INVALID, f"--- {error.diagnostics[0].render()}"
    if not fault:
        source = scrambled(source, random)
        fault = fault_in_formatting(source)
    return (fault, f"--- {case}: {fault}\n{source.text}") if fault else (_PASSED, "")


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, type=click.Path(exists=True))
@click.option("--count", default=1000, show_default=True, help="How many programs to generate.")
@click.option("--first-seed", default=0, show_default=True)
@click.option("--scale", default=1.0, show_default=True, help="Shorter programs, if below 1.")
@click.option("--jobs", default=1, show_default=True, help="How many processes to use.")
def main(paths: tuple[str, ...], count: int, first_seed: int, scale: float, jobs: int) -> None:
    cases: list[int | str] = [*find_sources(paths), *range(first_seed, first_seed + count)]
    tally: Counter[str] = Counter()
    started = time.monotonic()
    gc.freeze()  # Or each collection in a worker scans all that was imported.
    with Pool(jobs) as pool:
        for verdict, report in pool.imap_unordered(partial(examine, scale=scale), cases, 8):
            tally[verdict] += 1
            if report:
                click.echo(report)
    counts = ", ".join(f"{verdict}: {number}" for verdict, number in tally.items())
    click.echo(f"{len(cases)} programs in {time.monotonic() - started:.0f} s; {counts}")
    sys.exit(1 if tally.keys() - {_PASSED, _INVALID} else 0)


if __name__ == "__main__":
    main()
