"""Running one child process to its end."""

import atexit
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from ..host.deadline import interruption, time_left
from ..host.effects import handlers
from ..values.table import Table
from ..values.text import from_bytes, to_bytes
from .host_access import reason_of

SHELL = ("/bin/sh", "-c")
_POLL_SECONDS = 0.02


class Outcome(NamedTuple):
    code: int
    stdout: str = ""
    stderr: str = ""
    failure: str | None = None
    cancelled: bool = False

    def as_table(self, **more: object) -> Table:
        return Table(
            ok=self.code == 0, code=self.code, stdout=self.stdout, stderr=self.stderr, **more
        )


def run_child(
    command: list[str],
    stdin: str = "",
    folder: str | None = None,
    added_variables: dict[str, str] | None = None,
    reason_to_stop: Callable[[], str | None] | None = None,
) -> Outcome:
    """The child is killed once `reason_to_stop` gives a reason, or the Host's time is up."""
    act = partial(_run, command, stdin, folder, added_variables, reason_to_stop)
    if not handlers.get():
        return act()
    from .recorded.requests import perform_command

    def fields() -> dict[str, Any]:
        return {name: item for name, item in act()._asdict().items() if item or name == "code"}

    words = command[-1] if tuple(command[:-1]) == SHELL else command
    return Outcome(**perform_command(words, stdin, folder, added_variables or {}, fields))


def _run(
    command: list[str],
    stdin: str,
    folder: str | None,
    added_variables: dict[str, str] | None,
    reason_to_stop: Callable[[], str | None] | None,
) -> Outcome:
    def why_stop() -> str | None:
        error = interruption()
        return str(error) if error else reason_to_stop and reason_to_stop()

    if reason := why_stop():
        return Outcome(-1, failure=reason, cancelled=True)
    # In its own process group a child can be killed with its descendants, but gets no Ctrl-C.
    own_group = os.name == "posix" and (reason_to_stop is not None or time_left() is not None)
    with ExitStack() as stack:
        try:
            child = subprocess.Popen(
                command,
                stdin=stack.enter_context(_file_holding(stdin)) if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**os.environ, **added_variables} if added_variables else None,
                process_group=0 if own_group else None,
            )
        except (OSError, ValueError) as error:
            return Outcome(-1, failure=_why_not_started(command[0], folder, error))

        def kill() -> None:
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL) if own_group else child.kill()

        atexit.register(kill)
        stack.callback(atexit.unregister, kill)
        return _finish(stack.enter_context(child), why_stop, kill)


def _file_holding(text: str) -> IO[bytes]:
    """A file for the child's input. A pipe would have to be written to while the child runs."""
    file = TemporaryFile()  # noqa: SIM115
    file.write(to_bytes(text))
    file.seek(0)
    return file


def _why_not_started(name: str, folder: str | None, error: Exception) -> str:
    if folder is not None and not os.path.isdir(folder):
        return f"chdir {folder}: {reason_of(error)}"
    if isinstance(error, FileNotFoundError) and "/" not in name:
        return f'exec: "{name}": executable file not found in $PATH'
    return f"fork/exec {name}: {reason_of(error)}"


def _finish(
    child: subprocess.Popen[bytes], why_stop: Callable[[], str | None], kill: Callable[[], None]
) -> Outcome:
    while True:
        try:
            stdout, stderr = map(from_bytes, child.communicate(timeout=_POLL_SECONDS))
            break
        except subprocess.TimeoutExpired as so_far:
            if reason := why_stop():
                kill()
                printed = from_bytes(so_far.stdout or b""), from_bytes(so_far.stderr or b"")
                return Outcome(-1, *printed, reason, cancelled=True)
        except BaseException:
            kill()
            raise
    if child.returncode < 0:
        name = (signal.strsignal(-child.returncode) or "unknown").lower()
        return Outcome(-1, stdout, stderr, f"signal: {name}")
    failure = f"exit status {child.returncode}" if child.returncode else None
    return Outcome(child.returncode, stdout, stderr, failure)
