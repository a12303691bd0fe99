"""The `process` module."""

import os
from time import monotonic

from ..host.capabilities import require_capability
from ..host.effects import handlers
from ..host.environment import require_variable
from ..host.paths import resolve_path
from ..program.program import current_program
from ..values.arguments import bad_argument, need_string, need_table
from ..values.kinds import is_number
from ..values.results import Results, Value, take
from ..values.table import Table, copy_of, entries_of
from ..values.text import INFINITY, plain_text
from .context import DEADLINE_EXCEEDED, context_error, is_context, need_duration
from .host_access import host_library
from .members import functions_in
from .os import environ, exit_, getpid
from .package import RunGlobals, run_global


def _word(value: Value, function: str, position: int) -> str:
    return plain_text(value) if is_number(value) else need_string(value, function, position)


def _environment(additions: Value, position: int) -> dict[str, str] | None:
    if additions is None:
        return None
    entries = entries_of(need_table(additions, "process.run", position))
    added = {plain_text(name): plain_text(value) for name, value in entries}
    for name in added:
        require_variable(name)
    return added


def run(*arguments: Value) -> Table:
    from .process_child import run_child

    context = arguments[0] if arguments and is_context(arguments[0]) else None
    at = 1 if context is None else 2
    command, options = take(2, arguments[at - 1 :])
    words = command.split() if type(command) is str else command
    if not isinstance(words, (list, Table)) or len(words) == 0:
        raise bad_argument("process.run", at, "empty command: a string or a list expected")
    settings = Table() if options is None else need_table(options, "process.run", at + 1)
    stdin, folder, timeout = settings["stdin"], settings["dir"], settings["timeout"]
    due = monotonic() + (need_duration(timeout, "process.run", at + 1) if timeout else INFINITY)

    def reason_to_stop() -> str | None:
        return context_error(context) or (DEADLINE_EXCEEDED if monotonic() >= due else None)

    require_capability("process")
    outcome = run_child(
        [_word(word, "process.run", at) for word in words],
        "" if stdin is None else need_string(stdin, "process.run", at + 1),
        resolve_path(need_string(folder, "process.run", at + 1)) if folder else None,
        _environment(settings["env"], at + 1),
        reason_to_stop if context or timeout else None,
    )
    return outcome.as_table(cancelled=outcome.cancelled, err=outcome.failure)


def shell(script: Value = None, *_: Value) -> Table:
    from .process_child import SHELL, run_child

    require_capability("shell")
    outcome = run_child([*SHELL, need_string(script, "process.shell", 1)])
    return outcome.as_table(err=outcome.failure if outcome.code < 0 else None)


def exec_(name: Value = None, *arguments: Value) -> Results:
    from .process_child import run_child

    words = [_word(word, "process.exec", at) for at, word in enumerate([name, *arguments], 1)]
    require_capability("process")
    outcome = run_child(words)
    return outcome.stdout if outcome.failure is None else (None, outcome.failure)


def which(name: Value = None, *_: Value) -> str | None:
    import shutil

    require_capability("process")
    wanted = need_string(name, "process.which", 1)
    if not handlers.get():
        return shutil.which(wanted)
    from .recorded.requests import perform_lookup

    return perform_lookup(wanted, lambda: shutil.which(wanted))


def args(*_: Value) -> Table:
    return copy_of(run_global("arg") or Table())


def entry(*_: Value) -> Table:
    given = args()
    script = given[0]
    folder = os.path.dirname(os.path.abspath(script)) if type(script) is str else None
    return Table(file=script, dir=folder, args=given)


def set_args(script: Value = None, *arguments: Value) -> tuple[()]:
    given = Table(*map(plain_text, arguments))
    given[0] = need_string(script, "process.setArgs", 1)
    current_program().state(RunGlobals)["arg"] = given
    return ()


process = host_library(
    "process", functions_in(globals()) | {"env": environ, "pid": getpid, "exit": exit_}
)
