"""Threads for the calls that Python does not wait for. A call waits in line if none can be had.

Only one worker is on its way to the line at a time, and it summons the next. So a caller never
starts a crowd of threads, which would keep its event loop from the GIL.
"""

from __future__ import annotations

from _thread import start_new_thread
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context, ContextVar
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeAlias

from ..host.deadline import Deadline
from ..host.lanes import Lane, adopt, note_running
from ..locks import after_fork, mutex
from ..tasks.threads import MAX_THREADS, SMALLEST_STACK_BYTES, process_limit, start_thread
from ..values.errors import LeiaError

_IDLE_SECONDS = 60

# Takes what the work returned, and what it raised. It must not block or raise.
Report: TypeAlias = Callable[[Any, BaseException | None], object]

_is_on_worker = ContextVar("on_worker", default=False)


class _Job(NamedTuple):
    work: Callable[[], Any]
    report: Report
    # Another worker may be waiting for it, so it cannot wait for one.
    is_nested: bool


class _Workers:
    def __init__(self) -> None:
        self._lock = mutex()
        self.reset()

    def reset(self) -> None:
        self._line: deque[_Job] = deque()
        self._idle: dict[SimpleQueue[None], None] = {}
        self._count, self._aside, self._room, self._is_summoned = 0, 0, 1, False

    def add(self, job: _Job) -> None:
        (self._line.appendleft if job.is_nested else self._line.append)(job)
        if not self._is_summoned:  # Otherwise the worker that is on its way will see the job.
            self._summon()

    def _summon(self, in_own_place: bool = False) -> None:
        with self._lock:
            if self._is_summoned and not in_own_place:
                return
            self._is_summoned = False  # Before looking at the line, which `add` does not lock.
            if not self._line:
                return
            if self._idle:
                self._is_summoned = True
                return self._idle.popitem()[0].put(None)
            if not self._line[0].is_nested and self._count - self._aside >= self._room:
                return
            self._count, self._is_summoned = self._count + 1, True
        if not in_own_place:
            # A Thread's `start` waits for it, and so would an event loop, once for each call.
            with suppress(RuntimeError):
                start_new_thread(self._start_worker, ())
                return
        self._start_worker()

    @contextmanager
    def stepping_aside(self) -> Iterator[None]:
        """A call that waits for its stream's reader makes room: that may be waiting for another."""
        with self._lock:
            self._aside += 1
        if self._line:
            self._summon()
        try:
            yield
        finally:
            with self._lock:
                self._aside -= 1

    def _start_worker(self) -> None:
        try:
            start_thread(self._serve)
        except LeiaError as refusal:
            self._refuse(refusal)

    def _refuse(self, refusal: LeiaError) -> None:
        """The system gives no more threads. Fail the jobs that cannot wait for a busy one."""
        lost = []
        with self._lock:
            self._count, self._is_summoned = self._count - 1, False
            while self._line and (self._line[0].is_nested or self._count <= self._aside):
                lost.append(self._line.popleft())
        for job in lost:
            job.report(None, refusal)
        if self._idle:
            self._summon()

    def _serve(self) -> None:
        bell: SimpleQueue[None] = SimpleQueue()
        self._room = _room()
        while True:
            job = self._line.popleft()  # Only the summoned worker takes one, so one is there.
            self._summon(in_own_place=True)
            self._perform(job, bell)
            del job  # An idle thread must not keep a conversation alive.
            if not self._is_rung(bell):
                return

    def _perform(self, job: _Job, bell: SimpleQueue[None]) -> None:
        value, error = None, None
        try:
            value = job.work()
        except BaseException as raised:
            error = raised
        with self._lock:  # Before the report, so that the caller's next call finds this thread.
            self._idle[bell] = None
        job.report(value, error)
        if self._line:
            self._summon()

    def _is_rung(self, bell: SimpleQueue[None]) -> bool:
        try:
            bell.get(timeout=_IDLE_SECONDS)
        except Empty:
            with self._lock:
                if bell in self._idle:
                    del self._idle[bell]
                    self._count -= 1
                    return False
            bell.get()  # It was rung just now.
        return True


def _room() -> int:
    """How many calls may hold a thread and a socket, and leave enough for tools and the heap."""
    stacks = process_limit("RLIMIT_AS") // 4 // SMALLEST_STACK_BYTES
    return max(1, min(stacks, process_limit("RLIMIT_NOFILE") // 2, MAX_THREADS // 2))


_workers = _Workers()
after_fork(_workers.reset)
stepping_aside = _workers.stepping_aside


def submit(
    work: Callable[[], Any], report: Report, context: Context, lane: Lane | None
) -> Deadline:
    """Start work in its caller's context and lane. Gives the Deadline that cancels it."""
    cancellation = Deadline()
    run = partial(context.run, _run, work, lane, cancellation)
    ending = partial(_report_and_rest, report, context, lane) if lane else report
    _workers.add(_Job(run, ending, _is_on_worker.get()))
    return cancellation


def _run(work: Callable[[], Any], lane: Lane | None, cancellation: Deadline) -> Any:
    adopt(lane)
    _is_on_worker.set(True)
    with cancellation:
        return work()


def _report_and_rest(
    report: Report, context: Context, lane: Lane, value: Any, error: BaseException | None
) -> None:
    report(value, error)
    context.copy().run(note_running, lane, False)
