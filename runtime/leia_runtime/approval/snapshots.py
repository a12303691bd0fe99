"""The format of a paused run.

A snapshot is JSON data: `version`, the `history` before the `pending` call, and the calls `waiting`
behind it. A loop adds its `step` and what its budget has `spent`, and an agent its name and its
`arguments`. If the pending call is to another agent that paused, `inner` is that agent's snapshot.

A flow's has its `journal`, the place in that of the call that is `held`, and how many messages of
its history came `earlier` than its call. Its `inner` is the pause that it passed on.

The outermost may have the application's `data`, and a `ttl` with the time at which it `expires`.
After a resumption has failed it also has the `progress` of that: see `progress`.

A snapshot has the lowest version that can hold it, so that an earlier leiac refuses only what it
would misread: 2 for files, and 3 for a journal, an expiry or progress.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..agents.attachments import attached, detached
from ..agents.messages import ATTACHMENTS
from ..agents.values import data_of, invalid
from ..values.convert import from_python
from ..values.results import Value
from ..values.table import Table, list_of, list_with_nulls

_WITH_FILES, VERSION = 2, 3

# The type of each field. Only `history` and `pending` must be there.
_FIELDS = {
    **{"version": int, "history": list, "pending": dict, "waiting": list, "step": int},
    **{"spent": dict, "agent": str, "arguments": list, "stored": bool, "inner": dict},
    **{"journal": str, "held": int, "earlier": int, "progress": str},
}


class Snapshot(dict[str, Any]):
    """Until it has been through JSON, it also has its store, and arguments that are functions."""

    arguments: Sequence[Value] | None = None
    store: Any = None

    def frames(self) -> list[Snapshot]:
        """This snapshot and those within it, outermost first."""
        return [self, *self["inner"].frames()] if "inner" in self else [self]

    def progress(self) -> dict[str, Any]:
        """Raises ModelError."""
        with suppress(ValueError):
            if type(progress := json.loads(self.get("progress", "{}"))) is dict:
                return progress
        raise invalid("malformed snapshot")

    def with_progress(self, progress: dict[str, Any]) -> Snapshot:
        made = Snapshot(self, version=VERSION, progress=json.dumps(progress))
        made.arguments, made.store = self.arguments, self.store
        return made

    def tables(self, field: str) -> list[Table]:
        own = attached({name: self[name] for name in self if name != "inner"})
        return [from_python(item, null_fields=True) for item in own.get(field, ())]


def new_snapshot(
    history: Iterable[Table],
    call: Table,
    waiting: Iterable[Table] = (),
    arguments: Sequence[Value] | None = None,
) -> Snapshot:
    given = None if arguments is None else list_with_nulls([*arguments])
    said = detached(Table(history=list_of(history), arguments=given))
    version, later = _WITH_FILES if ATTACHMENTS in said else 1, [*map(data_of, waiting)]
    snapshot = Snapshot(version=version, **said, pending=data_of(call), waiting=later)
    snapshot.arguments = arguments
    return snapshot


def read_snapshot(data: Any) -> Snapshot:
    """Check data that has been stored. Raises ModelError."""
    snapshot = Snapshot(data if isinstance(data, dict) else {})
    if type(version := snapshot.get("version")) is int and version > VERSION:
        raise invalid(f"snapshot version {version} is from a later leiac: upgrade to resume it")
    # A script's store may give an empty list back as an empty object.
    snapshot |= {name: [] for name in _FIELDS if _FIELDS[name] is list and snapshot.get(name) == {}}
    if (
        not snapshot.keys() >= {"history", "pending"}
        or any(type(snapshot[name]) is not _FIELDS[name] for name in snapshot.keys() & _FIELDS)
        or any(type(item) is not dict for item in snapshot["history"] + snapshot.get("waiting", []))
        or any(type(used) not in (int, float) for used in snapshot.get("spent", {}).values())
        or any(type(snapshot.get(name, 0)) not in (int, float) for name in ("ttl", "expires"))
        or ("journal" in snapshot) != ("held" in snapshot)
    ):
        raise invalid("malformed snapshot")
    if "inner" in snapshot:
        snapshot["inner"] = read_snapshot(snapshot["inner"])
    return snapshot
