"""Stores of snapshots: a script's table, a Python object, and a folder that processes share."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Awaitable
from contextlib import nullcontext
from typing import Any, Protocol

from ..agents.values import Returned, data_of, failure
from ..files import write_atomically
from ..host import deadline
from ..host.journaling import journaling
from ..tasks.awaiting import completed
from ..values.convert import from_python
from ..values.errors import ExitError, ModelError
from ..values.faults import caused_by, error_text
from ..values.jsontext import loads
from ..values.kinds import is_function
from ..values.results import take
from ..values.table import Table

_TOKEN = r"[A-Za-z0-9_-]{1,128}"
# Ends the key of a second record, which a token has from its decision until its run has ended.
PROGRESS = "-progress"


class Store(Protocol):
    """Where snapshots wait for their approval. Each method may be async."""

    def save(self, token: str, snapshot: dict[str, Any]) -> object: ...

    def load(self, token: str) -> dict[str, Any] | None | Awaitable[dict[str, Any] | None]: ...

    def delete(self, token: str) -> bool | Awaitable[bool]:
        """Remove a snapshot. Of several callers, only one may get True: it runs the tool."""


class FileStore:
    """Keeps each snapshot as TOKEN.json, readable by its owner alone."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = os.path.abspath(folder)

    def __repr__(self) -> str:
        return f"FileStore({self.folder!r})"

    def _path(self, token: str) -> str | None:
        """A token may come from anyone, so it must not be able to name another file."""
        named = type(token) is str and re.fullmatch(_TOKEN, token)
        return os.path.join(self.folder, f"{token}.json") if named else None

    def save(self, token: str, snapshot: dict[str, Any]) -> bool:
        if (path := self._path(token)) is None:
            raise ValueError("a token has only letters, digits, - and _")
        os.makedirs(self.folder, 0o700, exist_ok=True)
        write_atomically(path, f"{json.dumps(snapshot)}\n".encode(), 0o600)
        return True

    def load(self, token: str) -> dict[str, Any] | None:
        if (path := self._path(token)) is None:
            return None
        try:
            with open(path, encoding="utf-8-sig") as file:
                snapshot: dict[str, Any] = loads(file.read())
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise ValueError(f"malformed snapshot {path}: {error}") from None
        return snapshot

    def delete(self, token: str) -> bool:
        if (path := self._path(token)) is None:
            return False
        claimed = f"{path}.{os.urandom(6).hex()}.claimed"
        try:
            os.rename(path, claimed)  # Atomic, so that one caller wins.
        except FileNotFoundError:
            return False
        os.unlink(claimed)
        return True

    def tokens(self) -> list[str]:
        """The tokens that wait, sorted."""
        names = os.listdir(self.folder) if os.path.isdir(self.folder) else []
        keys = [name[:-5] for name in names if re.fullmatch(rf"{_TOKEN}\.json", name)]
        return sorted(key for key in keys if not key.endswith(PROGRESS))


def store_in(*values: Any) -> Any:
    """The first value that is a store: a table or an object with the three functions."""
    for value in values:
        if all(is_function(getattr(value, verb, None)) for verb in ("save", "load", "delete")):
            return value
    return None


def folder_of(store: Any) -> str | None:
    """Where a FileStore or the table of `llm.file_store` keeps its files."""
    folder = store.folder if isinstance(store, (FileStore, Table)) else None
    return folder if type(folder) is str else None


def ask_store(store: Any, verb: str, *arguments: Any) -> Any:
    """Call a store of either kind, with plain data in and out. Raises Returned.

    A cancellation does not break off a write, which would leave its outcome unknown.
    """
    steps = journaling.set(None)  # What a store does is no step of the run.
    try:
        with nullcontext() if verb == "load" else deadline.suspended():
            return _ask(store, verb, arguments)
    finally:
        journaling.reset(steps)


def _ask(store: Any, verb: str, arguments: tuple[Any, ...]) -> Any:
    values = (from_python(argument, null_fields=True) for argument in arguments)
    if isinstance(store, Table):
        answer, error = take(2, completed(store[verb](*values)))
        if error is not None:
            raise Returned(error)
        return data_of(answer) if verb == "load" else answer
    try:
        # Another store gets a copy, which it may keep or change.
        given = arguments if type(store) is FileStore else map(data_of, values)
        answer = completed(getattr(store, verb)(*given))
        if verb == "delete":
            return answer is None or bool(answer)  # A count of rows will do.
        return data_of(from_python(answer, null_fields=True)) if verb == "load" else None
    except (ExitError, ModelError):
        raise
    except Exception as error:
        said = f"the store cannot {verb} the pause: {error}"
        fault = failure("store", said if isinstance(error, OSError) else error_text(error))
        raise Returned(caused_by(fault, error)) from error
