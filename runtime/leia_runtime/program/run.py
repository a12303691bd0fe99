"""The run in progress: its program, its settings, and what is to be done when it ends."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TextIO

from ..shared import shared_variable
from .program import Program


class Settings(NamedTuple):
    """What whoever starts a run has chosen. `script` is the source's path."""

    script: str = ""
    # How the run was started, less its flags, if not by "leiac run SCRIPT".
    command: str = ""
    # The flags of the same names. A Leia script reads `arguments` from `arg`.
    arguments: Sequence[str] = ()
    inputs: Mapping[str, Any] = {}
    record: str | None = None
    replay: str | None = None
    trace: str | None = None
    timeout: float | None = None
    json: bool = False
    demo: bool = False
    allow_stub: bool = False
    # In place of standard output, and of standard error for lmai's warnings.
    output: TextIO | None = None
    warn: Callable[[str], object] | None = None
    # The built-in providers call it just before each request and retry. It may wait, or raise.
    gate: Callable[[], None] | None = None


class RunContext:
    """One run of one program. Tasks inherit it with the other context variables.

    Once the program's own code has returned, the runner calls each of `finishers` on that code's
    thread. One that raises fails the run.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.finishers: list[Callable[[], object]] = []


# Settings can apply outside a run too, as with `lmai.options`.
_current: ContextVar[tuple[RunContext | None, Settings]] = shared_variable(
    "run", (None, Settings())
)


def current_run() -> RunContext | None:
    """None when Python has merely called into a module."""
    return _current.get()[0]


def current_settings() -> Settings:
    return _current.get()[1]


class Using:
    """Inside `with`, these are the current settings. `run`, if given, is the current run."""

    def __init__(self, settings: Settings, run: RunContext | None = None) -> None:
        self._settings, self._run = settings, run

    def __enter__(self) -> None:
        self._token = _current.set((self._run or current_run(), self._settings))

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
