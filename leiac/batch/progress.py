"""What a job says on stderr while it runs."""

from time import monotonic

from ..run.progress import ProgressLine
from .records import Record
from .results import Results

_FAILURES_SHOWN = 5


class Progress:
    """A bar on a terminal. In a log, a line every ten seconds."""

    def __init__(self, results: Results) -> None:
        self._results, self._resumed_at = results, results.done
        self.line = ProgressLine()
        self._started = self._drawn = monotonic()
        self._failures = 0

    def say(self, text: str) -> None:
        self.line.write(f"{text}\n")

    def failure(self, record: Record) -> None:
        self._failures += 1
        if self._failures <= _FAILURES_SHOWN:
            error = record["error"]
            line = f" (line {error['line']})" if "line" in error else ""
            self.say(f"row {record['row']}{line} failed: {describe(error)}")

    def update(self) -> None:
        if monotonic() - self._drawn < (0.1 if self.line.is_live else 10):
            return
        self._drawn = monotonic()
        if not self.line.is_live:
            return self.say(self.status())
        self.line.show(self._results.done, self._results.rows, self.status())

    def status(self) -> str:
        results = self._results
        rate = (results.done - self._resumed_at) / max(monotonic() - self._started, 1e-3)
        parts = [
            f"{results.done:,}/{results.rows:,} rows",
            f"{rate:,.1f} rows/s",
            f"{results.tokens:,} tokens",
            *([f"cost {results.cost:,.4f}"] if results.cost else []),
            f"{results.failed:,} failed",
            *([f"{results.paused:,} paused"] if results.paused else []),
        ]
        if rate and results.done < results.rows:
            minutes, seconds = divmod(round((results.rows - results.done) / rate), 60)
            parts.append(f"{minutes}:{seconds:02} left")
        return ", ".join(parts)


def describe(error: Record) -> str:
    """An error on one line, with no character that could drive a terminal."""
    text = f"{error['place']}: {error['message']}" if "place" in error else error["message"]
    text += f" (hint: {error['hint']})" if "hint" in error else ""
    return "".join(each if each.isprintable() else " " for each in text[:2000])
