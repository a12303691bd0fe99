"""A job's results as a CSV or TSV table for a spreadsheet."""

import json
import os
from collections.abc import Iterator
from hashlib import file_digest, sha256
from typing import Any

from leia_runtime.tooling import csv_lines, well_formed, write_atomically

from .records import PRIVATE, Record, mode_to_keep
from .results import Results

SEPARATORS = {".csv": ",", ".tsv": "\t"}
# With more keys than this, objects are kept whole as JSON: their keys are data.
_MOST_COLUMNS = 500
_OWN_COLUMNS = ("error", "error_kind", "approval_token", "output", "model", "tokens", "cost")


def separator_of(path: str) -> str | None:
    return SEPARATORS.get(os.path.splitext(path)[1].lower())


def digest_of(path: str) -> str:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest()


def write_table(path: str, separator: str, results: Results) -> None:
    """Replace the file in one step. Its digest is noted first, so a later run knows it for ours."""

    def pieces() -> Iterator[bytes]:
        digest = sha256()
        for line in csv_lines(_rows(results), separator, spreadsheet=True):
            digest.update(piece := well_formed(line).encode())
            yield piece
        if digest.hexdigest() not in results.job.tables:
            results.job.note(table=digest.hexdigest())
            results.job.sync()

    mode = mode_to_keep(path)
    write_atomically(path, pieces(), PRIVATE, durable=True)
    os.chmod(path, mode)


class _Spread:
    """The columns that one field of the records takes: one for each key of its objects."""

    def __init__(self, field: str) -> None:
        self.field, self.has_whole = field, False
        self.keys: dict[str, None] = {}
        self._is_too_wide = False

    def see(self, record: Record) -> None:
        value = record.get(self.field)
        if type(value) is dict and not self._is_too_wide:
            self.keys |= dict.fromkeys(value)
            if len(self.keys) > _MOST_COLUMNS:
                self.keys, self._is_too_wide, self.has_whole = {}, True, True
        elif value is not None:
            self.has_whole = True

    def cells(self, record: Record) -> list[Any]:
        value = record.get(self.field)
        is_spread = type(value) is dict and self.keys
        whole = [None if is_spread else value] * self.has_whole
        return whole + [value.get(key) if value and is_spread else None for key in self.keys]


def _rows(results: Results) -> Iterator[list[Any]]:
    inputs, values = _Spread("input"), _Spread("value")
    for record in results.records():
        inputs.see(record)
        values.see(record)
    values.has_whole |= not values.keys
    after = [*["value"] * values.has_whole, *(f"value.{key}" for key in values.keys), *_OWN_COLUMNS]
    taken = {"row", *after}
    names = ["input"] * inputs.has_whole
    for name in inputs.keys:
        title = name
        while title in taken or (title != name and title in inputs.keys):
            title = f"input.{title}"
        names.append(title)
        taken.add(title)
    yield ["row", *names, *after]
    for record in results.records():
        error, usage = record.get("error", {}), record["usage"]
        cells = [record["row"], *inputs.cells(record), *values.cells(record)]
        cells += map(error.get, ("message", "kind", "token"))
        cells += [record.get("output"), record.get("model"), usage["tokens"], usage.get("cost")]
        yield [
            json.dumps(cell, ensure_ascii=False) if isinstance(cell, (list, dict)) else cell
            for cell in cells
        ]
