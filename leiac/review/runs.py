"""One replayed run in this process, with all that it sent, traced and printed."""

import io
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from contextvars import copy_context
from typing import Any, NamedTuple

from leia_runtime.application.host import Host
from leia_runtime.program.run import RunContext, Settings, Using
from leia_runtime.recording.recorder import Recorder
from leia_runtime.recording.records import Record
from leia_runtime.recording.replay import Replay, ReplayError
from leia_runtime.report.stack import stack_of
from leia_runtime.running.options import command_to_record
from leia_runtime.running.script import OutOfTime, UsageError
from leia_runtime.values.faults import error_text

from ..project.ending import run_to_end
from ..project.programs import Script

DEFAULT_SECONDS = 60
_ADDRESS = re.compile(r"\b(table|function|channel|coroutine|agent): 0x[0-9a-f]+")


class Run(NamedTuple):
    # In the order of a recording, which does not depend on how tasks were scheduled.
    records: list[Record]
    events: list[dict[str, Any]]
    printed: str
    # Why the program did not end well, and where. Each is empty if there is nothing to say.
    failure: str
    place: str
    # How the run differed from its recording.
    drift: ReplayError | None


def recording_for(source: str) -> str:
    """Where a source's recording is by convention: NAME.records.json, beside it."""
    return f"{os.path.splitext(source)[0]}.records.json"


def replayed_run(
    script: Script, options: Settings, capabilities: dict[str, bool] | None = None
) -> Run:
    """No request goes live. One that has changed gets the reply that was recorded in its place."""
    replay = Replay(options.replay or [], lenient=True)
    replay.command = lambda: command_to_record(options)
    recorder, printed = Recorder(), io.StringIO()
    events: list[dict[str, Any]] = []
    seconds = options.timeout or DEFAULT_SECONDS

    def run() -> None:
        host = Host(replay=replay, record=recorder, trace=events.append, capabilities=capabilities)
        program = script.new_program()
        with Using(options._replace(output=printed), RunContext(program)), host:
            run_to_end(program, lambda: script.run(program), seconds)

    failure = place = ""
    try:
        with _process_restored():
            copy_context().run(run)
    except (KeyboardInterrupt, UsageError):
        raise
    except BaseException as raised:
        places = [raised.place] if isinstance(raised, OutOfTime) else stack_of(raised)
        failure, place = _describe(raised), str(next(filter(None, places), ""))
    text, drift = without_addresses(printed.getvalue()), replay.failure(finished=not failure)
    return Run(recorder.records, events.copy(), text, without_addresses(failure), place, drift)


def _describe(raised: BaseException) -> str:
    if isinstance(raised, SystemExit):
        return f"exit status {raised.code}" if raised.code else ""
    return error_text(raised) if isinstance(raised, Exception) else "the run did not end in time"


def without_addresses(text: str) -> str:
    """A printed table or function shows its address, which differs from run to run."""
    return _ADDRESS.sub(r"\1: 0x...", text)


@contextmanager
def _process_restored() -> Iterator[None]:
    """Give a run an empty standard input, and undo what it does to the process."""
    stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO())
    try:
        with chdir(os.curdir), environment(os.environ):
            yield
    finally:
        sys.stdin = stdin


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """These are the process's only variables, for the time of the block."""

    def become(wanted: Mapping[str, str]) -> None:
        for name in os.environ.keys() - wanted.keys():
            del os.environ[name]
        os.environ.update(wanted)

    before = dict(os.environ)
    become(dict(variables))
    try:
        yield
    finally:
        become(before)
