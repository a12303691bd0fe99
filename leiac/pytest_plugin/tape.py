"""The recording of one pytest test."""

import os
import shlex
from pathlib import Path

import pytest

from leia_runtime import Host, Recorder, RecordingError, Replay
from leia_runtime.tooling import Event

from ..evaluate.outage import is_provider_error, outage
from ..review.recordings import recording_of


def recording_of_test(item: pytest.Item) -> Path:
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return recording_of(item.path, ".".join([*classes, item.name]))


class Tape:
    """Replays a test's recording, or records it at `path`. A `source` is read in its place."""

    def __init__(self, item: pytest.Item, path: Path, source: Path | None = None) -> None:
        self.path, self._source = path, source or path
        self._shown = os.path.relpath(self.path, item.config.invocation_params.dir)
        file = os.path.relpath(item.path, item.config.invocation_params.dir)
        test = shlex.quote(f"{file}::{item.nodeid.partition('::')[2]}")
        self._command = f"pytest {test} --leia-record"
        self._turns = 0
        self._errors: list[str] = []
        self.replay: Replay | None = None
        self.recorder: Recorder | None = None
        try:
            if item.config.getoption("leia_record"):
                self.recorder = Recorder(self.path)
                self.recorder.warn = lambda text: item.warn(pytest.PytestWarning(text))
            else:
                self.replay = Replay(self._source if self._source.exists() else [])
                self.replay.command = lambda: self._command
        except RecordingError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def host(self) -> Host:
        return Host(replay=self.replay, record=self.recorder, trace=self._hear, trace_content=True)

    def _hear(self, event: Event) -> None:
        self._turns += event["type"] == "turn_end"
        if is_provider_error(event):
            self._errors.append(event.get("message", ""))

    def problem(self, finished: bool, required: bool) -> str | None:
        """Why the test must fail, whatever it made of its errors."""
        if self.replay is None:
            return outage(self._turns, self._errors)
        if not self.replay.path and (required or self.replay.faults):
            return f"There is no recording at {self._shown}. To make one: {self._command}"
        failure = self.replay.failure(finished)
        return str(failure) if failure else None

    def save(self, passed: bool, required: bool) -> None:
        is_wanted = (passed and required) or self._source.exists()
        if self.recorder and (self.recorder.records.entries or is_wanted):
            self.recorder.save(complete=passed)
