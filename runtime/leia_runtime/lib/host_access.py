"""What the modules that reach outside the process share: Host checks, and wording failures."""

from collections.abc import Callable
from functools import wraps

from ..host.capabilities import PathEscapesRoot, require_capability, require_module
from ..host.paths import resolve_path
from ..program.library import Library
from ..program.run import note_access
from ..values.arguments import need_string
from ..values.kinds import is_function
from ..values.results import Results, Value


def host_library(name: str, members: dict[str, Value]) -> Library:
    """A module whose functions raise under a Host that has removed it."""

    def checked(function: Callable[..., Results]) -> Callable[..., Results]:
        @wraps(function)
        def call(*arguments: Value) -> Results:
            require_module(name)
            return function(*arguments)

        return call

    return Library(
        name, {key: checked(item) if is_function(item) else item for key, item in members.items()}
    )


def reason_of(error: Exception) -> str:
    """The system's own words, in lower case. Python refuses a zero byte with ValueError."""
    text = getattr(error, "strerror", None) or (
        "invalid argument" if type(error) is ValueError else str(error)
    )
    return text[:1].lower() + text[1:]


def on_paths(
    function: str, capability: str, operation: str, action: Callable[..., Value], *paths: Value
) -> Results:
    """Call `action` on the paths as the Host resolves them, and give its result or else true.

    A failure is returned, not raised, as nil and `OPERATION PATH: reason`.
    """
    names = [need_string(path, function, position) for position, path in enumerate(paths, 1)]
    require_capability(capability)
    try:
        outcome = action(*(places := [*map(resolve_path, names)]))
    except PathEscapesRoot as error:
        return None, error.value
    except (OSError, ValueError) as error:
        return None, f"{operation} {' '.join(names)}: {reason_of(error)}"
    if operation in ("open", "rename"):
        note_access("read" if capability == "file_read" else "written", places[-1])
    return True if outcome is None else outcome
