"""How far a run has come, in rows and in cases."""

from collections import Counter
from threading import Lock

from ..run.progress import ProgressLine
from .rows.running import Row


class Progress:
    """Rows report from any thread. Their total is known only if they were queued."""

    def __init__(self, line: ProgressLine, label: str, cases: int) -> None:
        self.line, self._label, self._cases = line, f"{label}: " if label else "", cases
        self._counts: Counter[str] = Counter()
        self._lock, self._is_open = Lock(), line.is_live

    def expect_row(self) -> None:
        with self._lock:
            self._counts["queued"] += 1

    def end_row(self, row: Row) -> None:
        if not row.has_children:
            self._add(rows=1, failed_rows=row.status == "failed")

    def end_case(self, has_failed: bool) -> None:
        self._add(cases=1, failed_cases=has_failed)

    def show(self) -> None:
        self._add()

    def close(self) -> None:
        """A row of a case that timed out may still end after this."""
        with self._lock:
            self._is_open = False
            self.line.hide()

    def _add(self, **more: int) -> None:
        with self._lock:
            if not self._is_open:
                return
            counts = self._counts
            counts.update(more)
            done, total, rows = counts["cases"], self._cases, counts["rows"]
            status = f"{done}/{total} cases, {counts['failed_cases']:d} failed"
            if rows:
                is_known = rows <= counts["queued"]
                of_total = f"/{counts['queued']:,}" * is_known
                status = f"{rows:,}{of_total} rows, {counts['failed_rows']:,} failed; {status}"
                if is_known:
                    done, total = done + rows, total + counts["queued"]
            self.line.show(done, total, self._label + status)
