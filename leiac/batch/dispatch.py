"""A job from start to end: hands out the unfinished rows, and writes each result as it comes."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from leia_runtime.tooling import STUB_WARNING

from ..run.pool import Pool
from . import BatchError
from .cluster import DaskWorkers
from .facts import first_change
from .faults import Breaker
from .job import Job
from .metering import Meter
from .output import changed, opened_results
from .pacing import Allowance, Pacer, at_gate, health_of
from .progress import Progress
from .records import Record, is_paused, with_input
from .results import Results
from .rows import Row, RowFile
from .runner import Finished, RowRunner
from .table import separator_of, write_table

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
    accept_changes: bool = False


def run_batch(job: Job, inputs: str, output: str, settings: Settings) -> int:
    """Run or resume the job, and give the exit status. A fault of the job raises BatchError."""
    runner = RowRunner(job)
    rows = RowFile(inputs, runner.columns, job.file_columns)
    survey = rows.survey()
    identity = job.fingerprint, survey.fingerprint
    with opened_results(output, survey.rows, *identity, settings.restart) as results:
        return _Dispatcher(output, results, settings).run(runner, rows, survey.notes)


class _Dispatcher:
    def __init__(self, output: str, results: Results, settings: Settings) -> None:
        self._output, self._results, self._settings = output, results, settings
        self._progress = Progress(results)
        left = settings.token_budget and settings.token_budget - results.tokens
        self._allowance = Allowance(settings.rate, left, os.urandom(8).hex(), results.has_answer)
        self._pacer = Pacer(self._allowance, results.dearest)
        self._cut_short = False
        self._breaker = Breaker()
        self._finished: SimpleQueue[Finished | Exception] = SimpleQueue()
        self._running = 0
        # The fields of the running rows, by number.
        self._fields: dict[int, dict[str, Any]] = {}
        # The rows that this run has still to give a result.
        self._left = results.rows - results.done + results.failed * settings.retry_failed
        self._signal = 0
        self._fault = ""
        self._warned = False

    def run(self, runner: RowRunner, rows: RowFile, notes: list[str]) -> int:
        results, say = self._results, self._progress.say
        with closing(self._workers(runner)) as workers:
            self._check_unchanged(runner, workers)
            if runner.obstacle:
                notes = [*notes, f"the top level runs again for each row, as it {runner.obstacle}"]
            if results.job.identity["version"] == 1 and results.done and not results.job.facts:
                notes = [*notes, "an earlier leiac began this job, and noted no model to compare"]
            for note in notes:
                say(f"note: {note}")
            if results.done:
                say(f"resuming: {results.done:,} of {results.rows:,} rows are finished already")
            with self._stopping_gently():
                self._hand_out(self._unfinished(rows), workers)
        self._progress.line.hide()
        say(self._progress.status())
        results.tidy(rows if rows.is_unchanged else None)
        if results.done and (separator := separator_of(self._output)):
            write_table(self._output, separator, results)
        if self._left:
            return self._stop()
        if results.failed:
            say(f"Each failure is in {self._output}. Add --retry-failed to run those rows again.")
        if results.paused:
            say(f"Each pause is in {results.path}, with what is needed to approve or deny it.")
        return 1 if results.failed or results.paused else 0

    def _check_unchanged(self, runner: RowRunner, workers: Pool[Row] | DaskWorkers) -> None:
        """Refuse to add results to those of another program, model or prompt file."""
        job, program = self._results.job, runner.job.fingerprint
        is_same_program = job.identity["program"] == program
        if not is_same_program and not self._settings.accept_changes:
            raise changed("the program changed", self._output)
        if self._settings.accept_changes or not self._results.has_answer:
            job.note(program=program, forget_facts=True)
        elif facts := [fact for fact, value in job.facts.items() if value is not None]:
            for present in (
                workers.look_up(facts)
                if isinstance(workers, DaskWorkers)
                else [runner.look_up(facts)]
            ):
                if change := first_change(job.facts, present):
                    raise changed(change, self._output)

    def _workers(self, runner: RowRunner) -> Pool[Row] | DaskWorkers:
        concurrency, address = self._settings.concurrency, self._settings.scheduler
        if address is None or not self._left:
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
        is_to_run, retry_failed = self._results.is_to_run, self._settings.retry_failed
        try:
            yield from (rows.with_files(row) for row in rows if is_to_run(row.number, retry_failed))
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
                health_of(self._allowance).is_given_up |= not is_spent
            wait = _TICK_SECONDS
            if row is not None and self._running < self._settings.concurrency:
                wait = min(wait, self._pacer.delay(self._running))
                if not wait and self._finished.empty():
                    self._pacer.start()
                    self._running += 1
                    self._fields[row.number] = row.fields
                    workers.submit(row)
                    row = next(rows, None)
                    continue
            if row is None and not self._running:
                break
            with suppress(Empty):
                self._take(self._finished.get(timeout=wait))
            self._progress.update()
        self._write(self._breaker.release())

    def _take(self, finished: Finished | Exception) -> None:
        self._running -= 1
        if isinstance(finished, Exception):
            self._fault = self._fault or str(finished)
            return
        record = with_input(finished.record, self._fields.pop(finished.record["row"]))
        tokens = record["usage"]["tokens"]
        self._pacer.finish(record["usage"]["calls"], tokens, finished.check_tokens)
        is_whole = "value" in record or "error" in record
        self._cut_short |= not is_whole
        is_kept = is_whole and self._agrees(finished)
        records = self._breaker.admit(record, finished) if is_kept else []
        self._results.discard(finished.check_tokens + (0 if record in records else tokens))
        self._write(records)

    def _agrees(self, finished: Finished) -> bool:
        """Whether the row had the same models and files as the others. If not, the job stops."""
        job = self._results.job
        if "error" in finished.record and not is_paused(finished.record):
            # A file may be mended before its row is run again, so only the writes are noted.
            job.learn({fact: None for fact, value in finished.facts.items() if value is None})
        elif self._settings.accept_changes or not (
            change := first_change(job.facts, finished.facts)
        ):
            job.learn(finished.facts)
        else:
            advice = "To allow that, pass --accept-changes."
            self._fault = self._fault or f"between two rows, {change}. {advice}"
            return False
        return True

    def _write(self, records: list[Record]) -> None:
        for record in records:
            self._results.add(record)
            self._left -= 1
            if "error" in record and not is_paused(record):
                self._progress.failure(record)
            if record["usage"]["stub"] and not self._warned:
                self._progress.say(STUB_WARNING)
                self._warned = True

    def _stop(self) -> int:
        if self._signal and not self._fault:
            self._progress.say("interrupted: the same command resumes the job")
            return 128 + self._signal
        if fault := self._fault or self._breaker.verdict:
            raise BatchError(
                f"the job stopped: {fault}\nOnce that is cured, the same command resumes it."
            )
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
