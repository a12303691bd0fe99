"""The recording of one pytest test."""

import os
import re
import shlex
from zlib import crc32

import pytest

from leia_runtime import Host, Recorder, RecordingError, Replay
from leia_runtime.tooling import Event

from .outage import is_provider_error, outage


class Tape:
    """Replays `recordings/FILE/NAME.records.json` beside the test's file, or records it."""

    def __init__(self, item: pytest.Item, name: str) -> None:
        safe = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-")[:150]
        if safe != name:
            safe += f"-{crc32(name.encode(errors='replace')):08x}"
        self.path = item.path.parent / "recordings" / item.path.stem / f"{safe}.records.json"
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
                self.replay = Replay(self.path if self.path.exists() else [])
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
        if self.recorder and (self.recorder.records or (passed and required) or self.path.exists()):
            self.recorder.save(complete=passed)
