"""Running a program as a process: flags, a deep stack, errors as people read them, exit status."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import copy_context
from types import FrameType
from typing import TYPE_CHECKING, NoReturn

from ..host.lanes import adopt, current_lane
from ..locks import mutex
from ..program.output import complain
from ..program.program import Program
from ..program.run import RunContext, Settings, Using, current_run
from ..tasks.threads import start_thread
from .console import OutputFailed, end_process, flush_output, prepare_streams
from .options import UsageError, check_options, command_to_record, parse_options, usage

if TYPE_CHECKING:
    from ..host.deadline import Deadline

__all__ = [
    "GRACE_SECONDS",
    "OutOfTime",
    "UsageError",
    "call_deeply",
    "end_process",
    "parse_options",
    "report_uncaught_errors",
    "run",
    "run_program",
]

# 100,000 nested calls, with room for the helper that each may pass through.
RECURSION_LIMIT = 210_000
# Of an integer as text. Converting is quadratic, so with no limit one reply could stall a run.
MOST_DIGITS = 100_000
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143
# How long a program whose time is up has to notice, and so to fail at a line of its own.
GRACE_SECONDS = 0.5

_changing_limit = mutex()
_awaited: set[threading.Thread] = set()
_usual_limits: list[tuple[int, int]] = []


def run(main: Callable[[], object]) -> None:
    """Run a generated module's `main` by this process's command line, and exit.

    Inside a run it only calls `main`, which can read `current_settings()`.
    """
    if current_run() is None:
        source = getattr(main, "__globals__", {}).get("__leia__")
        _run_from_command_line(
            main, source.path if source else sys.argv[0], source.program if source else Program()
        )
    main()


def report_uncaught_errors() -> None:
    """Put the generated module that is starting as `__main__` under the care of `run_program`.

    Its top level can already fail, recurse, read `arg` or reach a model. So the module, which has
    done nothing yet but import, starts again inside a run, and the process ends with that run.
    """
    if current_run() is None:
        frame = sys._getframe(1)
        source = frame.f_locals["self"]
        while frame.f_back and frame.f_globals is not source.namespace:
            frame = frame.f_back
        source.namespace["__program__"] = source.program
        _run_from_command_line(
            lambda: exec(frame.f_code, frame.f_globals), source.path, source.program
        )


def run_program(program: Callable[[], object], options: Settings, run: RunContext) -> int:
    """Call `program` under the Host that the options describe, and give the exit status.

    Every failure is written to stderr here. `program` may raise UsageError for status 2, or write
    a message of its own and raise SystemExit. Hand the status to `end_process`.
    """
    prepare_streams()
    outcome = _Outcome()
    try:
        check_options(options)
        with Using(options, run):
            copy_context().run(_supervise, program, options, outcome)
    except BaseException as raised:
        outcome.add(raised)
    if failure := flush_output():
        outcome.add(OutputFailed(failure))
    for message in [*outcome.messages, *outcome.notes]:
        complain(message)
    return outcome.status


def call_deeply(function: Callable[[], object], timeout: float | None = None) -> object:
    """Call a function in this context, on a stack deep enough for any Leia program.

    The process's limits on recursion and digits are raised for as long as that is needed.
    """
    values: list[object] = []
    failures: list[BaseException] = []
    lane = current_lane()

    def call() -> None:
        try:
            adopt(lane)
            value = function()
            for finish in context.finishers if (context := current_run()) else ():
                finish()
            values.append(value)
        except BaseException as raised:
            failures.append(raised)

    with _changing_limit:
        recursion, digits = sys.getrecursionlimit(), sys.get_int_max_str_digits()
        if recursion < RECURSION_LIMIT or not _usual_limits:
            _usual_limits[:] = [(recursion, digits)]
        _set_limits(max(recursion, RECURSION_LIMIT), digits and max(digits, MOST_DIGITS))
        thread = start_thread(copy_context().run, call)
        _awaited.add(thread)
    thread.join(timeout)
    if timeout is not None:
        from ..host.deadline import time_left

        while thread.is_alive() and (left := time_left()):  # The deadline was postponed.
            thread.join(left + GRACE_SECONDS)
    with _changing_limit:
        _awaited.discard(thread)
        if _usual_limits and not _awaited and not _any_thread_deeper(_usual_limits[0][0]):
            _set_limits(*_usual_limits.pop())
    if failures:
        raise failures.pop()
    if not values:
        raise OutOfTime(thread.ident or 0)
    return values[0]


def _any_thread_deeper(limit: int) -> bool:
    """Python may abort if the limit is lowered beneath a thread that was left running."""
    for frame in sys._current_frames().values():
        outer: FrameType | None = frame
        for _ in range(limit):
            if outer is None:
                break
            outer = outer.f_back
        else:
            return True
    return False


def _set_limits(recursion: int, digits: int) -> None:
    sys.setrecursionlimit(recursion)
    sys.set_int_max_str_digits(digits)


class OutOfTime(BaseException):
    def __init__(self, thread: int) -> None:
        from ..report.stack import live_stack

        frame = sys._current_frames().get(thread)
        self.place = next(live_stack(frame), None) if frame else None


class _Terminated(BaseException):
    """SIGTERM, as from a CI job that is cancelled."""


class _Outcome:
    """What to say when the run is over. The first failure decides the status."""

    def __init__(self) -> None:
        self.status = 0
        self.messages: dict[str, None] = {}
        self.notes: list[str] = []

    def add(self, raised: BaseException) -> None:
        status, message = _explain(raised)
        self.status = self.status or status
        for text in filter(None, [message, *getattr(raised, "__notes__", ())]):
            self.messages[text] = None


def _run_from_command_line(program: Callable[[], object], script: str, owner: Program) -> NoReturn:
    spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    command = f"python -m {spec.name}" if spec else f"python {sys.argv[0]}"
    try:
        options, given = parse_options(sys.argv[1:], script, command)
    except UsageError as error:
        complain(f"error: {error}\nTry `{command} --help`.")
        sys.exit(2)
    if "--help" in given:
        print(usage(command))
        sys.exit(0)
    end_process(run_program(program, options, RunContext(owner)))


def _supervise(program: Callable[[], object], options: Settings, outcome: _Outcome) -> None:
    """This thread only waits, so it can still save the recording if the program never returns."""
    with ExitStack() as stack:
        if options.record or options.replay or options.trace:
            _enter_host(stack, options, outcome)
        if options.timeout is None:
            call_deeply(program)
        else:
            stack.enter_context(_deadline(options.timeout))
            call_deeply(program, options.timeout + GRACE_SECONDS)


def _deadline(seconds: float) -> Deadline:
    from ..host.deadline import Deadline

    return Deadline(seconds)


def _enter_host(stack: ExitStack, options: Settings, outcome: _Outcome) -> None:
    from ..application.host import Host
    from ..host.trace import TraceFile

    trace = TraceFile(options.trace, fresh=True) if options.trace else None
    host = Host(record=options.record, replay=options.replay, trace=trace)
    if host.replay:
        host.replay.command = lambda: command_to_record(options)
    if host.recorder:
        host.recorder.warn = lambda text: outcome.notes.append(f"note: {text}")
        _stop_on_sigterm(stack)
    stack.enter_context(host)


def _stop_on_sigterm(stack: ExitStack) -> None:
    import signal

    def stop(*_: object) -> None:
        raise _Terminated

    if threading.current_thread() is threading.main_thread():
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, stop))


def _explain(raised: BaseException) -> tuple[int, str]:
    """The exit status and the message for whatever ended a run."""
    if isinstance(raised, SystemExit):
        code = raised.code or 0
        return (code, "") if isinstance(code, int) else (1, str(code))
    if isinstance(raised, KeyboardInterrupt):
        return _INTERRUPTED, "interrupted"
    if isinstance(raised, _Terminated):
        return _TERMINATED, "terminated"
    if isinstance(raised, UsageError):
        return 2, f"error: {raised}"
    if isinstance(raised, OutputFailed):
        if isinstance(raised.cause, BrokenPipeError):
            return _PIPE_CLOSED, ""  # The reader has all that it wants, as with `| head`.
        return 1, f"error: cannot write the output: {raised.cause.strerror}"

    from ..report.stack import describe_stack, report, stack_of

    if isinstance(raised, OutOfTime):
        places = [raised.place] if raised.place else []
        heading = "".join(f"{place}: " for place in places) + "error: deadline exceeded (--timeout)"
        return 1, "\n".join([heading, *describe_stack(places)])
    if isinstance(raised, OSError) and raised.filename and not stack_of(raised):
        return 1, f"error: {raised.filename}: {raised.strerror}"
    return 1, report(raised)
