"""The rows of a JSONL or CSV file, read one at a time."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple, TextIO

from leia_runtime import File
from leia_runtime.tooling import MAX_DATA_DEPTH, decode_strictly, listed, takes_files

from ..limits import nesting_of
from . import BatchError
from .cells import typed_cells

MAX_CELL_CHARACTERS = 16_000_000
MAX_LINE_CHARACTERS = 2 * MAX_CELL_CHARACTERS
_HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
# A file of one column is not split, since a spreadsheet quotes only its own delimiter.
_NO_DELIMITER = "\uffff"


class Columns(NamedTuple):
    """What a program reads from a row, what it cannot do without, and what it refuses."""

    used: Sequence[str]
    required: Sequence[str]
    refused: Sequence[str] = ()
    # The JSON Schema of a row, if the program declares its types.
    schema: dict[str, Any] | None = None


class Row(NamedTuple):
    """`number` counts the rows that hold data, from 1. `fault` says why one cannot be run."""

    number: int
    inputs: dict[str, Any]
    fault: str = ""


class Survey(NamedTuple):
    rows: int
    # Of the rows as read, so saving the file another way does not change it.
    fingerprint: str


class _Header(NamedTuple):
    line: int
    cells: list[str]
    delimiter: str


def _folded(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').casefold())


def _filled(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


class RowFile:
    def __init__(self, path: str, columns: Columns, file_columns: Sequence[str] = ()) -> None:
        self.path, self.columns, self._file_columns = path, columns, file_columns
        if unused := [name for name in file_columns if name not in columns.used]:
            known = listed(columns.used) or "none"
            raise BatchError(f"--file-column {listed(unused)}: the program's inputs are {known}")
        types = columns.schema["properties"] if columns.schema else {}
        for name in columns.required:
            if takes_files(types.get(name)) and name not in file_columns:
                raise BatchError(f"`{name}` is a file: add --file-column {name} to read its paths")
        suffix = os.path.splitext(path)[1].lower()
        if suffix not in (".jsonl", ".ndjson", ".csv", ".tsv"):
            raise BatchError(f"{path}: save the inputs as a .jsonl, .csv or .tsv file")
        self._is_table = suffix in (".csv", ".tsv")
        self._version = _version_of(path)
        if not os.path.isfile(path):
            raise BatchError(f"{path} must be an ordinary file, so that the job can be resumed")

    def survey(self) -> Survey:
        """Read every row, so that a fault of the whole file is found before anything is paid."""
        digest, count, first_fault = sha256(), 0, ""
        seen: set[str] = set()
        for row in self:
            count, first_fault = row.number, first_fault or row.fault
            seen.update(row.inputs)
            digest.update(json.dumps([row.inputs, bool(row.fault)]).encode())
        if not count:
            raise BatchError(f"{self.path} has no rows")
        if hidden := [name for name in self.columns.refused if name in seen]:
            raise BatchError(
                f"{self.path} gives {listed(hidden)}, which the script's own SET hides: "
                "remove one or the other"
            )
        if missing := [name for name in self.columns.required if name not in seen]:
            cause = f" ({first_fault})" if first_fault else ""
            raise BatchError(f"no row of {self.path} has {listed(missing)}{cause}")
        return Survey(count, digest.hexdigest())

    def __iter__(self) -> Iterator[Row]:
        # Line ends are translated inside cells too, so that they cannot change a prompt.
        with open(self.path, encoding="utf-8-sig", errors="surrogateescape") as file:
            found = self._table_rows(file) if self._is_table else self._json_rows(file)
            for number, (line, inputs, fault) in enumerate(found, 1):
                if _version_of(self.path) != self._version:
                    raise BatchError(f"{self.path} changed while the job was running")
                yield Row(number, inputs, fault and f"{self.path}:{line}: {fault}")

    def with_files(self, row: Row) -> Row:
        """The row with a File for each of its paths, which start from this file's folder."""
        inputs = dict(row.inputs)
        for name in self._file_columns:
            try:
                if (cell := inputs.pop(name, None)) not in (None, ""):
                    inputs[name] = self._file_at(cell)
            except (OSError, ValueError) as error:
                reason = (
                    f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else error
                )
                return row._replace(fault=row.fault or f"cannot use the file `{name}`: {reason}")
        return row._replace(inputs=inputs)

    def _file_at(self, cell: Any) -> Any:
        if isinstance(cell, list):
            return [*map(self._file_at, cell)]
        if not isinstance(cell, str):
            raise ValueError("a path, or a list of paths, was expected")
        return File(os.path.join(os.path.dirname(self.path), cell.strip()))

    def _lines(self, file: TextIO) -> Iterator[str]:
        file.seek(0)
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise BatchError(
                    f"{self.path}:{number}: this line has more than {MAX_LINE_CHARACTERS:,} "
                    "characters: give each row a line of its own"
                )
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise BatchError(
                    f"{self.path}:{number}: this file is not UTF-8: save it again with that "
                    'encoding ("CSV UTF-8" in a spreadsheet)'
                )
            yield line.removeprefix("\ufeff")  # Files that were joined have one each.

    def _json_rows(self, file: TextIO) -> Iterator[tuple[int, dict[str, Any], str]]:
        names = [*self.columns.used, *self.columns.refused]
        for line, text in enumerate(self._lines(file), 1):
            if text := text.strip():
                try:
                    fields = _json_object(text)
                except ValueError as error:
                    yield line, {}, f"not one JSON object: {getattr(error, 'msg', error)}"
                else:
                    yield line, {name: fields[name] for name in names if name in fields}, ""

    def _table_rows(self, file: TextIO) -> Iterator[tuple[int, dict[str, Any], str]]:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        header = self._find_header(file)
        places, required = self._places(header), self.columns.required
        width = len(header.cells)
        spaced = width > 1 and all(cell[:1] in (" ", "") for cell in header.cells[1:])
        lines = islice(self._lines(file), header.line - 1, None)
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=spaced, strict=True)
        line = header.line
        try:
            titles = next(reader)
            while True:
                line = header.line + reader.line_num
                if (cells := next(reader, None)) is None:
                    return
                if _filled(cells[width:]):
                    hint = f"put a cell that holds {header.delimiter!r} in quotes"
                    yield line, {}, f"{len(cells)} cells under a header of {width}: {hint}"
                elif _filled(cells) and not (cells == titles and width > 1):
                    inputs = {name: cells[at] for name, at in places if at < len(cells)}
                    # Such as a row of totals, which the model would answer all the same.
                    idle = required and not _filled(inputs.get(name, "") for name in required)
                    if self.columns.schema:
                        inputs = typed_cells(inputs, self.columns.schema)
                    yield line, inputs, (
                        f"this row has nothing in {listed(required)}" if idle else ""
                    )
        except csv.Error as error:
            hint = 'a quoted cell must end with a quote, and write each quote inside it as ""'
            raise BatchError(
                f"{self.path}:{line}: cannot read this row ({error}): {hint}"
            ) from None

    def _find_header(self, file: TextIO) -> _Header:
        """The first row that names the program's inputs. What stands above it is a title."""
        rows = [row for each in _DELIMITERS for row in self._first_rows(file, each)]
        rows.sort(key=lambda row: (row.line, -_filled(row.cells)))
        if not rows:
            raise BatchError(f"{self.path} has no rows")
        used, required = self.columns.used, self.columns.required

        def absent(row: _Header, names: Sequence[str]) -> list[str]:
            cells = set(map(_folded, row.cells))
            return [name for name in names if _folded(name) not in cells]

        fitting = [
            row
            for row in rows
            if not absent(row, required) and (not used or len(absent(row, used)) < len(used))
        ]
        if not fitting:
            wanted = required or used
            likeliest = min(rows, key=lambda row: (len(absent(row, wanted)), row.line))
            if len(absent(likeliest, wanted)) == len(wanted):
                likeliest = max(rows, key=lambda row: _filled(row.cells))
            found = [cell.strip()[:40] for cell in likeliest.cells[:20] if cell.strip()]
            raise BatchError(
                f"{self.path} has no column {listed(absent(likeliest, wanted))}. "
                f"Line {likeliest.line} has {listed(found)}"
            )
        header = fitting[0]
        following = next((row for row in rows if row.line > header.line), None)
        # A title may happen to be the name of the one column that is needed.
        if _filled(header.cells) == 1 and following in fitting and _filled(following.cells) > 1:
            header = following
        return header._replace(delimiter=_NO_DELIMITER) if len(header.cells) == 1 else header

    def _first_rows(self, file: TextIO, delimiter: str) -> Iterator[_Header]:
        reader = csv.reader(self._lines(file), delimiter=delimiter)
        line = 1
        with suppress(csv.Error):
            for cells in islice(reader, _HEADER_WITHIN):
                if _filled(cells):
                    yield _Header(line, cells, delimiter)
                line = reader.line_num + 1

    def _places(self, header: _Header) -> list[tuple[str, int]]:
        """Where each input is. An exact name wins over one in other capitals or with spaces."""
        places = []
        for name in [*self.columns.used, *self.columns.refused]:
            found = [at for at, cell in enumerate(header.cells) if cell.strip() == name]
            if not found and name not in self.columns.refused:
                found = [
                    at for at, cell in enumerate(header.cells) if _folded(cell) == _folded(name)
                ]
            if found[1:]:
                raise BatchError(f"{self.path}:{header.line}: two columns are named `{name}`")
            places += [(name, at) for at in found]
        return places


def _json_object(text: str) -> dict[str, Any]:
    if text[0] != "{":
        raise ValueError("each line must start with {")
    if text.count("[") + text.count("{") > MAX_DATA_DEPTH < nesting_of(text):
        raise ValueError(f"it is nested more than {MAX_DATA_DEPTH} deep")
    fields: dict[str, Any] = decode_strictly(text)
    return fields


def _version_of(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
