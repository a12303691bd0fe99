"""Tells a fault of one row from one that would fail them all."""

from .progress import describe
from .results import Record

_RUN_OF_FAILURES = 20


class Breaker:
    """Holds back failures that may be the job's, so that a resumed job runs those rows again."""

    def __init__(self, ever_answered: bool) -> None:
        self._ever_answered = ever_answered
        self._held: list[Record] = []
        self._run = 0
        self._last_message = ""
        # Why the job must stop, once it must.
        self.verdict = ""

    def admit(self, record: Record) -> list[Record]:
        """The records to write now."""
        error = record.get("error")
        self._ever_answered |= record["usage"]["calls"] > 0
        if error is not None and self._is_fatal(error):
            self.verdict = self.verdict or describe(error)
            return []
        if error is None or not self._is_suspect(error):
            return [*self.release(), record] if record["usage"]["calls"] else [record]
        alike = error["kind"] != "request" or error["message"] == self._last_message
        earlier = [] if alike else self.release()
        self._run, self._last_message = self._run + 1, error["message"]
        if self._run >= _RUN_OF_FAILURES and not self.verdict:
            self.verdict = f"{self._run} rows in a row failed: {describe(error)}"
        if record["usage"]["tokens"]:  # It must not be paid for again.
            return [*earlier, record]
        self._held.append(record)
        return earlier

    def release(self) -> list[Record]:
        """The failures held back, if they turned out to be the rows' own."""
        held, self._held, self._run = self._held, [], 0
        return [] if self.verdict else held

    def _is_fatal(self, error: Record) -> bool:
        status = error.get("status")
        if status in (403, 404):  # Some providers refuse a single prompt with these.
            return not self._ever_answered
        return status in (401, 402) or error["kind"] in ("auth", "setup", "unbound")

    def _is_suspect(self, error: Record) -> bool:
        """An outage, or a request that the provider has refused every time."""
        if error["kind"] in ("network", "rate_limit"):
            return True
        return error["kind"] in ("request", "provider", "deadline") and not self._ever_answered
