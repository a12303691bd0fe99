"""What the server and its child processes say to each other: JSON lists, one on a line."""

from base64 import b64decode
from collections.abc import Callable
from typing import Any, NamedTuple

from leia_runtime import Exchange, File, Request, Result
from leia_runtime.tooling import Malformed, facts_of

from .examples import Recording
from .project import ProjectFiles


class Job(NamedTuple):
    path: str
    text: str
    inputs: Any
    # When the time is up, by the clock that all processes share.
    ends: float
    memory_megabytes: int
    traced: bool
    # What `require` can find, and what answers in place of the server.
    files: ProjectFiles | None
    recording: Recording | None


class Ask(NamedTuple):
    number: int
    request: Request
    # The model's name in the script, if the script gave it a provider of its own.
    declared: str | None
    # The time that the script's own budget leaves.
    seconds: float | None
    # The content of each file that the request describes, in base64, by its hash.
    files: dict[str, str]


class Replayed(NamedTuple):
    """An exchange that the recording answered. `request` and `files` are as in an Ask."""

    request: Request
    files: dict[str, str]
    result: Result
    error: dict[str, Any] | None

    @staticmethod
    def of(exchange: Exchange) -> "Replayed":
        error = None if exchange.error is None else dict(exchange.error)
        return Replayed(*without_files(exchange.request), sendable(exchange.result), error)

    def exchange(self) -> Exchange:
        return Exchange(with_files(self.request, self.files), self.result, error=self.error)


class ChildFailure(NamedTuple):
    # "runtime", "replay", "timeout" or "memory".
    kind: str
    message: str
    line: int = 0
    # The source line and the calls, as a terminal would show them.
    stack: str = ""
    hint: str | None = None
    # The `kind` of the error table that the program raised.
    error_kind: str = ""


def sendable(result: Result) -> Result:
    return result._replace(vectors=[*map(list, result.vectors)])


def without_files(request: Request) -> tuple[Request, dict[str, str]]:
    """The `request` and `files` of an Ask."""
    contents = {}

    def described(file: File) -> dict[str, Any]:
        contents[file.sha256] = file._base64.decode()
        return facts_of(file)

    return _map_files(request, described), contents


def with_files(request: Request, contents: dict[str, str]) -> Request:
    """Each file is checked anew, and is made of bytes: the server opens no path for a child."""
    made: dict[tuple[str, str], File] = {}

    def restored(file: File) -> File:
        if (key := (file.sha256, file.name)) not in made:
            made[key] = File(b64decode(contents[file.sha256]), name=file.name)
        return made[key]

    try:
        return _map_files(request, restored)
    except (KeyError, ValueError):
        raise Malformed from None


def _map_files(request: Request, change: Callable[[File], Any]) -> Request:
    messages = [
        each._replace(parts=[at if isinstance(at, str) else change(at) for at in each.parts])
        for each in request.messages
    ]
    return request._replace(messages=messages)
