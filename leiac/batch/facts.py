"""What a job's results depend on besides its sources and rows: models, and the files it reads.

A fact's name is "file PATH", "variable NAME" or one of the two constants here. A file's value is
a digest, or None if the program itself writes the file. No other variable than a model's is noted,
so no key is.
"""

import json
import os
import re
from collections.abc import Collection
from functools import lru_cache
from hashlib import file_digest
from typing import TypeAlias

Facts: TypeAlias = dict[str, str | None]

MODELS = "the model"
SETUP_FILES = "the list of files that the program loads"
_NAMES_A_MODEL = re.compile(r"(.*_)?MODEL(_NAME|_ID)?", re.IGNORECASE)


class Accesses:
    """What one run reads and writes. `written` is shared by the runs of one process."""

    def __init__(self, written: set[str]) -> None:
        self._written = written
        self.files: Facts = {}
        self.variables: set[str] = set()

    def note(self, kind: str, name: str) -> None:
        if kind == "variable":
            self.variables.add(name)
            return
        fact = f"file {os.path.normpath(name)}"
        if kind == "written":
            self._written.add(fact)
        if fact in self._written:
            self.files[fact] = None
        elif digest := look_up(fact):
            self.files[fact] = digest

    def facts(self, models: Collection[str]) -> Facts:
        """`models` are those that the run asked for, by which a variable is known to name one."""
        values = {name: os.environ.get(name, "") for name in self.variables}
        return self.files | {
            f"variable {name}": value
            for name, value in values.items()
            if _NAMES_A_MODEL.fullmatch(name) or (value and value in models)
        }

    def list_of_files(self) -> str:
        return json.dumps(sorted(self.files))


def look_up(fact: str) -> str | None:
    """The present value of a file's or a variable's fact, or None if there is none to compare."""
    kind, _, name = fact.partition(" ")
    if kind == "variable":
        return os.environ.get(name, "")
    try:
        if kind == "file" and os.path.isfile(name):
            status = os.stat(name)
            return _digest(name, status.st_ino, status.st_size, status.st_ctime_ns)
    except OSError:
        pass
    return None


@lru_cache(4096)
def _digest(path: str, *version: int) -> str:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest()


def first_change(known: Facts, present: Facts) -> str:
    """A sentence about a fact that both have and that differs, or ""."""
    if present.items() <= known.items():
        return ""
    for fact, value in present.items():
        old = known.get(fact)
        if value is None or old is None or old == value:
            continue
        kind, _, name = fact.partition(" ")
        if kind == "file":
            return f"{name} changed"
        if fact != SETUP_FILES:
            subject = f"the model in {name}" if kind == "variable" else fact
            return f"{subject} changed from {old or 'none'} to {value or 'none'}"
        before, now = set(json.loads(old)), set(json.loads(value))
        for file in sorted(before ^ now):
            if None not in (known.get(file, ""), present.get(file, "")):
                return f"{file.removeprefix('file ')} was {'added' if file in now else 'removed'}"
    return ""
