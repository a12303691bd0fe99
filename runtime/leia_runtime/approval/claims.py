"""Where a program's snapshots wait, and claiming one exactly once.

To claim a token is to delete its snapshot from the store, which only one process can do. A
resumption that fails saves it again, with its progress. A slow process could then claim that one
while it holds the first, and run the tool again. So the progress is also kept in a second record,
which whoever has claimed a token reads before it goes on.
"""

from __future__ import annotations

import json
from _thread import allocate_lock
from collections import OrderedDict
from heapq import heappop, heappush
from time import time
from typing import Any

from ..agents.values import Returned, invalid
from ..host.journaling import journaling
from ..host.trace import emit
from ..program.program import current_program
from ..values.errors import LeiaError, ModelError, explained
from ..values.faults import error_value
from .snapshots import Snapshot, read_snapshot
from .steps import Steps
from .stores import PROGRESS, ask_store, folder_of

_MOST_STORES = 32
# A store cannot replace a record. So progress goes under each of these in turn, and the earlier
# record is deleted only then: a kill leaves at least one.
_PROGRESS_KEYS = (PROGRESS, f"-next{PROGRESS}")


class Pauses:
    """One program's pauses. Nothing is kept here for a token that a store has."""

    def __init__(self) -> None:
        self.held: dict[str, Snapshot] = {}
        # The tokens being resumed, and the spent ones that had no store to say so.
        self.claimed: dict[str, object] = {}
        # The latest stores, by folder or identity, for a resumption that names none.
        self.stores: OrderedDict[object, Any] = OrderedDict()
        self._expiries: list[tuple[float, str]] = []  # A heap, of the tokens that have no store.
        self._lock = allocate_lock()

    def keep(self, token: str, snapshot: Snapshot, store: Any) -> None:
        if store is None:
            self.held[token] = snapshot
            self.forget_in_time(token, snapshot)
        else:
            snapshot["stored"], snapshot.store = True, store
            ask_store(store, "save", token, snapshot)
            self.remember(store)

    def forget_in_time(self, token: str, snapshot: Snapshot) -> None:
        """Note when a token expires, and forget those that have: nothing can resume them."""
        with self._lock:
            while self._expiries and self._expiries[0][0] <= time():
                self.held.pop(expired := heappop(self._expiries)[1], None)
                if self.claimed.get(expired) is True:
                    del self.claimed[expired]
            if "expires" in snapshot:
                heappush(self._expiries, (snapshot["expires"], token))

    def withdraw(self, token: str, snapshot: Snapshot) -> bool:
        """Take a snapshot from where it waits. False if it has been resumed."""
        if snapshot.store is not None:
            return ask_store(snapshot.store, "delete", token) is not False
        self.held.pop(token, None)
        return token not in self.claimed

    def fetch(self, key: str, store: Any) -> Snapshot | None:
        """From that store, or with None from the first of the latest that has it."""
        for each in [*self.stores.values()] if store is None else [store]:
            if (data := ask_store(each, "load", key)) is not None:
                snapshot = read_snapshot(data)
                snapshot.store = each
                return snapshot
        return None

    def progress_records(self, token: str, store: Any) -> dict[str, Snapshot]:
        """By key, the latest first."""
        keys = (token + ending for ending in _PROGRESS_KEYS)
        records = [(key, found) for key in keys if (found := self.fetch(key, store))]
        return dict(sorted(records, key=lambda each: -each[1].progress().get("time", 0)))

    def find(self, token: str, store: Any) -> Snapshot:
        """A token's snapshot, also while it is claimed. Raises ModelError or Returned."""
        found = self.held.get(token) or self.fetch(token, store)
        found = found or next(iter(self.progress_records(token, store).values()), None)
        if token.endswith(PROGRESS) or not found:
            raise _not_found()
        return found

    def reopen(self, token: str, snapshot: Snapshot, idle: float) -> bool:
        """Put back what `find` gave, if its resumption has written nothing for `idle` seconds."""
        is_idle = time() - snapshot.progress().get("time", float("inf")) >= idle
        if snapshot.store is None or token in self.claimed or not is_idle:
            return False
        if self.fetch(token, snapshot.store) is not None:
            return False
        ask_store(snapshot.store, "save", token, snapshot)
        return True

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
    """Inside `with`, this process's sole right to `load` a token's snapshot and to `take` it.

    A flow that spends a token has the snapshot in its journal, for when it is run again.
    """

    def __init__(self, token: str, store: Any) -> None:
        self._token, self._store, self._pauses = token, store, current_program().state(Pauses)
        self._was_loaded = self._is_stored = self.is_taken = False
        self._progress_keys: list[str] = []  # Those that the store holds, the latest first.
        self._snapshot = Snapshot()
        # Set if `take` found a later snapshot than `load` gave. The next `load` gives that.
        self.later: Snapshot | None = None

    def __enter__(self) -> Claim:
        self.trace("resume_start")
        token, steps = self._token, journaling.get()
        self._step = steps.claim(token) if isinstance(steps, Steps) else None
        self._noted = self._step.found if self._step else None
        if self._noted:
            return self
        if token.endswith(PROGRESS) or self._pauses.claimed.setdefault(token, self) is not self:
            raise _not_found()
        return self

    def __exit__(self, *_: object) -> None:
        if self._noted:
            return
        if self._step and self.is_taken:
            self._step.end("done", json.dumps(self._snapshot))
        if self.is_taken and not self._is_stored:
            self._pauses.claimed[self._token] = True
        else:
            del self._pauses.claimed[self._token]
        if not self._is_stored:
            self._pauses.forget_in_time(self._token, self._snapshot)

    def load(self, brought: Snapshot | None = None) -> Snapshot:
        """The snapshot in memory, or the one that the caller has brought, or a store's."""
        if self._noted:
            return read_snapshot(json.loads(self._noted.outcome))
        snapshot = self.later or self._pauses.held.get(self._token) or brought
        self._was_loaded, self.later = snapshot is None or snapshot is self.later, None
        self._snapshot = snapshot = snapshot or self._fetch()
        self._is_stored = self._was_loaded or bool(snapshot.get("stored"))
        emit("resume_loaded", token=self._token, store=self._was_loaded or None)
        if time() >= snapshot.get("expires", float("inf")):
            raise ModelError("expired", "cannot resume: the pause has expired")
        return snapshot

    def _fetch(self) -> Snapshot:
        if (snapshot := self._pauses.fetch(self._token, self._store)) is None:
            raise _not_found()
        self._store = snapshot.store
        return snapshot

    def take(self, fallback_store: Any = None) -> None:
        """Spend the token. Of several processes, the store's `delete` lets only one do so."""
        if self._noted:
            return
        self._store = fallback_store if self._store is None else self._store
        if self._is_stored and self._store is None:
            raise invalid("this snapshot was saved in a store: resume it with that store")
        if self._is_stored and not self._was_loaded:
            self._fetch()
        if self._store is not None:
            if ask_store(self._store, "delete", self._token) is False and self._is_stored:
                raise _not_found()
            self.trace("resume_store_deleted")
        if self._is_stored:
            self._check_is_latest()
        self.is_taken = True
        self._pauses.held.pop(self._token, None)

    def _check_is_latest(self) -> None:
        try:
            records = self._pauses.progress_records(self._token, self._store)
        except LeiaError:
            ask_store(self._store, "save", self._token, self._snapshot)
            raise
        self._progress_keys, latest = list(records), next(iter(records.values()), None)
        if latest and latest.get("progress") != self._snapshot.get("progress"):
            ask_store(self._store, "save", self._token, latest)
            self.later, latest.arguments = latest, self._snapshot.arguments
            raise Returned(error_value(_not_found()))

    def note(self, snapshot: Snapshot) -> bool:
        """Keep the progress of a run. If the store fails, the run is better finished without."""
        if not self._is_stored:
            return True
        self._delete_progress(keep=1)
        keys = (self._token + ending for ending in _PROGRESS_KEYS)
        free = next(key for key in keys if key not in self._progress_keys)
        is_saved = self._write("save", free, snapshot)
        self.end()  # Also after a failure, since stale progress could repeat a tool.
        self._progress_keys = [free] if is_saved else []
        return is_saved

    def put_back(self, snapshot: Snapshot) -> None:
        """Let the token be resumed again, from this snapshot."""
        self.is_taken = False
        for journal, entry in self._step.entries if self._step else ():
            journal.disown_after(entry)
        if not self._is_stored:
            self._pauses.held[self._token] = snapshot
        elif "progress" not in snapshot or self.note(snapshot):
            self._write("save", self._token, snapshot)

    def end(self) -> None:
        self._delete_progress(keep=0)

    def _delete_progress(self, keep: int) -> None:
        while len(self._progress_keys) > keep:
            self._write("delete", self._progress_keys.pop())

    def _write(self, verb: str, *arguments: Any) -> bool:
        try:
            ask_store(self._store, verb, *arguments)
        except LeiaError as error:
            import logging

            logging.getLogger("leia.approval").error("a resumed run's progress is lost: %s", error)
            return False
        return True

    def trace(self, type: str, **fields: str) -> None:
        emit(type, token=self._token, store=self._store is not None or None, **fields)
