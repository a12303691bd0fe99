"""`--refresh`: recording again, where the old recording answers the requests that are unchanged."""

import os
from collections.abc import Sequence
from typing import Any

from leia_runtime import RecordingError
from leia_runtime.tooling import Records, Refresh, partial_path, read_records, write_records

from ..review.recordings import FOLDER
from . import Fields
from .casefiles import joined
from .cases import CaseResult
from .discovery import Case
from .fixtures import Live, Recording
from .own_recordings import own_recordings
from .schema import finding


class Refreshing(Recording):
    def __init__(self, path: str, found: Sequence[Case], selected: Sequence[Case]) -> None:
        super().__init__(path, found, selected, "refresh")
        self._refreshes: list[Refresh] = []
        self._shared: Refresh | None = None
        exists = os.path.exists(path)
        self._old = self._folder.whole() if exists else Records(covers_effects=True)
        self._is_by_case = exists and joined(self._folder.files) == self._old
        # A run that could not be saved has left there the replies that it paid for.
        left = partial_path(path)
        if exists and os.path.exists(left) and os.path.getmtime(left) > os.path.getmtime(path):
            paid = [each for each in read_records(left) if each.exchange.error is None]
            self._old = Records([*paid, *self._old.entries], self._old.covers_effects)
            self._is_by_case = False

    def host_options(self, case: Case) -> dict[str, Any]:
        if self._is_by_case and case in self._folder.owned:
            refresh = Refresh(self._folder.records_of(case))
        else:  # The whole file is indexed once, for all such cases.
            refresh = self._shared = (
                self._shared.successor() if self._shared else Refresh(self._old)
            )
        self._refreshes.append(refresh)
        self._recorders[case] = refresh.recorder
        return {"refresh": refresh}

    def finish(self, outcomes: dict[Case, CaseResult], is_whole: bool) -> list[Fields]:
        failures = _failures(self._refreshes, self.notes)
        findings = super().finish(outcomes, is_whole and not failures)
        self.fields["replayed_turns"] = sum(each.kept for each in self._refreshes)
        return findings + failures


class RefreshingOwn(Live):
    """Each block's own recording."""

    def __init__(self, found: Sequence[Case], selected: Sequence[Case], label: str) -> None:
        super().__init__()
        self._recordings = own_recordings(found, label)
        self._refreshes = {case: self._refresh_of(case) for case in selected}
        self.fields = {"mode": "refresh", "record_path": FOLDER}

    def _refresh_of(self, case: Case) -> Refresh:
        path, source = self._recordings[case]
        if path != source:
            write_records(path, read_records(source))
        refresh = Refresh(path)
        refresh.recorder.warn = self.notes.append
        return refresh

    def host_options(self, case: Case) -> dict[str, Any]:
        return {"refresh": self._refreshes[case]}

    def finish(self, outcomes: dict[Case, CaseResult], is_whole: bool) -> list[Fields]:
        refreshes = self._refreshes.values()
        findings = super().finish(outcomes, is_whole) + _failures(list(refreshes), self.notes)
        self.fields["replayed_turns"] = sum(each.kept for each in refreshes)
        self.fields["recorded_turns"] = sum(len(each.recorder.records) for each in refreshes)
        for case, refresh in self._refreshes.items():
            outcome = outcomes.get(case)
            if refresh.recorder.records.entries or (outcome and refresh.records.entries):
                try:
                    refresh.save(complete=bool(outcome and (outcome.turns or not outcome.findings)))
                except RecordingError as error:
                    findings.append(finding("io_error", str(error)))
        return findings


def _failures(refreshes: list[Refresh], notes: list[str]) -> list[Fields]:
    """Notes what was kept and sent. A request that failed leaves a recording out of date."""
    kept, sent = sum(each.kept for each in refreshes), sum(each.sent for each in refreshes)
    notes.append(f"refresh: {kept} request(s) kept, {sent} sent")
    message = "a request failed, so its recording was not refreshed"
    return [finding("llm_refresh_failed", message)] * any(each.has_failed for each in refreshes)
