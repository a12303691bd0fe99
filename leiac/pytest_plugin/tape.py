"""The recording of one pytest test."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

import pytest

from leia_runtime import Host, Recorder, RecordingError, Replay
from leia_runtime.tooling import Event, Records, Refresh, read_records, write_records

from ..evaluate.outage import is_provider_error, outage
from ..review.recordings import recording_of
from . import MARKER, SEEN

_MARKER_OPTIONS = ("mask", "replay_tools", "live")


def recording_of_test(item: pytest.Item) -> Path:
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return recording_of(item.path, ".".join([*classes, item.name]))


class Tape:
    """Replays, records or refreshes the recording at `path`. A `source` is read in its place.

    Unless the recording is `required`, a test that calls no model can do without.
    """

    def __init__(
        self, item: pytest.Item, path: Path, source: Path | None = None, *, required: bool
    ) -> None:
        self._item, self._path, self._source = item, path, source or path
        self._required, self._turns = required, 0
        self._errors: list[str] = []
        try:
            options = self._recording() | _marked_options(item)
            self.host = Host(trace=self._hear, trace_content=True, **options)
        except RecordingError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        except (TypeError, ValueError, re.error) as error:
            raise pytest.fail.Exception(f"marker {MARKER}: {error}", pytrace=False) from None

    def _recording(self) -> dict[str, Any]:
        path, source = self._path, self._source
        if self._item.config.getoption("leia_record"):
            return {"record": Recorder(path)}
        if self._item.config.getoption("leia_refresh"):
            if source != path:
                write_records(path, read_records(source))
            return {"refresh": Refresh(path)}
        # A test that must fail for want of a recording had better send nothing first.
        replay = Replay(source if source.exists() else Records(covers_effects=self._required))
        replay.command = self._command
        return {"replay": replay}

    def _command(self) -> str:
        test = f"{self._shown(self._item.path)}::{self._item.nodeid.partition('::')[2]}"
        return f"pytest {shlex.quote(test)} --leia-record"

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self._item.config.invocation_params.dir)

    def _hear(self, event: Event) -> None:
        self._turns += event["type"] == "turn_end"
        if is_provider_error(event):
            self._errors.append(event.get("message", ""))

    def problem(self, finished: bool) -> str | None:
        """Why the test must fail, whatever it made of its errors."""
        replay, refresh = self.host.replay, self.host.refresh
        if replay is None:
            # A failure that a refresh kept from the recording is no outage.
            is_live = refresh is None or refresh.has_failed
            return outage(self._turns, self._errors) if is_live else None
        if not replay.path and (self._required or replay.faults):
            place = self._shown(self._path)
            return f"There is no recording at {place}. To make one: {self._command()}"
        failure = replay.failure(finished)
        return str(failure) if failure else None

    def save(self, passed: bool) -> None:
        recorder, refresh = self.host.recorder, self.host.refresh
        if refresh:
            self._item.config.stash[SEEN].refreshed.update(kept=refresh.kept, sent=refresh.sent)
        is_wanted = (passed and self._required) or self._source.exists()
        if not (recorder and (recorder.records.entries or is_wanted)):
            return
        notes: list[str] = []
        recorder.warn = notes.append
        if (refresh or recorder).save(complete=passed) != str(self._path):
            for note in notes:
                self._item.warn(pytest.PytestWarning(note))


def _marked_options(item: pytest.Item) -> dict[str, Any]:
    """The nearest marker decides, but the masks of a module, a class and a test add up."""
    options: dict[str, Any] = {}
    masks: list[Any] = []
    for marker in item.iter_markers(MARKER):
        if marker.args or marker.kwargs.keys() - _MARKER_OPTIONS:
            raise TypeError(f"it takes only the keywords {', '.join(_MARKER_OPTIONS)}")
        mask = marker.kwargs.get("mask", ())
        masks += [mask] if isinstance(mask, (str, re.Pattern)) else mask
        options = {**marker.kwargs, **options}
    return options | {"mask": masks}
