"""Where a program's snapshots wait, and claiming one exactly once."""

from __future__ import annotations

from _thread import allocate_lock
from collections import OrderedDict
from typing import Any

from ..agents.values import invalid
from ..host.trace import emit
from ..program.program import current_program
from ..values.errors import ModelError, explained
from .snapshots import Snapshot, read_snapshot
from .stores import ask_store, folder_of

_MOST_STORES = 32


class Pauses:
    """One program's pauses. Nothing is kept here for a token that a store has."""

    def __init__(self) -> None:
        self.held: dict[str, Snapshot] = {}
        # The tokens being resumed, and the spent ones that had no store to say so.
        self.claimed: dict[str, object] = {}
        # The latest stores, by folder or identity, for a resumption that names none.
        self.stores: OrderedDict[object, Any] = OrderedDict()
        self._lock = allocate_lock()

    def keep(self, token: str, snapshot: Snapshot, store: Any) -> None:
        if store is None:
            self.held[token] = snapshot
        else:
            snapshot["stored"], snapshot.store = True, store
            ask_store(store, "save", token, snapshot)
            self.remember(store)

    def remember(self, store: Any) -> None:
        key = folder_of(store) or id(store)
        with self._lock:
            self.stores[key] = store
            self.stores.move_to_end(key)
            if len(self.stores) > _MOST_STORES:
                self.stores.popitem(last=False)


def _not_found() -> ModelError:
    hint = "a token works once, and only with the store that its pause was saved in"
    return invalid(explained("snapshot not found", hint))


class Claim:
    """Inside `with`, this process's sole right to `load` a token's snapshot and to `take` it."""

    def __init__(self, token: str, store: Any) -> None:
        self._token, self._store, self._pauses = token, store, current_program().state(Pauses)
        self._was_loaded = self._is_stored = self._is_taken = False

    def __enter__(self) -> Claim:
        self.trace("resume_start")
        if self._pauses.claimed.setdefault(self._token, self) is not self:
            raise _not_found()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_taken and not self._is_stored:
            self._pauses.claimed[self._token] = True
        else:
            del self._pauses.claimed[self._token]

    def load(self, brought: Snapshot | None = None) -> Snapshot:
        """The snapshot that the caller has brought, or the one in memory, or a store's."""
        snapshot = brought or self._pauses.held.get(self._token) or read_snapshot(self._fetch())
        self._is_stored = self._was_loaded or bool(snapshot.get("stored"))
        emit("resume_loaded", token=self._token, store=self._was_loaded or None)
        return snapshot

    def _fetch(self) -> Any:
        for store in [*self._pauses.stores.values()] if self._store is None else [self._store]:
            if (data := ask_store(store, "load", self._token)) is not None:
                self._store, self._was_loaded = store, True
                return data
        raise _not_found()

    def take(self, fallback_store: Any = None) -> None:
        """Spend the token. Of several processes, the store's `delete` lets only one do so."""
        self._store = fallback_store if self._store is None else self._store
        if self._is_stored and self._store is None:
            raise invalid("this snapshot was saved in a store: resume it with that store")
        if self._is_stored and not self._was_loaded:
            self._fetch()
        if self._store is not None:
            if ask_store(self._store, "delete", self._token) is False and self._is_stored:
                raise _not_found()
            self.trace("resume_store_deleted")
        self._is_taken = True
        self._pauses.held.pop(self._token, None)

    def trace(self, type: str, **fields: str) -> None:
        emit(type, token=self._token, store=self._store is not None or None, **fields)
