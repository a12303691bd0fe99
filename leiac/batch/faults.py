"""Tells a fault of one row from one that would fail them all."""

from .progress import describe
from .records import Record
from .runner import Finished

_OF_THE_JOB = ("setup", "unbound")
# Failures that a run of like ones would show to be the provider's.
_DOUBTFUL = ("request", "provider", "deadline")
_MOST_HELD = 100


class Breaker:
    """Holds back failures that may be the job's, so that a resumed job runs those rows again."""

    def __init__(self) -> None:
        self._held: list[Record] = []
        # Why the job must stop, once it must.
        self.verdict = ""

    def admit(self, record: Record, finished: Finished) -> list[Record]:
        """The records to write now."""
        error, is_paid = record.get("error"), record["usage"]["tokens"] > 0
        diagnosis = finished.diagnosis
        if error is None:
            return [*self.release(), record] if record["usage"]["calls"] else [record]
        is_refused = error["kind"] == "auth" and diagnosis == "unchecked"
        is_outage = is_refused or diagnosis == "down" or error.get("status") == 402
        if is_outage or error["kind"] in _OF_THE_JOB:
            self.verdict = self.verdict or describe(error)
            # Tools that ran must not run again unasked.
            return [record] if is_outage and finished.called_tools else []
        if diagnosis != "unchecked":
            return [*self.release(), record]
        if is_paid or error["kind"] not in _DOUBTFUL:
            return [record]
        self._held.append(record)
        # So many with no check among them failed before they sent anything.
        return self.release() if len(self._held) > _MOST_HELD else []

    def release(self) -> list[Record]:
        """The failures held back, if they turned out to be the rows' own."""
        held, self._held = self._held, []
        return [] if self.verdict else held
