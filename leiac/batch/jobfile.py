"""The `.job` file beside a job's output, which says what the results came from.

Its first line is `{"version": 2, "program": …, "inputs": …}`. Each later one has any of:
`discarded_tokens`, which led to no result; `facts`, to add to those known; `forget_facts`;
`program`, which replaces the first line's; and `table`, the digest of a table that was written.
Version 1 has `discarded_tokens` alone.
"""

import json
import os
import sys

from . import BatchError
from .facts import Facts
from .records import Record, append, line_of, open_to_append

VERSION = 2
RESTART = "Choose another file with -o, or pass --restart to discard it."


class JobFile:
    """Whoever has it open is the only one who writes the job's results."""

    def __init__(self, output: str) -> None:
        self._output, self.path = output, f"{output}.job"
        self._file = open_to_append(self.path)
        self._start({})
        try:
            self._lock()
        except (BlockingIOError, PermissionError):
            self.close()
            raise BatchError(f"another `leiac batch` is writing {output}") from None

    def close(self) -> None:
        self._file.close()

    def begin(self, program: str, inputs: str) -> None:
        self._start({"version": VERSION, "program": program, "inputs": inputs})
        self._file.truncate(0)
        append(self._file, line_of(self.identity))
        os.fsync(self._file.fileno())

    def load(self) -> None:
        self._file.seek(0)
        *lines, cut_short = self._file.read().split(b"\n")
        try:
            identity, *notes = map(json.loads, lines or [cut_short])
            if identity["version"] > VERSION:
                raise BatchError(f"a later leiac wrote {self._output}: upgrade to resume it")
            self._start({name: identity[name] for name in ("version", "program", "inputs")})
            for note in notes:
                self._apply(note)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise BatchError(
                f"{self.path} is damaged, so {self._output} cannot be resumed. {RESTART}"
            ) from None
        if not lines:  # An editor dropped the line end.
            append(self._file, b"\n")
        elif cut_short:
            self._file.truncate(self._file.tell() - len(cut_short))

    def note(self, **note: object) -> None:
        append(self._file, line_of(note))
        self._apply(note)

    def learn(self, facts: Facts) -> None:
        """A file that the program has written stays marked so."""
        if not facts.items() <= self.facts.items() and (
            new := {
                fact: value
                for fact, value in facts.items()
                if self.facts.get(fact, ...) not in (None, value)
            }
        ):
            self.note(facts=new)

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def _start(self, identity: Record) -> None:
        self.identity, self.discarded_tokens = identity, 0
        self.facts: Facts = {}
        self.tables: set[str] = set()

    def _apply(self, note: Record) -> None:
        self.discarded_tokens += note.get("discarded_tokens", 0)
        if note.get("forget_facts"):
            self.facts = {fact: None for fact, value in self.facts.items() if value is None}
        self.facts |= note.get("facts", {})
        self.identity["program"] = note.get("program", self.identity["program"])
        if "table" in note:
            self.tables.add(note["table"])

    def _lock(self) -> None:
        """The system lets go of the lock when this process ends, however it ends."""
        if sys.platform == "win32":
            import msvcrt

            self._file.seek(0)
            msvcrt.locking(self._file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
