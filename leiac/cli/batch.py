"""`leiac batch`."""

import os
import re
from typing import Any

import click

from ..batch.dispatch import Settings, run_batch
from ..batch.job import Job, read_sources
from ..batch.output import lines_path
from ..project.sources import is_source
from .collecting import seldom_collecting

_FILE = click.Path(exists=True, dir_okay=False)
_SECONDS_IN = {"s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hour": 3600}


def _rate(ctx: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    """Requests a second."""
    if text is None:
        return None
    found = re.fullmatch(rf"([0-9]*\.?[0-9]+)/({'|'.join(_SECONDS_IN)})", text)
    if not found or not float(found[1]):
        raise click.BadParameter("give a number above 0 and its unit, as in 5/s, 300/min or 900/h")
    return float(found[1]) / _SECONDS_IN[found[2]]


@click.command()
@click.argument("file", type=_FILE)
@click.option("--inputs", required=True, type=_FILE, help="The rows, as JSONL, CSV or TSV.")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False),
    help="The results: a table if the name ends in .csv or .tsv, and otherwise JSONL.",
)
@click.option("--agent", metavar="NAME", help="The agent to run, if FILE is Leia.")
@click.option(
    "--file-column",
    "file_columns",
    metavar="NAME",
    multiple=True,
    help="A column that holds paths of images or PDFs. May be repeated.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 4096),
    default=Settings().concurrency,
    show_default=True,
    help="How many rows run at once.",
)
@click.option(
    "--rate", metavar="N/UNIT", callback=_rate, help="Limit model requests: 5/s, 300/min."
)
@click.option(
    "--token-budget", type=click.IntRange(1), help="Stop once the job has used this many tokens."
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 1e9, min_open=True),
    help="The time limit of one row. For lmai the default is 60.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the rows on this Dask cluster.")
@click.option("--retry-failed", is_flag=True, help="Run again the rows that failed earlier.")
@click.option("--restart", is_flag=True, help="Discard the results so far.")
@click.option(
    "--accept-changes",
    is_flag=True,
    help="Go on though the program, a model or a file has changed.",
)
@click.option("--allow-stub", is_flag=True, help="Let lmai's echo stub answer if nothing else can.")
def command(
    file: str,
    inputs: str,
    output: str,
    agent: str | None,
    file_columns: tuple[str, ...],
    timeout: float | None,
    allow_stub: bool,
    **settings: Any,
) -> None:
    """Run an lmai script, or a Leia agent, once for each row of a file.

    If the job is stopped or killed, the same command resumes it.
    """
    if not is_source(file):
        raise click.UsageError(f"{file} is not a source: its name must end in .leia or .lmai")
    if file.lower().endswith(".lmai"):
        if agent:
            raise click.UsageError("--agent is for Leia files")
    elif not agent:
        raise click.UsageError("Name the agent to run, with --agent.")
    elif allow_stub:
        raise click.UsageError("--allow-stub is for lmai scripts")
    job = Job(read_sources(file), agent, timeout, allow_stub, tuple(sorted({*file_columns})))
    for path in (inputs, *(path for _, path, _ in job.sources)):
        for written in filter(os.path.exists, (output, lines_path(output))):
            if os.path.samefile(written, path):
                raise click.UsageError(f"-o would overwrite {path}, which this job reads")
    with seldom_collecting():
        raise SystemExit(run_batch(job, inputs, output, Settings(**settings)))
