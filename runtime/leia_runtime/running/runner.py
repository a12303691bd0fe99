"""One run of a program: its context, its Host, its deadline and its deep stack."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from contextvars import copy_context
from threading import Thread, current_thread
from time import monotonic
from typing import TYPE_CHECKING, Any, cast

from ..host.deadline import Deadline
from ..host.lanes import adopt, current_lane
from ..program.program import Program
from ..program.run import OutOfTime, RunContext, RunSettings, Using
from ..tasks.threads import DeepThread, start_thread, thread_frames

if TYPE_CHECKING:
    from ..report.failure import Failure

# 100,000 nested calls, with room for the helper that each may pass through.
RECURSION_LIMIT = 210_000
# Of an integer as text. Converting is quadratic, so with no limit one reply could stall a run.
MOST_DIGITS = 100_000
# How long a program whose time is up has to notice, and so to fail at a line of its own.
GRACE_SECONDS = 0.5


class Runner(ExitStack):
    """A run lasts from `begin` to the end of `with`, which saves or checks its recording."""

    def __init__(self, program: Program, settings: RunSettings) -> None:
        super().__init__()
        self.context, self.settings = RunContext(program), settings
        self.deadline = Deadline(settings.timeout)

    def begin(self, host: AbstractContextManager[object] | None) -> None:
        self.enter_context(Using(self.settings, self.context))
        if host is not None:
            self.enter_context(host)
        if self.settings.timeout is not None:
            self.enter_context(self.deadline)

    def complete(self, main: Callable[[], Any]) -> Any:
        """Call the last of the program's own code, and then the run's finishers."""
        value = main()
        for finish in self.context.finishers:
            finish()
        return value

    def call_deeply(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Call it on a deep stack. This thread only waits, so it outlives an endless loop."""
        values: list[object] = []
        errors: list[BaseException] = []
        lane = current_lane()

        def call() -> None:
            try:
                self.context.interrupt = cast(DeepThread, current_thread()).interrupt_join
                adopt(lane)
                values.append(function(*arguments))
            except BaseException as raised:
                errors.append(raised)

        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        allow_long_integers()
        self.wait_for(thread := start_thread(copy_context().run, call))
        if errors:
            raise errors.pop()
        if not values:
            raise OutOfTime(thread_frames().get(thread.ident or 0))
        return values[0]

    def wait_for(self, thread: Thread) -> None:
        thread.join(self.seconds_left())
        while thread.is_alive() and (left := self.seconds_left()):  # The deadline was postponed.
            thread.join(left)

    def seconds_left(self) -> float | None:
        ends = self.deadline.ends
        return None if ends is None else max(0, ends + GRACE_SECONDS - monotonic())

    def explain(self, error: BaseException) -> Failure:
        from ..report.failure import failure_of

        return failure_of(error, is_late=self.deadline.error() is not None)


def allow_long_integers() -> None:
    if 0 < sys.get_int_max_str_digits() < MOST_DIGITS:
        sys.set_int_max_str_digits(MOST_DIGITS)
