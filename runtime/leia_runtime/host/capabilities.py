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


def resolve_path(path: str) -> str:
    """The path to open: as given, or under the file root. Raises PathEscapesRoot."""
    root = current_host().root
    return path if root is None else path_under(root, path)


def path_under(root: str, path: str) -> str:
    """`root` is a real path. A final link is checked but kept, so that it can be removed."""
    joined = os.path.join(root, path)
    folder, name = os.path.split(joined)
    kept = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    for place in (kept, os.path.realpath(joined)):
        if place != root and not place.startswith(os.path.join(root, "")):
            raise PathEscapesRoot
    return kept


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


def has_module(name: str) -> bool:
    """Whether a standard module exists under this Host."""
    modules = current_host().modules
    return modules is None or name in modules


def require_module(name: str) -> None:
    if not has_module(name):
        raise LeiaError(f"module {name} is disabled by the host")
