"""Whatever ended a run, as fields that every command can report in its own format."""

from collections.abc import Sequence
from typing import NamedTuple

from ..program.run import OutOfTime, Stop
from ..values.errors import LeiaError
from ..values.faults import error_text
from .stack import Place, describe_stack, live_stack, stack_of

_TIMED_OUT = "deadline exceeded (--timeout)"


class Failure(NamedTuple):
    """`kind` is that of the LeiaError or Stop, or else "exit", "signal", "memory" or "runtime"."""

    error: BaseException
    kind: str
    message: str
    stack: Sequence[Place] = ()
    hint: str | None = None
    status: int = 1  # For a process to exit with.

    @property
    def place(self) -> Place | None:
        return self.stack[0] if self.stack else None

    def details(self) -> list[str]:
        """The lines that go under the message: the source line, the calls and the hint."""
        return describe_stack(self.stack) + [f"  hint: {self.hint}"] * bool(self.hint)

    def __str__(self) -> str:
        heading = f"{self.place}: " * bool(self.place) + f"error: {self.message}"
        return "\n".join([heading, *self.details()])

    def for_terminal(self) -> str:
        """What a process says as it ends. An exit or a closed pipe needs no words."""
        text = {"exit": "", "pipe": "", "signal": self.message}.get(self.kind, str(self))
        return "\n".join(filter(None, [text, *getattr(self.error, "__notes__", ())]))


def failure_of(error: BaseException, is_late: bool = False) -> Failure:
    """`is_late` is whether the run's own time is up, as against that of a budget within it."""
    if isinstance(error, OutOfTime):
        place = error.frame and next(live_stack(error.frame), None)
        return Failure(error, "deadline", _TIMED_OUT, [place] if place else [])
    if isinstance(error, Stop):
        return Failure(error, error.kind, str(error), status=error.status)
    if isinstance(error, KeyboardInterrupt):
        return Failure(error, "signal", "interrupted", status=130)
    stack = stack_of(error)
    if isinstance(error, SystemExit) and isinstance(code := error.code or 0, int):
        return Failure(error, "exit", f"the script called os.exit({code})", stack, status=code)
    if isinstance(error, LeiaError):
        message = _TIMED_OUT if is_late and error.kind == "deadline" else error_text(error)
        return Failure(error, error.kind, message, stack, error.hint)
    if isinstance(error, OSError) and error.filename and not stack:
        return Failure(error, "runtime", f"{error.filename}: {error.strerror}")
    message = error_text(error) if isinstance(error, Exception) else str(error)
    return Failure(error, "memory" if isinstance(error, MemoryError) else "runtime", message, stack)


def note_source(error: BaseException, place: Place | None = None) -> None:
    """Say where in the source an error that escapes to Python came from, as an exception note.

    `place` serves if the error passed through no Leia code: say, where the agent is defined.
    """
    failure = failure_of(error)
    if place and not failure.stack:
        failure = failure._replace(stack=[place])
    heading, notes = f"at {failure.place}", getattr(error, "__notes__", ())
    if failure.place and not any(note.startswith(heading) for note in notes):
        error.add_note("\n".join([heading, *failure.details()]))
