"""A run that is the whole of its process, as under `python -m generated.NAME` and `leiac run`."""

from __future__ import annotations

import sys
from _thread import interrupt_main
from collections.abc import Callable
from functools import partial
from threading import Timer, current_thread, main_thread
from typing import Any, ClassVar, NoReturn

from ..interface import check_interface
from ..program.output import complain
from ..program.program import ModuleMarker, deep_yielders
from ..program.run import OutOfTime, RunSettings, Stop
from .console import end_process, flush_output, prepare_streams
from .flags import check_flags, parse_flags
from .runner import Runner, allow_long_integers


class Process(Runner):
    """Between `start` and `finish`, a module's top level may run on the main thread."""

    begun: ClassVar[Process]  # That of the generated module that is `__main__`.

    def start(self) -> None:
        prepare_streams()
        settings, host = self.settings, None
        self._notes: list[str] = []
        try:
            check_flags(settings)
            if settings.record or settings.replay or settings.refresh or settings.trace:
                from ..application.host import Host
                from ..host.trace import TraceFile

                trace = TraceFile(settings.trace, fresh=True) if settings.trace else None
                host = Host(
                    record=settings.record,
                    replay=settings.replay,
                    refresh=settings.refresh,
                    live=settings.live,
                    trace=trace,
                )
                if host.replay:
                    host.replay.command = settings.command_to_record
                if host.recorder:
                    host.recorder.warn = lambda note: self._notes.append(f"note: {note}")
            self.begin(host)
            saves = settings.record or settings.refresh
            if (saves or settings.timeout) and current_thread() is main_thread():
                self._stop_on_sigterm()
        except BaseException as raised:
            self.exit(raised)

    def _stop_on_sigterm(self) -> None:
        """The timer stands in for the signal, since nothing else can interrupt a top level."""
        from signal import SIGTERM, signal

        def stop(_: int, frame: Any) -> None:
            raise OutOfTime(frame) if self.deadline.error() else Stop("signal", "terminated", 143)

        self.callback(signal, SIGTERM, signal(SIGTERM, stop))
        if seconds := self.seconds_left():
            timer = Timer(seconds + 1, interrupt_main, [SIGTERM])
            timer.start()
            self.callback(timer.cancel)

    def load(self, file: Callable[[], Any]) -> Any:
        """A file that the top level requires may do all that `main` may."""
        if current_thread() is not main_thread():
            return file()
        try:
            return self.call_deeply(file)
        except SystemExit as raised:  # Python hands this one to no `excepthook`.
            self.exit(raised)

    def finish(self, main: Callable[[], object]) -> NoReturn:
        profiler: Any = sys.getprofile()
        if hasattr(profiler, "runcall"):  # Before Python 3.12, cProfile follows one thread.
            profiler.disable()
            main = partial(profiler.runcall, main)
        try:
            self.call_deeply(self.complete, main)
        except BaseException as raised:
            self.exit(raised)
        self.exit(None)

    def exit(self, raised: BaseException | None) -> NoReturn:
        """End the run, and say what went wrong. The first failure decides the status."""
        try:
            self.__exit__(type(raised) if raised else None, raised, None)
        except BaseException as later:
            raised = later
        failures = [self.explain(each) for each in dict.fromkeys([raised, flush_output()]) if each]
        for text in filter(None, [*(each.for_terminal() for each in failures), *self._notes]):
            complain(text)
        end_process(next((each.status for each in failures if each.status), 0))


class Source(ModuleMarker):
    """Marks the module that makes it as generated from `path`.

    If that is `__main__` the run begins here, since its top level may fail or read `arg`.
    `may_yield` says that it, or code that it loads later, may yield at any depth of calls.
    """

    def __init__(self, path: str, *, interface: int, may_yield: bool = False) -> None:
        check_interface(interface)
        if may_yield:
            from weakref import ref

            deep_yielders.add(ref(self, deep_yielders.discard))
        super().__init__(path, sys._getframe(1).f_globals)
        if self.namespace.get("__name__") == "__main__":
            Process.begun = _begin_run(self)


def _begin_run(source: Source) -> Process:
    """The settings are those of this process's command line."""
    spec = source.namespace.get("__spec__")
    command = f"python -m {spec.name}" if spec else f"python {sys.argv[0]}"
    settings = RunSettings(source.path, command, **parse_flags(sys.argv[1:], command))
    process = Process(source.program, settings)
    process.context.load = process.load
    sys.excepthook = lambda _, raised, __: process.exit(raised)
    allow_long_integers()
    process.start()
    return process


def run(main: Callable[[], object] = lambda: None) -> NoReturn:
    """Finish the run that `Source` began with the module's `main`, and exit."""
    Process.begun.finish(main)
