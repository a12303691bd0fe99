"""The paths that a program is given which will be different in a replay."""

from ...host.effects import handlers
from ...program.program import current_program


class Paths(dict[str, str]):
    """Each with the placeholder that stands for it in a recorded request."""


def varying_path(path: str, placeholder: str) -> str:
    if handlers.get():
        current_program().state(Paths)[path] = placeholder
    return path
