"""`leiac evaluate`."""

import math
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import current_thread, main_thread
from typing import Any

import click

from leia_runtime.tooling import end_process, write_atomically

from ..evaluate import OWN_RECORDINGS, Fields
from ..evaluate.combinations import combinations, label_of, labelled
from ..evaluate.saved import as_json, read_report
from ..evaluate.scores.comparison import compare
from ..evaluate.scores.limits import judge
from ..evaluate.scores.redaction import remove_text
from ..evaluate.scores.rows import mark_verdicts
from ..evaluate.text import as_text, in_brief
from ..project import ProjectError
from ..project.sources import folders_above, is_source
from .arguments import live_option
from .collecting import seldom_collecting

_FORMATS = ("json", "text", "html", "junit")
_OR_OWN = {"is_flag": False, "flag_value": OWN_RECORDINGS, "metavar": "[PATH]"}
_FORMAT_BY_SUFFIX = {".html": "html", ".xml": "junit"}


def _file_option(
    *names: str, **settings: Any
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """An option with several spellings, which may be given together if they agree."""

    def one(ctx: click.Context, parameter: click.Parameter, files: tuple[str, ...]) -> str:
        if len(set(files)) > 1:
            ctx.fail(f"{' and '.join(names)} specify different files")
        return files[0] if files else ""

    return click.option(
        *names, type=click.Path(readable=False), multiple=True, callback=one, **settings
    )


def _settings(texts: Sequence[str], example: str) -> dict[str, str]:
    """Reads each NAME=VALUE."""
    settings: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise click.BadParameter(f'"{text}" must be written like {example}')
        if name in settings:
            raise click.BadParameter(f"{name} is given twice")
        settings[name] = value
    return settings


def _matrix(ctx: click.Context, _: click.Parameter, texts: Sequence[str]) -> dict[str, list[str]]:
    matrix = {}
    for name, listed in _settings(texts, "model=a,b").items():
        values = matrix[name] = [value.strip() for value in listed.split(",")]
        if not all(values) or len(set(values)) < len(values):
            raise click.BadParameter(f"{name} has an empty or repeated value")
        if any("=" in value for value in values):
            raise click.BadParameter(
                f'{name} has a value with "=": give each name its own --matrix'
            )
    return matrix


def _minimums(ctx: click.Context, _: click.Parameter, texts: Sequence[str]) -> dict[str, float]:
    minimums = {}
    for name, text in _settings(texts, "correct=0.9").items():
        with suppress(ValueError):
            minimums[name] = float(text)
        if not math.isfinite(minimums.get(name, math.nan)):
            raise click.BadParameter(
                f'the limit of {name} must be a number such as 0.9, not "{text}"'
            )
    return minimums


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--list", "only_list", is_flag=True, help="List the cases, and run none.")
@click.option("--filter", default="", help="Only cases whose name, id or path holds this.")
@click.option("--parallel", metavar="N", default=1, help="How many rows or cases run at once.")
@click.option(
    "--matrix",
    metavar="NAME=A,B",
    multiple=True,
    callback=_matrix,
    help="Run once for each combination, side by side.",
)
@click.option(
    "--min",
    "minimums",
    metavar="METRIC=X",
    multiple=True,
    callback=_minimums,
    help="Fail if this metric's rate or mean is lower.",
)
@click.option(
    "--no-text", is_flag=True, help="Leave out inputs, prompts, replies and errors' text."
)
@click.option("--timeout", metavar="SECONDS", type=float, help="The time limit of one case.")
@click.option(
    "--format", metavar="|".join(_FORMATS), help="By default text on a terminal, and else json."
)
@click.option("--json", is_flag=True, help="The same as --format json.")
@_file_option("--output", "--report", help="Write the report to this file.")
@_file_option(
    "--replay",
    "--llm-replay",
    help="Answer every request from this recording, or from each block's own.",
    **_OR_OWN,
)
@_file_option(
    "--record",
    "--llm-record",
    help="Run live, and save this recording, or each block's own.",
    **_OR_OWN,
)
@_file_option(
    "--refresh", help="Record again, but send only the requests that have changed.", **_OR_OWN
)
@live_option
@_file_option("--update-golden", help="Record, and mark the report as a golden update.")
@_file_option("--baseline", help="Fail if a pass rate is below that of this JSON report.")
@click.option("--compare", "only_compare", is_flag=True, help="Compare two reports: OLD NEW.")
@click.option(
    "--regression-threshold", "threshold", default=0.0, help="How far a pass rate may drop, of 1."
)
@click.option("--gate", is_flag=True, expose_value=False, help="No effect: failure always exits 1.")
def command(
    paths: tuple[str, ...],
    only_list: bool,
    filter: str,
    parallel: int,
    matrix: dict[str, list[str]],
    minimums: dict[str, float],
    no_text: bool,
    timeout: float | None,
    format: str | None,
    json: bool,
    output: str,
    baseline: str,
    only_compare: bool,
    threshold: float,
    live: tuple[str, ...],
    **recordings: str,
) -> None:
    """Run the `evaluate` blocks in PATHS, or under the working folder, and report on them."""
    format = "json" if json else format or _default_format(output)
    modes = [(mode, path) for mode, path in recordings.items() if path]
    _require(format in _FORMATS, f'unknown format "{format}" (want json, text, html, or junit)')
    _require(parallel >= 1, "--parallel must be >= 1")
    _require(timeout is None or 0 < timeout < 1e9, "--timeout must be a number above 0")
    _require(math.isfinite(threshold), "--regression-threshold must be a finite number")
    if only_compare:
        _require(len(paths) == 2, "--compare requires BASELINE and CURRENT report paths")
        _require(
            not (only_list or filter or baseline or modes or matrix),
            "--compare cannot go with --list, --filter, --baseline, --matrix or a recording",
        )
        baseline = paths[0]
    _require(
        len(modes) < 2 or not recordings["refresh"], "--refresh cannot go with another recording"
    )
    _require(
        not live or bool(recordings["replay"] or recordings["refresh"]),
        "--live is for --replay and --refresh",
    )
    if len(modes) > 1:
        raise ProjectError("llm record, replay, and update-golden modes are mutually exclusive")

    # All that could refuse the report is tried before any token is spent.
    if output:
        labels = ["", *map(label_of, combinations(matrix))]
        _check_output(output, [labelled(path, label) for _, path in modes for label in labels])
    click.get_current_context().with_resource(seldom_collecting())
    earlier = read_report(baseline, is_baseline=True) if baseline else None
    if only_compare:
        report = read_report(paths[1])
        mark_verdicts(report)
    else:
        from ..evaluate.harness import evaluate
        from ..evaluate.runs import Options
        from ..run.progress import ProgressLine

        mode, recording = modes[0] if modes else ("live", "")
        paths = paths or (os.curdir,)
        options = Options(
            paths, filter.strip(), only_list, parallel, timeout, mode, recording, matrix, live
        )
        with _interrupted_by_sigterm():
            report = evaluate(options._replace(keeps_events=format == "json"), ProgressLine())
    if earlier:
        report = compare(report, earlier, baseline, threshold)
    if minimums and not only_list:
        report = judge(report, minimums)
    if no_text:
        remove_text(report)
    _deliver(report, format, output)
    end_process(int(report["status"] == "failed"))


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise click.UsageError(message)


def _default_format(output: str) -> str:
    if output:
        return _FORMAT_BY_SUFFIX.get(os.path.splitext(output)[1].lower(), "json")
    return "text" if sys.stdout.isatty() else "json"


def _check_output(output: str, recordings: Sequence[str]) -> None:
    is_input = is_source(output) or os.path.realpath(output) in map(os.path.realpath, recordings)
    _require(not is_input, f"the report would overwrite {output}, a source or a recording")
    folder = next(filter(os.path.exists, folders_above(output)), "")
    is_writable = os.path.isdir(folder) and os.access(folder, os.W_OK)
    if os.path.isdir(output) or not (is_writable or _is_stream(output)):
        raise ProjectError(f"{output}: cannot write the report there")


def _is_stream(path: str) -> bool:
    """A device or a pipe, such as /dev/stdout, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def _interrupted_by_sigterm() -> Iterator[None]:
    """A cancelled CI job, too, saves what it has recorded."""
    if current_thread() is not main_thread():
        yield
        return
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def _rendered(report: Fields, format: str) -> str:
    if format == "html":
        from ..evaluate.page import as_html

        return as_html(report)
    if format == "junit":
        from ..evaluate.junit import as_junit

        return as_junit(report)
    return as_text(report) if format == "text" else as_json(report)


def _deliver(report: Fields, format: str, output: str) -> None:
    data = _rendered(report, format).encode()
    if not output:
        return click.echo(data, nl=False)
    if _is_stream(output):
        with open(output, "wb") as stream:
            stream.write(data)
    else:
        try:
            os.makedirs(os.path.dirname(os.path.abspath(output)), exist_ok=True)
            write_atomically(output, data, 0o600)
        except OSError:
            click.echo(as_text(report), err=True)  # The results have been paid for.
            raise
    click.echo(in_brief(report), err=True)
