"""Who answers the cases of a run: live providers, a replay, or live providers and a recorder."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from leia_runtime import Recorder, RecordingError, Replay
from leia_runtime.tooling import Record

from ..project import ProjectError
from ..review.recordings import FOLDER
from . import Fields
from .casefiles import CaseFolder, joined
from .cases import CaseResult
from .discovery import Case
from .drift.findings import drift_finding
from .outage import outage
from .own_recordings import own_recordings
from .schema import finding


class Live:
    """Also the interface of the other two. `fields` and `notes` go into the report."""

    def __init__(self) -> None:
        self.fields: Fields = {}
        self.notes: list[str] = []

    def host_options(self, case: Case) -> dict[str, Any]:
        """Called as each case starts."""
        return {}

    def finish(self, outcomes: dict[Case, CaseResult], is_whole: bool) -> list[Fields]:
        """The findings. A run is whole unless it was interrupted or a file was broken."""
        errors = [message for each in outcomes.values() for message in each.provider_errors]
        message = outage(sum(each.turns for each in outcomes.values()), errors)
        return [finding("llm_provider_failed", message)] if message else []


class Replaying(Live):
    def __init__(self, path: str, found: Sequence[Case], selected: Sequence[Case]) -> None:
        super().__init__()
        self._path = path
        self.notes.append(f"llm replay loaded from {path}")
        self._first_faults: dict[Case, int] = {}
        self._replays: dict[Case, Replay] = {}
        self._shared: Replay | None = None
        self._must_finish = True

        folder, is_filtered = CaseFolder(path, found), len(selected) < len(found)
        if is_filtered:
            folder.read()
        else:
            with suppress(RecordingError):
                folder.read()
        records = folder.whole()
        if folder.files and (is_filtered or (not folder.strays and _agrees(folder, records))):
            # With records of its own, a case that fails early cannot misalign the later ones.
            _refuse_doubt(folder, selected)
            self._split(folder, selected)
            if is_filtered:
                self.notes.append(f"the filtered cases replay their files in {folder.path}")
        else:
            self._shared = Replay(records, any_order=is_filtered)
            self._shared.path, self._must_finish = path, not is_filtered
            if is_filtered:
                self.notes.append(f"there is no {folder.path}, so any equal record answers")

    def _split(self, folder: CaseFolder, selected: Sequence[Case]) -> None:
        turn = 0
        for case in selected:
            replay = self._replays[case] = Replay(folder.records_of(case), first_turn=turn)
            replay.path = self._path
            turn += len(replay.records)

    def host_options(self, case: Case) -> dict[str, Any]:
        replay = self._shared or self._replays[case]
        self._first_faults[case] = len(replay.faults)
        return {"replay": replay}

    def finish(self, outcomes: dict[Case, CaseResult], is_whole: bool) -> list[Fields]:
        findings: list[Fields] = []
        starts = list(self._first_faults.values())
        for at, (case, start) in enumerate(self._first_faults.items(), 1):
            end = starts[at] if self._shared and at < len(starts) else None
            faults = (self._shared or self._replays[case]).faults[start:end]
            findings += [drift_finding(case, fault, outcomes.get(case)) for fault in faults]
        replays = [self._shared] if self._shared else list(self._replays.values())
        used, left = sum(each.cursor for each in replays), sum(each.remaining for each in replays)
        left *= self._must_finish
        self.fields = {"mode": "replay", "replay_path": self._path, "replayed_turns": used}
        self.fields["loaded_turns"] = sum(len(each.records) for each in replays)
        self.fields["remaining_turns"] = left
        if left:
            message = f"llm replay left {left} unconsumed turn(s)"
            owners = [f"  {r.remaining} of {c.id}" for c, r in self._replays.items() if r.remaining]
            rendered = "\n".join([message, *owners]) if owners else ""
            more = {"path": self._path, "details": {"remaining_turns": left}, "rendered": rendered}
            findings.append(finding("llm_replay_unconsumed", message, "error", **more))
        elif self._must_finish:
            for effect in filter(None, (replay.leftovers() for replay in replays)):
                more = {"path": self._path, "details": {"remaining_turns": 0}}
                findings.append(finding("llm_replay_unconsumed", effect.message, "error", **more))
        return findings


class ReplayingOwn(Replaying):
    """Each block from its own recording. One that has none may call no model."""

    def __init__(self, found: Sequence[Case], selected: Sequence[Case], label: str) -> None:
        Live.__init__(self)
        self._path, self._shared, self._must_finish, self._first_faults = FOLDER, None, True, {}
        recordings = own_recordings(found, label)
        sources = {case: recordings[case].source for case in selected}
        self._replays = {case: Replay(at if at.exists() else []) for case, at in sources.items()}
        missing = (
            f"{case.id} has no recording at {at}" for case, at in sources.items() if not at.exists()
        )
        self.notes += ["each block replays its own recording", *missing]


class RecordingOwn(Live):
    """Each block to its own recording."""

    def __init__(self, found: Sequence[Case], selected: Sequence[Case], label: str) -> None:
        super().__init__()
        self._recordings = own_recordings(found, label)
        self._recorders = {case: Recorder(self._recordings[case].path) for case in selected}
        self.fields = {"mode": "record", "record_path": FOLDER}
        self.notes.append("each block's llm turns will be recorded to its own recording")

    def host_options(self, case: Case) -> dict[str, Any]:
        return {"record": self._recorders[case]}

    def finish(self, outcomes: dict[Case, CaseResult], is_whole: bool) -> list[Fields]:
        findings = super().finish(outcomes, is_whole)
        self.fields["recorded_turns"] = sum(len(each.records) for each in self._recorders.values())
        for case, recorder in self._recorders.items():
            outcome, recorder.warn = outcomes.get(case), self.notes.append
            if recorder.records.entries or (outcome and self._recordings[case].source.exists()):
                try:
                    saved = recorder.save(complete=bool(outcome and not _is_spoiled(outcome)))
                except RecordingError as error:
                    findings.append(finding("io_error", str(error)))
                    continue
                if outcome and "llm" in outcome.entry:
                    outcome.entry["llm"]["record_path"] = saved
        return findings


class Recording(Live):
    def __init__(
        self, path: str, found: Sequence[Case], selected: Sequence[Case], mode: str
    ) -> None:
        super().__init__()
        self._path, self._whole = path, Recorder(path)
        self._whole.warn = self.notes.append
        self._recorders: dict[Case, Recorder] = {}
        self._folder = folder = CaseFolder(path, found)
        self._keeps_others = len(selected) < len(found)
        self.fields = {"mode": mode, "record_path": path}
        self.notes.append(f"llm turns will be recorded to {path}")
        if os.path.lexists(folder.path) and not os.path.isdir(folder.path):
            raise ProjectError(f"{folder.path} must be a folder, for the records of each case")
        if not self._keeps_others:
            with suppress(RecordingError):  # What is damaged is about to be replaced.
                folder.read()
            return
        folder.read()
        _refuse_doubt(folder, selected)
        if os.path.isfile(path) and os.path.getsize(path) and not _agrees(folder, folder.whole()):
            raise ProjectError(
                f"cannot keep the other cases' records: {folder.path} is missing or does not agree "
                f"with {path}. Record once without --filter."
            )

    def host_options(self, case: Case) -> dict[str, Any]:
        return {"record": self._recorders.setdefault(case, Recorder())}

    def finish(self, outcomes: dict[Case, CaseResult], is_whole: bool) -> list[Fields]:
        folder = self._folder
        made = {case: recorder.records for case, recorder in self._recorders.items()}
        self.fields["recorded_turns"] = sum(map(len, made.values()))
        for case, outcome in outcomes.items():
            if _is_spoiled(outcome) and _has_reply(folder.records_of(case)):
                self.notes.append(f"{case.id} got no reply, and would lose those recorded earlier")
                is_whole = False
        owned = folder.updated(made, self._keeps_others)
        files = [*owned.values(), *(folder.strays if self._keeps_others else ())]
        files.sort(key=lambda file: (file.number, file.slug))
        whole = joined(files if self.fields["recorded_turns"] or is_whole else [])
        try:
            if is_saved := bool(made) and self._whole.save(is_whole, whole) == self._path:
                folder.write(files)
        except (RecordingError, OSError) as error:  # The results have been paid for all the same.
            return [finding("io_error", str(error)), *super().finish(outcomes, is_whole)]
        if is_saved:
            self.fields["golden_updated"] = self.fields["mode"] == "update_golden"
            for case, outcome in outcomes.items():
                if made[case] and "llm" in outcome.entry:
                    outcome.entry["llm"]["record_path"] = os.path.join(
                        folder.path, owned[case].name
                    )
        return super().finish(outcomes, is_whole)


def _is_spoiled(outcome: CaseResult) -> bool:
    """Whether it failed with no reply, and so not on what a model said."""
    return bool(outcome.provider_errors or outcome.findings) and not outcome.turns


def _has_reply(records: list[Record]) -> bool:
    return any(record.exchange.error is None for record in records)


def _agrees(folder: CaseFolder, records: list[Record]) -> bool:
    return joined(folder.files) == records


def _refuse_doubt(folder: CaseFolder, selected: Sequence[Case]) -> None:
    for case in filter(folder.doubtful.__contains__, selected):
        raise ProjectError(
            f"cannot tell which file in {folder.path} belongs to {case.id}, as several cases have "
            "that name. Give the paths that were recorded, or record without --filter."
        )
