"""A job from start to end: hands out the unfinished rows, and writes each result as it comes."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

from leia_runtime.tooling import STUB_WARNING

from ..run.pool import Pool
from . import BatchError
from .cluster import DaskWorkers
from .faults import Breaker
from .job import Job, RowRunner
from .metering import Meter
from .pacing import Allowance, Pacer, at_gate
from .progress import Progress
from .results import Record, Results
from .rows import Row, RowFile

_TICK_SECONDS = 0.2
_STOPPING_SIGNALS = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}


class Settings(NamedTuple):
    """What may differ between a job's first run and its resumption."""

    concurrency: int = 8
    rate: float | None = None
    token_budget: int | None = None
    scheduler: str | None = None
    retry_failed: bool = False
    restart: bool = False


def run_batch(job: Job, inputs: str, output: str, settings: Settings) -> int:
    """Run or resume the job, and give the exit status. A fault of the job raises BatchError."""
    runner = RowRunner(job)
    rows = RowFile(inputs, runner.columns, job.file_columns)
    count, fingerprint = rows.survey()
    with Results(
        output, count, program=job.fingerprint, inputs=fingerprint, restart=settings.restart
    ) as results:
        if settings.retry_failed and results.failed:
            results.drop_failures()
        return _Dispatcher(results, settings).run(runner, rows)


class _Dispatcher:
    def __init__(self, results: Results, settings: Settings) -> None:
        self._results, self._settings = results, settings
        self._progress = Progress(results)
        left = settings.token_budget and settings.token_budget - results.tokens
        self._allowance = Allowance(settings.rate, left, os.urandom(8).hex())
        self._pacer = Pacer(self._allowance, results.dearest)
        self._cut_short = False
        self._breaker = Breaker(ever_answered=results.done > results.failed)
        self._finished: SimpleQueue[Record | Exception] = SimpleQueue()
        self._running = 0
        self._signal = 0
        self._fault = ""
        self._warned = False

    def run(self, runner: RowRunner, rows: RowFile) -> int:
        results, say = self._results, self._progress.say
        if results.done:
            say(f"resuming: {results.done:,} of {results.rows:,} rows are finished already")
        if results.done < results.rows:
            with closing(self._workers(runner)) as workers, self._stopping_gently():
                self._hand_out(self._unfinished(rows), workers)
        self._progress.line.hide()
        say(self._progress.status())
        if results.done < results.rows:
            return self._stop()
        results.sort()
        if results.failed:
            say(f"Each failure is in {results.path}. Add --retry-failed to run those rows again.")
        return 1 if results.failed else 0

    def _workers(self, runner: RowRunner) -> Pool[Row] | DaskWorkers:
        concurrency, address = self._settings.concurrency, self._settings.scheduler
        if address is None:
            return Pool(
                lambda row: runner.run(row, Meter(self._allowance, at_gate)),
                self._finished.put,
                concurrency,
            )
        workers = DaskWorkers(runner.job, self._allowance, self._finished.put, address)
        if workers.threads < concurrency:
            self._progress.say(
                f"note: the cluster has {workers.threads} threads for now, and runs one row on each"
            )
        return workers

    def _unfinished(self, rows: RowFile) -> Iterator[Row]:
        try:
            yield from (rows.with_files(row) for row in rows if row.number not in self._results)
        except (BatchError, OSError) as error:  # The rows under way are still worth waiting for.
            self._fault = str(error)

    def _hand_out(self, rows: Iterator[Row], workers: Pool[Row] | DaskWorkers) -> None:
        """Finished rows are written before more start, so a kill loses only running ones."""
        row, announced = next(rows, None), False
        while True:
            if self._signal and not announced:
                self._progress.say(
                    "stopping once the running rows finish; interrupt again to leave now"
                )
                announced = True
            is_spent = self._cut_short or self._pacer.exhausted
            if self._signal or self._fault or self._breaker.verdict or is_spent:
                row = None
            wait = _TICK_SECONDS
            if row is not None and self._running < self._settings.concurrency:
                wait = min(wait, self._pacer.delay(self._running))
                if not wait and self._finished.empty():
                    self._pacer.start()
                    self._running += 1
                    workers.submit(row)
                    row = next(rows, None)
                    continue
            if row is None and not self._running:
                break
            with suppress(Empty):
                self._take(self._finished.get(timeout=wait))
            self._progress.update()
        self._write(self._breaker.release())

    def _take(self, finished: Record | Exception) -> None:
        self._running -= 1
        if isinstance(finished, Exception):
            self._fault = self._fault or str(finished)
            return
        tokens = finished["usage"]["tokens"]
        self._pacer.finish(finished["usage"]["calls"], tokens)
        is_whole = "value" in finished or "error" in finished
        self._cut_short |= not is_whole
        records = self._breaker.admit(finished) if is_whole else []
        if tokens and finished not in records:
            self._results.discard(tokens)
        self._write(records)

    def _write(self, records: list[Record]) -> None:
        for record in records:
            self._results.add(record)
            if "error" in record:
                self._progress.failure(record)
            if record["usage"]["stub"] and not self._warned:
                self._progress.say(STUB_WARNING)
                self._warned = True

    def _stop(self) -> int:
        if fault := self._fault or self._breaker.verdict:
            raise BatchError(
                f"the job stopped: {fault}\nOnce that is cured, the same command resumes it."
            )
        if self._signal:
            self._progress.say("interrupted: the same command resumes the job")
            return 128 + self._signal
        budget = f"the token budget of {self._settings.token_budget:,} is spent"
        if (left := (self._settings.token_budget or 0) - self._results.tokens) > 0:
            budget += f" but for {left:,}, and a row has taken {self._pacer.dearest:,}"
        raise BatchError(f"{budget}. Give a larger --token-budget to resume the job.")

    def _stopping_gently(self) -> ExitStack:
        """The first signal lets the running rows finish, as they are being paid for already."""

        def stop(number: int, _: object) -> None:
            if self._signal:
                raise KeyboardInterrupt
            self._signal = number

        handlers = ExitStack()
        if threading.current_thread() is threading.main_thread():
            for number in _STOPPING_SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:  # As under `nohup`.
                    handlers.callback(signal.signal, number, signal.signal(number, stop))
        return handlers
