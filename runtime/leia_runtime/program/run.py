"""The run in progress: its program, its settings, and what is to be done when it ends."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from types import FrameType
from typing import Any, NamedTuple, TextIO

from ..shared import shared_variable
from .program import Program


class RunSettings(NamedTuple):
    """What whoever starts a run has chosen. `script` is the source's path."""

    script: str = ""
    # How the run was started, less its flags, if not by "leiac run SCRIPT".
    command: str = ""
    # The flags of the same names. A Leia script reads `arguments` from `arg`.
    arguments: Sequence[str] = ()
    inputs: Mapping[str, Any] = {}
    files: Mapping[str, str] = {}
    record: str | None = None
    replay: str | None = None
    refresh: str | None = None
    live: Sequence[str] = ()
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
    # Answers each live request, given it and the function that sends one.
    around_request: Callable[[Any, Callable[[Any], Any]], Any] | None = None
    # Told of each file that is "read" or "written", and of each "variable" that is read.
    on_access: Callable[[str, str], object] | None = None

    def switches(self) -> list[str]:
        given = {"--json": self.json, "--demo": self.demo, "--allow-stub": self.allow_stub}
        return [flag for flag, is_on in given.items() if is_on]

    def command_to_record(self) -> str:
        """The command that makes the replayed recording again."""
        from shlex import join

        words = ["--record", self.replay or "FILE", *self._replace(json=False).switches()]
        for flag, pairs in ("--file", self.files), ("--input", self.inputs):
            words[2:2] = [word for pair in pairs.items() for word in (flag, "=".join(pair))]
        words += ["--"] * any(word.startswith("-") for word in self.arguments)
        return f"{self.command or f'leiac run {self.script}'} {join([*words, *self.arguments])}"


class Stop(BaseException):
    """Ends a run from outside its code. `pcall` cannot catch it, or a loop might go on for ever."""

    def __init__(self, kind: str, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.kind, self.status = kind, status


class UsageError(Stop):
    def __init__(self, message: str) -> None:
        super().__init__("usage", message, 2)


class OutOfTime(BaseException):
    """The program overlooked its deadline, and had reached this frame."""

    def __init__(self, frame: FrameType | None) -> None:
        self.frame = frame


class RunContext:
    """One run of one program. Tasks inherit it with the other context variables.

    Once the program's own code has returned, the runner calls each of `finishers` on that code's
    thread. One that raises fails the run.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.finishers: list[Callable[[], object]] = []
        # Makes the runner stop waiting for the program's code, and end the run with this.
        self.interrupt: Callable[[BaseException], object] = lambda reason: None
        # Calls the function that loads a required file.
        self.load: Callable[[Callable[[], Any]], Any] = lambda file: file()


# Settings can apply outside a run too, as with `lmai.options`.
_current: ContextVar[tuple[RunContext | None, RunSettings]] = shared_variable(
    "run", (None, RunSettings())
)


def current_run() -> RunContext | None:
    """None when Python has merely called into a module."""
    return _current.get()[0]


def current_settings() -> RunSettings:
    return _current.get()[1]


def note_access(kind: str, name: str) -> None:
    if on_access := current_settings().on_access:
        on_access(kind, name)


class Using:
    """Inside `with`, these are the current settings. `run`, if given, is the current run."""

    def __init__(self, settings: RunSettings, run: RunContext | None = None) -> None:
        self._settings, self._run = settings, run

    def __enter__(self) -> None:
        self._token = _current.set((self._run or current_run(), self._settings))

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
