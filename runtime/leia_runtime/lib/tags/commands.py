"""The `sh` and `cmd` tags."""

import re
import shlex

from ...host.capabilities import require_capability
from ...values.errors import LeiaError
from ...values.results import Results, Value
from ...values.table import Table
from ..process_child import SHELL, run_child
from .shell_holes import HOLE, join_at_holes
from .text import need_text


def _run(tag: str, command: list[str], options: Table) -> Table:
    outcome = run_child(command)
    if outcome.failure is not None and options["fail_fast"]:
        reason = outcome.stderr.strip() or (outcome.failure if outcome.code < 0 else "")
        raise LeiaError(f"{tag} dialect failed with exit code {outcome.code}: {reason}")
    return outcome.as_table(text=outcome.stdout, err=outcome.failure if outcome.code < 0 else None)


def run_shell(body: Value, options: Table) -> Table:
    require_capability("shell")
    return _run("sh", [*SHELL, need_text(body, "sh")], options)


def run_command(body: Value, options: Table) -> Results:
    require_capability("process")
    try:
        words = shlex.split(need_text(body, "cmd"))
    except ValueError as error:
        return None, f"cmd dialect: {str(error).lower()}"
    if not words:
        raise LeiaError("cmd dialect: empty command")
    return _run("cmd", words, options)


def fill_command(texts: list[str], values: list[Value]) -> str:
    """The words are found first, so that no value can split one."""
    command, fillings = join_at_holes(texts, values, "cmd")
    try:
        words = shlex.split(command)
    except ValueError:
        return command  # It fails in the same way when it is run.
    remaining = iter(fillings)
    return shlex.join(re.sub(HOLE, lambda _: next(remaining), word) for word in words)
