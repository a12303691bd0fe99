"""A folder of snapshots, which any number of processes may share, and stores written in Python."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import Any, Protocol

from ..agents.values import data_of, failure
from ..files import write_atomically
from ..host.capabilities import require_capability, resolve_path
from ..values.arguments import need_string
from ..values.convert import from_python
from ..values.errors import LeiaError
from ..values.jsontext import loads
from ..values.results import Value
from ..values.table import Table

_TOKEN = r"[A-Za-z0-9_-]{1,128}"


class Store(Protocol):
    """Where snapshots wait for their approval."""

    def save(self, token: str, snapshot: dict[str, Any]) -> object: ...

    def load(self, token: str) -> dict[str, Any] | None: ...

    def delete(self, token: str) -> bool:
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
        write_atomically(path, f"{json.dumps(snapshot, indent=2)}\n".encode(), 0o600)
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
        return sorted(name[:-5] for name in names if re.fullmatch(rf"{_TOKEN}\.json", name))


def _verb(store: Callable[[], Any], verb: str) -> Callable[..., tuple[Value, Value]]:
    count = {"tokens": 0, "save": 2}.get(verb, 1)

    def call(*arguments: Value) -> tuple[Value, Value]:
        given = [data_of(argument) for argument in (*arguments, None, None)[:count]]
        try:
            answer = getattr(store(), verb)(*given)
            if verb == "delete":
                return answer is None or bool(answer), None  # A count of rows will do.
            return True if verb == "save" else from_python(answer), None
        except (OSError, ValueError, LeiaError) as error:
            return None, failure("store", str(error))

    return call


def store_table(store: Store) -> Table:
    """A Python store as the table that the loop uses."""
    verbs = {verb: _verb(lambda: store, verb) for verb in ("save", "load", "delete")}
    return Table(**verbs, folder=store.folder if isinstance(store, FileStore) else None)


def file_store(folder: Value = None, *_: Value) -> Table:
    need_string(folder, "llm.file_store", 1)

    def opened(capability: str) -> Callable[[], FileStore]:
        def store() -> FileStore:
            require_capability(capability)
            return FileStore(resolve_path(folder))

        return store

    needs = {
        "save": "file_write",
        "load": "file_read",
        "delete": "file_write",
        "tokens": "file_read",
    }
    return Table(**{verb: _verb(opened(need), verb) for verb, need in needs.items()}, folder=folder)
