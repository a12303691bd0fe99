"""Opening a job's files: beginning it, or making sure that what is there can be resumed."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from . import BatchError
from .jobfile import RESTART, JobFile
from .results import Results
from .table import digest_of, separator_of


def lines_path(output: str) -> str:
    """Where the results are appended. A table is made from those, since its columns may grow."""
    return f"{output}.jsonl" if separator_of(output) else output


def changed(change: str, output: str) -> BatchError:
    return BatchError(
        f"{change} since {output} was started. Change it back to resume the job, or pass "
        f"--accept-changes to keep the results so far and go on. To begin again, choose another "
        "file with -o, or pass --restart."
    )


@contextmanager
def opened_results(
    output: str, rows: int, program: str, inputs: str, restart: bool
) -> Iterator[Results]:
    """The caller has still to compare the job's program and facts with its own."""
    lines = lines_path(output)
    for path in (output, lines):
        if os.path.exists(path) and not os.path.isfile(path):
            raise BatchError(f"{path} must be an ordinary file, so that the job can resume")
        if _has_text(path) and not restart and not os.path.exists(f"{output}.job"):
            raise BatchError(f"{path} exists, with no {output}.job. {RESTART}")
    with closing(JobFile(output)) as job:
        if restart or not _resumes(job, output, program, inputs):
            for path in filter(os.path.exists, {output, lines}):
                with open(path, "wb") as file:
                    os.fsync(file.fileno())
            job.begin(program, inputs)
        with closing(Results(lines, rows, job)) as results:
            yield results


def _resumes(job: JobFile, output: str, program: str, inputs: str) -> bool:
    lines = lines_path(output)
    if not (_has_text(output) or _has_text(lines)):
        # With no results, a job may still have spent tokens that its budget must count.
        with suppress(BatchError):
            job.load()
        is_same = (job.identity.get("program"), job.identity.get("inputs")) == (program, inputs)
        return is_same and os.path.exists(lines)
    job.load()
    if job.identity["inputs"] != inputs:
        what = "inputs" if job.identity["program"] == program else "program changed and its inputs"
        raise BatchError(f"the {what} changed since {output} was started. {RESTART}")
    if lines != output and _has_text(output) and digest_of(output) not in job.tables:
        if job.identity["version"] > 1 or os.path.exists(lines):
            raise BatchError(
                f"{output} was edited since this job wrote it. Move it away, and it is written "
                f"again from {lines}."
            )
        os.replace(output, lines)  # Version 1 wrote lines of JSON under any name.
    return True


def _has_text(path: str) -> bool:
    return os.path.exists(path) and os.path.getsize(path) > 0
