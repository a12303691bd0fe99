"""lmai runs on one of the server's threads, since it cannot loop or reach anything but a model."""

from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, TextIO, cast

from leia_runtime import ModelError, RecordingError
from leia_runtime.lmai import InputError, Main
from leia_runtime.tooling import Failure, Program, RunSettings, check, slot_text

from ..diagnostics import CompileError
from ..interpret.lmai import load_lmai
from ..project.programs import Runnable
from ..run.runner import run
from ..source import SourceFile
from .faults import Fault, not_compiled, out_of_time, problems_of
from .runs import ServedRun, model_fault

_current: ContextVar[ServedRun] = ContextVar("lmai_run")


class LmaiRun(ServedRun):
    needs = ("runs",)

    def perform(self) -> None:
        try:
            main = _load(self.source.path, self.source.text)
        except CompileError as error:
            raise not_compiled(problems_of(error.diagnostics)) from None
        _current.set(self)
        script = Runnable(Program(), partial(main.call, self.inputs), is_lmai=True)
        settings = RunSettings(
            timeout=self.seconds,
            allow_stub=self.settings.allow_stub,
            warn=self.warn,
            output=cast(TextIO, self),
        )
        try:
            replay = self.recording.replay() if self.recording else None
        except RecordingError as error:
            raise Fault(422, "replay", str(error)) from None
        result, failure, _ = run(script, settings, self.host(traced=True, replay=replay))
        if result := vars(failure.error).get("result") if failure else result:
            self.value, _, self.usage = result
        if replay and (drift := replay.failure(finished=not failure)):
            raise Fault(422, "replay", str(drift))
        if failure:
            raise self._fault_for(failure)

    def _fault_for(self, failure: Failure) -> BaseException:
        error, line = failure.error, failure.place.line if failure.place else 0
        if failure.kind == "deadline":
            return out_of_time(self.seconds, line)
        if isinstance(error, InputError):
            return Fault(400, "input", failure.message, line=line, inputs=error.names)
        return model_fault(error, line) if isinstance(error, ModelError) else error


@lru_cache(maxsize=32)
def _load(path: str, text: str) -> Main:
    return load_lmai(SourceFile(path, text), _watch)


def _watch(value: Any) -> None:
    """Slots multiply text: twenty replies, each pasted twice into the next, make a million."""
    check()
    _current.get().spend_text(len(slot_text(value)))
