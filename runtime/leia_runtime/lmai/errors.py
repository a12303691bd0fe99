"""The ways in which an lmai script fails of its own accord."""

from collections.abc import Sequence

from ..shared import shared_class
from ..values.errors import ModelError


@shared_class
class ScriptError(ModelError):
    """Of kind "input", "slot", "shape", "stopped", "budget" or "deadline"."""


@shared_class
class InputError(ScriptError):
    """The caller's inputs do not suit the script. `names` holds those at fault."""

    hint: str | None = None

    def __init__(self, message: str, names: Sequence[str]) -> None:
        super().__init__("input", message)
        self.names = list(names)


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
