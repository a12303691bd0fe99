"""Threads for the calls that Python does not wait for: no cap, and idle ones are reused."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import Context
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

from ..host.deadline import Deadline
from ..host.lanes import Lane, adopt, note_running
from ..locks import after_fork
from ..tasks.threads import start_thread

_IDLE_SECONDS = 60

# Takes what the work returned, and what it raised. It must not block or raise.
Report: TypeAlias = Callable[[Any, BaseException | None], object]
_Inbox: TypeAlias = SimpleQueue[tuple[Callable[[], Any], Report]]

_idle: list[_Inbox] = []
after_fork(_idle.clear)


def submit(
    work: Callable[[], Any], report: Report, context: Context, lane: Lane | None
) -> Deadline:
    """Start work in its caller's context and lane. Gives the Deadline that cancels it."""
    cancellation = Deadline()

    def run() -> Any:
        adopt(lane)
        with cancellation:
            return work()

    def report_and_rest(value: Any, error: BaseException | None) -> None:
        report(value, error)
        context.copy().run(note_running, lane, False)

    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        start_thread(_serve, inbox)
    inbox.put((lambda: context.run(run), report_and_rest if lane else report))
    return cancellation


def _serve(inbox: _Inbox) -> None:
    while True:
        try:
            _perform(inbox, *inbox.get(timeout=_IDLE_SECONDS))
        except Empty:
            try:
                _idle.remove(inbox)
                return
            except ValueError:
                continue  # Chosen just now: the work is on its way.


def _perform(inbox: _Inbox, work: Callable[[], Any], report: Report) -> None:
    value, error = None, None
    try:
        value = work()
    except BaseException as raised:
        error = raised
    _idle.append(inbox)  # Before the report, so that the caller's next call finds this thread.
    report(value, error)
