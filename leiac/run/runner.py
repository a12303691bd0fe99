"""The one way in which a command runs a program and learns how it went."""

from io import StringIO
from threading import Thread
from typing import Any, NamedTuple

from leia_runtime import Host
from leia_runtime.tooling import Failure, Runner, RunSettings

from ..project.programs import Runnable
from .leftovers import limits_restored, stop_threads


class Outcome(NamedTuple):
    """`output` is what the program printed, unless the settings gave that somewhere to go."""

    value: Any
    failure: Failure | None
    output: str


def run(script: Runnable, settings: RunSettings, host: Host | None = None) -> Outcome:
    """Nothing of the program goes on afterwards. Only KeyboardInterrupt is raised."""
    printed, value, failure = StringIO(), None, None
    runner = _ContainedRunner(script.program, settings._replace(output=settings.output or printed))
    try:
        with runner:
            runner.begin(host)
            if script.is_lmai:  # It cannot loop, recurse or start a task.
                value = runner.complete(script.main)
            else:
                with limits_restored():
                    value = runner.call_deeply(runner.complete, script.main)
    except KeyboardInterrupt:
        raise
    except BaseException as raised:
        failure = runner.explain(raised)
    return Outcome(value, failure, printed.getvalue())


class _ContainedRunner(Runner):
    def wait_for(self, thread: Thread) -> None:
        self.callback(stop_threads, self.context.program, thread)
        super().wait_for(thread)
