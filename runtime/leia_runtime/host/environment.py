"""Environment variables, as far as the Host lets a script see and set them."""

import os

from ..values.errors import LeiaError
from .active import current_host
from .capabilities import require_capability


def variable_allowed(name: str) -> bool:
    allowed = current_host().environment
    return allowed is None or name in allowed


def read_environment(name: str) -> str | None:
    """A variable as a script sees it: None if unset or not on the allowlist. Needs env_read."""
    require_capability("env_read")
    return os.environ.get(name) if variable_allowed(name) else None


def visible_environment() -> dict[str, str]:
    """All variables that a script may see. Needs env_read."""
    require_capability("env_read")
    return {name: value for name, value in os.environ.items() if variable_allowed(name)}


def require_variable(name: str) -> None:
    """Raise LeiaError unless a script may set or unset this variable."""
    require_capability("env_write")
    if not variable_allowed(name):
        raise LeiaError(f"environment variable not allowed: {name}")
