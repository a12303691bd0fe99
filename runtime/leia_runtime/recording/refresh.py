"""Bringing a recording up to date: only the requests that have changed are sent."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import partial
from typing import cast

from ..host.credentials import REDACTED
from ..host.effects import Effect
from ..host.protocol import Kept, Request
from ..values.errors import LeiaError
from .reader import read_records
from .recorder import Recorder
from .records import EffectRecord, Entry, Record, Records
from .replay import Replay, Source
from .timeline import Within
from .writer import write_records


class Refresh(Replay):
    """Answers what a recording holds, in any order. `recorder` gets the new recording.

    Until a refresh of a file completes, what it has paid for stays in `NAME.refresh.partial.json`,
    from which the next one goes on.
    """

    def __init__(self, source: Source) -> None:
        path = os.fspath(source) if isinstance(source, (str, os.PathLike)) else None
        self.recorder = Recorder(path)
        self._progress = f"{os.path.abspath(path or '').removesuffix('.json')}.refresh.partial.json"
        if path is not None:
            files = [each for each in (self._progress, path) if os.path.exists(each)]
            latest = max(files, key=os.path.getmtime, default=None)
            source = read_records(latest) if latest else Records(covers_effects=True)
        super().__init__(source, any_order=True)
        self.path = path or ""
        # How many model requests were answered from the recording, and how many were not.
        self.kept = self.sent = 0
        self._kept_failures = 0
        # Whether the program was given REDACTED for a credential, and whether it came to need that.
        self._has_withheld = self._has_refused = False
        # This run has the real values, so a gap matches only what would be stored as that gap.
        self._ledger.fills = lambda old, new: self.recorder.secrets.from_request(new, ()) == old

    def __str__(self) -> str:
        return f"{self.kept} request(s) kept, {self.sent} sent"

    def successor(self) -> Refresh:
        """For a later run, with a recorder of its own. It has the records that are still unused."""
        later = copy(self)
        later.recorder, later.arrivals = Recorder(), self.arrivals and self._new_arrivals()
        later.kept = later.sent = later._kept_failures = 0
        return later

    def kept_reply(self, request: Request) -> Kept | None:
        at = self.find(request)
        with self._lock:
            if at is None:
                self.sent += 1
                return None
            self._count_kept(at)
        return partial(self._reply, at)

    def kept_outcome(
        self, effect: Effect, recorders: Iterable[Recorder], within: Within
    ) -> EffectRecord | None:
        """The entry that answers an effect, which then does not happen."""
        if (at := self.find(effect)) is None:
            return None
        entry = cast(EffectRecord, self._ledger.entries[at])
        self._has_withheld |= REDACTED in entry.outcome
        with self._lock:
            places = self._ledger.skip_within(at)
            for place in places:
                self._count_kept(place)
        for recorder in recorders:
            recorder.add_copies([self._ledger.entries[place] for place in places], within)
        self.arrive(at)
        return entry

    def check_sendable(self, effect: Effect) -> None:
        """Refuse to send REDACTED. To fetch the credential again might repeat a side effect."""
        texts = [str(effect.request)] if effect.kind == "mcp" else effect.sent
        if self._has_withheld and any(REDACTED in text for text in texts):
            self._has_refused = True
            raise LeiaError(
                f"cannot refresh: this {effect.kind} effect needs a credential that the recording "
                "does not hold. To get that again, add --live network or --live commands, which "
                "repeats all of those, or record again"
            )

    @property
    def has_failed(self) -> bool:
        """Whether a request that was to be sent got no reply."""
        if self._has_refused:
            return True
        replies = sum(record.exchange.error is None for record in self.recorder.records)
        unanswered = len(self.recorder.timeline.waiting)  # Of tasks that the run did not wait for.
        return replies + self._kept_failures + unanswered < self.kept + self.sent

    def save(self, complete: bool = True) -> str | None:
        """Write the file and give its path, if the run was `complete` and no request failed."""
        if not self.path:
            return None
        if complete and not self.has_failed:
            saved = self.recorder.save()
            with suppress(FileNotFoundError):
                os.unlink(self._progress)
            if saved == self.path:
                self.recorder.warn(f"refreshed {self.path}: {self}")
            return saved
        reason = "a request failed" if complete else "the run did not finish"
        note = f"{self.path} is unchanged, as {reason}: {self}"
        if self.sent:
            write_records(self._progress, Records(self._worth_keeping(), covers_effects=True))
            note += ". The next refresh will not pay for their replies again"
        self.recorder.warn(note)
        return None

    def _count_kept(self, at: int) -> None:
        if isinstance(entry := self._ledger.entries[at], Record):
            self.kept += 1
            self._kept_failures += entry.exchange.error is not None
            self._has_withheld |= REDACTED in str(entry.exchange.result.calls)

    def _worth_keeping(self) -> list[Entry]:
        """What this run got, but for its failures, and then what it did not come to ask for."""
        made = [
            each
            for each in self.recorder.records.entries
            if not (each.exchange.error if isinstance(each, Record) else each.error)
        ]
        return made + [
            each for at, each in enumerate(self._ledger.entries) if self._ledger.left[at]
        ]
