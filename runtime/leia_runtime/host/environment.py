"""Environment variables, as far as the Host lets a script see and set them."""

import os

from ..program.program import current_program
from ..program.run import note_access
from ..values.errors import LeiaError
from .active import current_host
from .capabilities import require_capability


class ValuesRead(dict[tuple[str, str], bool]):
    """The names and values of the variables that a program has seen, which no recording may hold.

    Each has whether it was asked for by name. They are noted outside a recording too, since a
    module may be imported before one begins.
    """


def stand_in(name: str) -> str:
    """The value in a replay of a variable that the recorded requests used, if it is unset."""
    return f"leia_unset_{name}"


def _stand_ins() -> dict[str, str]:
    session = current_host().session
    return {name: stand_in(name) for name in session.variables} if session else {}


def variable_allowed(name: str) -> bool:
    allowed = current_host().environment
    return allowed is None or name in allowed


def read_environment(name: str) -> str | None:
    """A variable as a script sees it: None if unset or not on the allowlist. Needs env_read."""
    require_capability("env_read")
    if not variable_allowed(name):
        return None
    note_access("variable", name)
    value = os.environ.get(name)
    if not value:  # CI systems set a missing secret to the empty string.
        value = _stand_ins().get(name, value)
    if value:
        current_program().state(ValuesRead)[name, value] = True
    return value


def visible_environment() -> dict[str, str]:
    """All variables that a script may see. Needs env_read."""
    require_capability("env_read")
    every = {**_stand_ins(), **os.environ}
    visible = {name: value for name, value in every.items() if variable_allowed(name)}
    read = current_program().state(ValuesRead)
    for pair in visible.items():
        read.setdefault(pair, False)
    return visible


def require_variable(name: str) -> None:
    """Raise LeiaError unless a script may set or unset this variable."""
    require_capability("env_write")
    if not variable_allowed(name):
        raise LeiaError(f"environment variable not allowed: {name}")
