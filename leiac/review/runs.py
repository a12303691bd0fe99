"""One replayed run in this process, with all that it sent, traced and printed."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from leia_runtime import Host, Recorder, Replay, ReplayError
from leia_runtime.tooling import Record, RunSettings, UsageError

from ..project.programs import LoadedScript
from ..run.leftovers import process_restored
from ..run.runner import run

DEFAULT_SECONDS = 60
NO_SIDE_EFFECTS = dict.fromkeys(["file_write", "network", "process", "shell"], False)
_ADDRESS = re.compile(r"\b(table|function|channel|coroutine|agent): 0x[0-9a-f]+")


class ReplayedRun(NamedTuple):
    # In the order of a recording, which does not depend on how tasks were scheduled.
    records: list[Record]
    events: list[dict[str, Any]]
    printed: str
    # Why the program did not end well, and where. Each is empty if there is nothing to say.
    failure: str
    place: str
    # A line to put after the failure, with its line break.
    hint: str
    # How the run differed from its recording.
    drift: ReplayError | None


def recording_for(source: str) -> str:
    """Where a source's recording is by convention: NAME.records.json, beside it."""
    return f"{os.path.splitext(source)[0]}.records.json"


def replayed_run(
    script: LoadedScript, settings: RunSettings, capabilities: dict[str, bool] | None = None
) -> ReplayedRun:
    """No request goes live. One that has changed gets the reply that was recorded in its place."""
    replay = Replay(settings.replay or [], lenient=True)
    replay.command = settings.command_to_record
    recorder = Recorder()
    events: list[dict[str, Any]] = []
    host = Host(
        replay=replay,
        live=settings.live,
        record=recorder,
        trace=events.append,
        capabilities=capabilities,
    )
    limited = settings._replace(timeout=settings.timeout or DEFAULT_SECONDS)
    with process_restored(), empty_input():
        _, failure, output = run(script.runnable(), limited, host)
    message = place = hint = ""
    if failure and isinstance(failure.error, UsageError):
        raise failure.error
    if failure and failure.status:
        message, place = without_addresses(failure.message), str(failure.place or "")
        hint = f"\n  hint: {failure.hint}" if failure.hint else ""
    printed, drift = without_addresses(output), replay.failure(finished=not message)
    # Effects that the recording does not cover have really happened, and vary from run to run.
    records = recorder.records if replay.records.covers_effects else list(recorder.records)
    return ReplayedRun(records, events.copy(), printed, message, place, hint, drift)


@contextmanager
def empty_input() -> Iterator[None]:
    stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO())
    try:
        yield
    finally:
        sys.stdin = stdin


def without_addresses(text: str) -> str:
    """A printed table or function shows its address, which differs from run to run."""
    return _ADDRESS.sub(r"\1: 0x...", text) if ": 0x" in text else text
