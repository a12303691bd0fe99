"""Snapshots of paused runs: their format, where they are kept, and claiming one exactly once.

A snapshot is JSON data: `version`, the `history` before the `pending` call, and the calls `waiting`
behind it. A loop adds its `step` and what its budget has `spent`, and an agent its name and its
`arguments`. If the pending call is to another agent that paused, `inner` is that agent's snapshot.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..agents.values import Returned, data_of, failure
from ..host.trace import emit
from ..program.program import current_program
from ..values.convert import from_python
from ..values.errors import explained
from ..values.kinds import is_function
from ..values.results import Value, take
from ..values.table import Table

VERSION = 1

# The type of each field. Only `history` and `pending` must be there.
_FIELDS = {
    **{"version": int, "history": list, "pending": dict, "waiting": list, "step": int},
    **{"spent": dict, "agent": str, "arguments": list, "stored": bool, "inner": dict},
}


class Snapshot(dict[str, Any]):
    """In the process that made it, it also has the agent's arguments themselves, functions too."""

    arguments: Sequence[Value] | None = None

    def frames(self) -> list[Snapshot]:
        """This snapshot and those within it, outermost first."""
        found = [self]
        while "inner" in found[-1]:
            found.append(found[-1]["inner"])
        return found


def refusal(message: str) -> Returned:
    return Returned(failure("validation", message))


def _not_found() -> Returned:
    hint = "a token works once, and only with the store that its pause was saved in"
    return refusal(explained("snapshot not found", hint))


def read_snapshot(data: Any) -> Snapshot:
    """Check data that has been stored. Raises Returned."""
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is int and version > VERSION:
        raise refusal(f"snapshot version {version} is from a later leiac: upgrade to resume it")
    if not (isinstance(data, dict) and "history" in data and "pending" in data):
        raise refusal("malformed snapshot")
    # A script's store may give an empty list back as an empty object.
    snapshot = Snapshot(
        {
            name: [] if _FIELDS.get(name) is list and item == {} else item
            for name, item in data.items()
        }
    )
    if (
        any(type(snapshot[name]) is not kind for name, kind in _FIELDS.items() if name in snapshot)
        or any(type(item) is not dict for item in snapshot["history"] + snapshot.get("waiting", []))
        or any(type(used) not in (int, float) for used in snapshot.get("spent", {}).values())
    ):
        raise refusal("malformed snapshot")
    if "inner" in snapshot:
        snapshot["inner"] = read_snapshot(snapshot["inner"])
    return snapshot


def store_in(value: Value) -> Table | None:
    """The value, if it is a store."""
    verbs = ("save", "load", "delete")
    if isinstance(value, Table) and all(is_function(value[verb]) for verb in verbs):
        return value
    return None


def ask_store(store: Table, verb: str, *arguments: Value) -> Value:
    value, error = take(2, store[verb](*arguments))
    if error is not None:
        raise Returned(error)
    return value


class Paused:
    """One program's snapshots, each with the store that also has it, and the tokens it claimed."""

    def __init__(self) -> None:
        self.held: dict[str, tuple[Snapshot, Table | None]] = {}
        self.claimed: dict[str, object] = {}


def keep(token: str, snapshot: Snapshot, store: Table | None) -> None:
    if store:
        snapshot["stored"] = True
        ask_store(store, "save", token, from_python(snapshot))
    current_program().state(Paused).held[token] = snapshot, store


class Claim:
    """A snapshot that was found, and the right to act on it, which `take` gives to one caller.

    The caller may bring the `snapshot` along. One that was stored is claimed in its store.
    """

    def __init__(self, token: str, store: Table | None, snapshot: Snapshot | None = None) -> None:
        self._token, self._paused = token, current_program().state(Paused)
        self.trace("resume_start", store)
        held, home = self._paused.held.get(token, (None, None))
        self._store, found = home or store, snapshot or held
        self._just_loaded = found is None
        self.snapshot = found or read_snapshot(data_of(self._load()))
        self._is_stored = self._just_loaded or bool(self.snapshot.get("stored"))
        self.trace("resume_loaded", self._just_loaded)

    def _load(self) -> Value:
        loaded = ask_store(self._store, "load", self._token) if self._store else None
        if loaded is None:
            raise _not_found()
        return loaded

    def take(self, fallback_store: Table | None = None) -> None:
        """Raises Returned if another has taken it. A store says so by `delete` giving false."""
        self._store = store = self._store or fallback_store
        if self._is_stored and not store:
            raise refusal("this snapshot was saved in a store: resume it with that store")
        if self._paused.claimed.setdefault(self._token, self) is not self:
            raise _not_found()
        try:
            if self._is_stored and not self._just_loaded:
                self._load()
            if store and ask_store(store, "delete", self._token) is False and self._is_stored:
                raise _not_found()
        except BaseException:
            del self._paused.claimed[self._token]
            raise
        self._paused.claimed[self._token] = True
        self._paused.held.pop(self._token, None)
        if store:
            self.trace("resume_store_deleted", store)

    def done(self, status: str) -> None:
        self.trace("resume_done", self._store, status=status)

    def trace(self, type: str, store: object, **fields: str) -> None:
        emit(type, token=self._token, store=bool(store) or None, **fields)
