"""What a run has finished, so that it can be run again without repeating any of it.

An entry's `key` says what was asked, and its `path` by which task, inside which tool calls. A new
run is answered by key, since tasks may share out their work differently each time.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable
from itertools import takewhile
from typing import Any, Literal, TypeAlias

from ..agents.values import invalid
from ..host import deadline
from ..host.budgets import active_count
from ..locks import mutex
from ..values.errors import ModelError

# A journal that outgrows this is dropped, so that a flow that runs for ever does not fill memory.
MOST_BYTES = 64 << 20
_ENTRY_BYTES = 400
_POLL_SECONDS = 0.01
_HANDOVER_SECONDS = 1
_CLOSING_SECONDS = 10

# "open" is done again: a call that paused, or an agent's, whose own steps are in the journal.
# "provisional" is a passing failure or a decision. A retry keeps it if the run went on from it.
State: TypeAlias = Literal["running", "open", "provisional", "done"]
_ENDED = ("provisional", "done")

# The kinds of failure that another try may not meet.
PASSING_KINDS = (
    *("auth", "rate_limit", "network", "request", "provider"),
    *("budget", "deadline", "cancelled", "store", "internal"),
)
# How often these are asked varies, as with what a process has cached, so they mark no course.
LOOSE_KINDS = ("clock", "sleep", "seed", "mcp", "embedding")

_DIVERGED = (
    "cannot carry on: the run asks for a {} that it did not ask for the first time. Its code, its"
    " options or something that it reads has changed"
)


class Entry:
    """`outcome` is JSON text, which nothing that the run does later can change."""

    __slots__ = ("inner", "key", "kind", "outcome", "path", "state")

    def __init__(self, kind: str, key: str, path: str, state: State, outcome: str = "") -> None:
        self.kind, self.key, self.path, self.state, self.outcome = kind, key, path, state, outcome
        # Of a tool call: the steps within it, which are not needed once it has finished.
        self.inner: list[Entry] = []


class Journal:
    def __init__(self, saved: str = "[]") -> None:
        """Raises ModelError if `saved` is not what `text_for` gave."""
        self.entries: dict[Entry, None] = {}
        self.outer_budgets = active_count()
        # The entry that holds the decision being acted on, and whether the run has come to it.
        self.decision: Entry | None = None
        self.is_decided = False
        # Why every further step is refused.
        self.fault: ModelError | None = None
        self.is_paused = self.is_dropped = False
        # By token: the entry of the call that paused, and what takes its snapshot from its store.
        self.pauses: dict[str, tuple[Entry, Callable[[], bool]]] = {}
        # Told the kind of each step, just before it is really done.
        self.before_step: Callable[[str], None] | None = None
        self._unused: dict[str, deque[Entry]] = {}
        # By path: how many entries of the earlier run are still to be asked for.
        self._left: dict[str, int] = {}
        self._size, self._lock = 0, mutex()
        for entry in _read(saved) if saved != "[]" else ():
            self.entries[entry] = None
            self._unused.setdefault(entry.key, deque()).append(entry)
            is_awaited = bool(entry.key) and entry.kind not in LOOSE_KINDS
            self._left[entry.path] = self._left.get(entry.path, 0) + is_awaited
            self._size += _ENTRY_BYTES + len(entry.outcome)

    def decide(self, place: int, outcome: str) -> None:
        entries = [*self.entries]
        if not (0 <= place < len(entries) and entries[place].kind == "approval"):
            raise invalid("malformed snapshot")
        self.decision = entries[place]
        self.decision.state, self.decision.outcome = "provisional", outcome

    @property
    def is_resumed(self) -> bool:
        return bool(self._unused)

    def has(self, key: str) -> bool:
        return bool(self._unused.get(key))

    def has_more(self, path: str) -> bool:
        """Whether the earlier run went further on this path, on the course that this one is on."""
        is_past = self.is_decided and self.decision and self.decision.path.startswith(path)
        return self._left.get(path, 0) > 0 and not is_past

    def has_more_within(self, path: str) -> bool:
        """The same, counting the tasks and tool calls under it."""
        return self.has_more(path) or any(
            inner.startswith(path) and self.has_more(inner) for inner in [*self._left]
        )

    def recall(self, kind: str, key: str, path: str) -> Entry | None:
        """The earlier run's entry for a step. Raises ModelError if this run has left its course."""
        if not self._unused:
            return None
        with self._lock:
            if same := self._unused.get(key):
                entry = next((each for each in same if each.path == path), same[0])
                same.remove(entry)
                self._left[entry.path] -= kind not in LOOSE_KINDS
                self.is_decided |= entry is self.decision
                return entry
        if kind not in LOOSE_KINDS and self.has_more(path):
            # Another task may be about to take over what this one did the first time.
            if "#" in path:
                _wait(lambda: not self.has_more(path), _HANDOVER_SECONDS)
            if self.has_more(path):
                raise self.refuse(invalid(_DIVERGED.format(kind.replace("tool", "tool call"))))
        return None

    def refuse(self, fault: ModelError) -> ModelError:
        self.fault = self.fault or fault
        return fault

    def begin(self, kind: str, key: str, path: str, within: Entry | None) -> Entry:
        entry = Entry(kind, key, path, "running")
        with self._lock:
            if not (self.is_dropped or (within and within.state in _ENDED)):
                self.entries[entry] = None
                self._size += _ENTRY_BYTES
                if within:
                    within.inner.append(entry)
        return entry

    def end(self, entry: Entry, state: State, outcome: str = "") -> None:
        with self._lock:
            entry.state, entry.outcome = state, outcome
            if entry in self.entries:
                self._size += len(outcome)
            while state in _ENDED and entry.inner:
                entry.inner += (step := entry.inner.pop()).inner
                if self.entries.pop(step, step) is None:
                    self._size -= _ENTRY_BYTES + len(step.outcome)
        if self._size > MOST_BYTES:
            self.drop()

    def disown_after(self, first: Entry) -> None:
        """Its later steps stay for the history, but another journal is to answer them."""
        for entry in takewhile(lambda each: each is not first, reversed(self.listed())):
            if entry.path.startswith(first.path):
                entry.key = ""

    def drop(self) -> None:
        """Forget all, and note no more."""
        with self._lock:
            self.is_dropped, self.entries, self._size = True, {}, 0

    def pause(self) -> None:
        """Refuse new steps, and let those that tasks have begun come to their end."""
        self.is_paused = True
        running = [entry for entry in self.listed() if entry.kind not in LOOSE_KINDS]
        _wait(lambda: all(entry.state != "running" for entry in running), _CLOSING_SECONDS)

    def listed(self) -> list[Entry]:
        with self._lock:
            return [*self.entries]

    def kept(self, for_retry: bool = False) -> list[Entry]:
        """The entries for the next run. A request that never ended is simply made again."""
        kept, went_on = [], set[str]()
        for entry in reversed(self.listed()):
            state, path, is_loose = entry.state, entry.path, entry.kind in LOOSE_KINDS
            if state == "running" and (is_loose or entry.kind == "request"):
                continue
            is_in_doubt = for_retry and state == "provisional"
            if is_in_doubt and not any(
                path.startswith(at) or at.startswith(path) for at in went_on
            ):
                if entry.kind != "tool":
                    continue
                # It must neither run again, nor end every later run with the same error.
                entry = Entry("tool", entry.key, path, "running", entry.outcome)
            if entry.state in ("running", "done") and not is_loose:
                went_on.add(path)
            kept.append(entry)
        return kept[::-1]


def text_for(entries: list[Entry]) -> str:
    """As one text, which no store's handling of numbers, nulls or the order of keys can change."""
    return json.dumps([[e.kind, e.key, e.path, e.state, e.outcome] for e in entries])


def _read(saved: str) -> list[Entry]:
    try:
        rows: list[list[Any]] = json.loads(saved)
        if any(type(field) is not str for row in rows for field in row):
            raise TypeError
        return [Entry(*row) for row in rows]
    except (TypeError, ValueError):
        raise invalid("malformed journal") from None


def _wait(is_over: Callable[[], bool], seconds: float) -> None:
    """Only a flow whose tasks overlap with its pause waits at all, so polling will do."""
    with deadline.suspended():
        for _ in range(int(seconds / _POLL_SECONDS)):
            if is_over():
                return
            deadline.sleep(_POLL_SECONDS)
