"""What a Host lets a script do. Outside any Host, everything is allowed."""

import os

from ..values.errors import LeiaError
from .active import current_host

# Each capability, and the error of a call that lacks it.
CAPABILITIES = {
    "file_read": "filesystem read access disabled",
    "file_write": "filesystem write access disabled",
    "env_read": "environment read access disabled",
    "env_write": "environment write access disabled",
    "network": "network access disabled",
    "process": "process execution access disabled",
    "shell": "process shell access disabled",
    "modules": "module loading disabled",
}

# The standard modules that the sandbox drops.
HOST_MODULES = frozenset(["fs", "io", "os", "process", "net", "http", "log"])
AI_MODULES = frozenset(["llm", "msg", "history", "chat", "loop"])


class PathEscapesRoot(LeiaError):
    """`fs` returns this one as a soft error, where a missing capability is raised."""

    def __init__(self) -> None:
        super().__init__("filesystem access denied: path escapes root")


def has_capability(name: str) -> bool:
    return name not in current_host().denied


def require_capability(name: str) -> None:
    """Raise LeiaError unless the Host allows this key of CAPABILITIES."""
    if name in current_host().denied:
        raise LeiaError(CAPABILITIES[name])


def require_within(root: str, place: str) -> None:
    """Both are real paths."""
    if place != root and not place.startswith(os.path.join(root, "")):
        raise PathEscapesRoot


def has_module(name: str) -> bool:
    """Whether a standard module exists under this Host."""
    modules = current_host().modules
    return modules is None or name in modules


def require_module(name: str) -> None:
    if not has_module(name):
        raise LeiaError(f"module {name} is disabled by the host")
