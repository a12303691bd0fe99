"""lmai runs on one of the server's threads, since it cannot loop or reach anything but a model."""

from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TextIO, cast

from leia_runtime.host import deadline
from leia_runtime.lmai import InputError, Main
from leia_runtime.lmai.data import slot_text
from leia_runtime.program.run import Settings, Using
from leia_runtime.report.stack import stack_of
from leia_runtime.values.errors import ModelError

from ..diagnostics import CompileError
from ..interpret.lmai import load_lmai
from ..source import SourceFile
from .faults import Fault, not_compiled, out_of_time, problems_of
from .runs import Run, model_fault

_current: ContextVar[Run] = ContextVar("lmai_run")


class LmaiRun(Run):
    needs = ("runs",)

    def perform(self) -> None:
        try:
            script = _load(self.source.path, self.source.text)
        except CompileError as error:
            raise not_compiled(problems_of(error.diagnostics)) from None
        _current.set(self)
        chosen = Using(
            Settings(
                timeout=self.seconds,
                allow_stub=self.settings.allow_stub,
                warn=self.warn,
                output=cast(TextIO, self),
            )
        )
        try:
            with self.host(traced=True), chosen:
                self.value, _, self.usage = script.call(self.inputs)
        except ModelError as error:
            if result := vars(error).get("result"):
                self.usage = result.usage
            raise self._fault_for(error) from None

    def _fault_for(self, error: ModelError) -> Fault:
        line = next((place.line for place in stack_of(error)), 0)
        if error.kind == "deadline":
            return out_of_time(self.seconds, line)
        if isinstance(error, InputError):
            message = str(error).partition(" (as in --input")[0]
            return Fault(400, "input", message, line=line, inputs=error.names)
        return model_fault(error, line)


@lru_cache(maxsize=32)
def _load(path: str, text: str) -> Main:
    return load_lmai(SourceFile(path, text), _watch)


def _watch(value: Any) -> None:
    """Slots multiply text: twenty replies, each pasted twice into the next, make a million."""
    deadline.check()
    _current.get().spend_text(len(slot_text(value)))
