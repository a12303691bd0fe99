"""Where `print` writes, and where warnings go."""

import sys
from contextlib import suppress
from typing import TextIO

from .run import current_settings


def current_output() -> TextIO:
    return current_settings().output or sys.stdout


def complain(message: str) -> None:
    """Write a line to stderr, if there is one to write to."""
    if sys.stderr is not None:
        with suppress(OSError, ValueError):
            print(message, file=sys.stderr, flush=True)
