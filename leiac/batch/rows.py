"""The rows of a JSONL, CSV or TSV file, read one at a time."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from hashlib import sha256
from typing import Any, NamedTuple

from leia_runtime import File
from leia_runtime.tooling import MAX_DATA_DEPTH, decode_strictly, listed, takes_files

from ..limits import nesting_of
from . import BatchError
from .cells import DECIMAL_COMMA, THOUSANDS_OR_DECIMALS, takes_only, typed_cells
from .delimited import MAX_CELL_CHARACTERS, Delimited
from .delimited import Columns as Columns

MAX_LINE_CHARACTERS = 2 * MAX_CELL_CHARACTERS
_TOTALS = "this looks like a row of totals: delete it, or if it is data, give the rows as JSONL"
_SHORT = "this row has fewer cells than the header, and is run: check that it is data"
_MERGED = "a quoted cell spans lines that look like rows: check that it starts with no stray quote"


class Row(NamedTuple):
    """`number` counts the rows that hold data, from 1.

    `fault` says why a row cannot be read, and `doubt` why one that was read should not be run.
    Only a fault enters the fingerprint, so a job still resumes after a new kind of doubt is added.
    """

    number: int
    inputs: dict[str, Any]
    fault: str = ""
    doubt: str = ""
    # All that the row holds, as the file has it.
    fields: dict[str, Any] = {}
    line: int = 0
    # What the user should know of a row that is run all the same.
    remarks: tuple[str, ...] = ()


class Survey(NamedTuple):
    rows: int
    # Of the rows as read, so saving the file another way does not change it.
    fingerprint: str
    notes: list[str]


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
        remarks: dict[str, tuple[int, int]] = {}
        for row in self:
            count, first_fault = row.number, first_fault or row.fault
            seen.update(row.inputs)
            for remark in row.remarks:
                first, times = remarks.get(remark, (row.line, 0))
                remarks[remark] = first, times + 1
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
        notes = [
            f"{self.path}:{first}: {remark}" + f" ({times:,} rows in all)" * (times > 1)
            for remark, (first, times) in remarks.items()
        ]
        return Survey(count, digest.hexdigest(), notes)

    @property
    def is_unchanged(self) -> bool:
        return os.path.exists(self.path) and _version_of(self.path) == self._version

    def __iter__(self) -> Iterator[Row]:
        for number, row in enumerate(
            self._table_rows() if self._is_table else self._json_rows(), 1
        ):
            if not self.is_unchanged:
                raise BatchError(f"{self.path} changed while the job was running")
            place = f"{self.path}:{row.line}: "
            fault, doubt = (text and place + text for text in (row.fault, row.doubt))
            yield row._replace(number=number, fault=fault, doubt=doubt)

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

    def _json_rows(self) -> Iterator[Row]:
        names, required = [*self.columns.used, *self.columns.refused], self.columns.required
        for line, text in enumerate(lines_of(self.path), 1):
            if not (text := text.strip()):
                continue
            try:
                fields = _json_object(text)
            except ValueError as error:
                fault = f"not one JSON object: {getattr(error, 'msg', error)}"
                yield Row(0, {}, fault, line=line)
                continue
            inputs = {name: fields[name] for name in names if name in fields}
            empty = [name for name in required if name in inputs and _is_blank(inputs[name])]
            yield Row(0, inputs, "", _nothing_in(empty) if empty else "", fields, line)

    def _table_rows(self) -> Iterator[Row]:
        required, schema = self.columns.required, self.columns.schema
        for row in self._table:
            fault, doubt = row.fault, _TOTALS if row.is_total else self._unclear_number(row.inputs)
            empty = [name for name in required if not row.inputs.get(name, "").strip()]
            if empty and len(empty) == len(required):
                fault = fault or _nothing_in(empty)
            elif empty and not self.columns.allows_gaps:
                doubt = doubt or _nothing_in(empty)
            inputs = typed_cells(row.inputs, schema) if schema else row.inputs
            remarks = (_MERGED,) * row.may_be_merged
            remarks += (_SHORT,) * (row.is_short and not (fault or doubt))
            if self.columns.allows_gaps:
                remarks += tuple(_nothing_in([name]) for name in empty)
            yield Row(0, inputs, fault, doubt, row.fields, row.line, remarks)

    def _unclear_number(self, cells: dict[str, str]) -> str:
        types = self.columns.schema["properties"] if self.columns.schema else {}
        for name, cell in cells.items():
            kind = (
                name in types and THOUSANDS_OR_DECIMALS.fullmatch(cell) and takes_only(types[name])
            )
            if kind == "integer" or (kind and self._may_have_decimal_commas):
                text = cell.strip()
                forms = f"{text.replace('.', '')}, or {text}0 if the point is decimal"
                return f"{text} in `{name}` can be read in two ways: write {forms}"
        return ""

    @cached_property
    def _may_have_decimal_commas(self) -> bool:
        """A spreadsheet separates with semicolons where the comma is taken."""
        cells = (cell for row in self._table for cell in row.fields.values())
        return self._table.delimiter == ";" or any(map(DECIMAL_COMMA.fullmatch, cells))

    @cached_property
    def _table(self) -> Delimited:
        return Delimited(self.path, partial(lines_of, self.path), self.columns)


def lines_of(path: str) -> Iterator[str]:
    """The lines of a file of rows. Raises BatchError for one that is too long or not UTF-8."""
    # Line ends are translated inside cells too, so that they cannot change a prompt.
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise BatchError(
                    f"{path}:{number}: this line has more than {MAX_LINE_CHARACTERS:,} "
                    "characters: give each row a line of its own"
                )
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise BatchError(
                    f"{path}:{number}: this file is not UTF-8: save it again with that "
                    'encoding ("CSV UTF-8" in a spreadsheet)'
                )
            yield line.removeprefix("\ufeff")  # Files that were joined have one each.


def _is_blank(value: Any) -> bool:
    return value is None or (type(value) is str and not value.strip(" \t\r\n"))


def _nothing_in(names: list[str]) -> str:
    return f"this row has nothing in {listed(names)}"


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
