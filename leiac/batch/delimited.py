"""The rows of a CSV or TSV file, however it was saved."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from leia_runtime.tooling import listed

from . import BatchError

MAX_CELL_CHARACTERS = 16_000_000
_HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
# A file of one column is not split, since a spreadsheet quotes only its own delimiter.
_NO_DELIMITER = "\uffff"
_TOTAL = re.compile(
    r"\W*((grand|sub)\W?)?(totals?|totale|sum|summe|gesamt|合計|合计)\W*", re.IGNORECASE
)
_AMOUNT = re.compile(r"\W*\d[\W\d]*|=.*")


class Columns(NamedTuple):
    """What a program reads from a row, what it cannot do without, and what it refuses."""

    used: Sequence[str]
    required: Sequence[str]
    refused: Sequence[str] = ()
    # The JSON Schema of a row, if the program declares its types.
    schema: dict[str, Any] | None = None
    # Whether a row will do if only some of its required inputs are empty.
    allows_gaps: bool = False


class Cells(NamedTuple):
    """One row: its cells by their titles, and those that are inputs by the inputs' names."""

    line: int
    fields: dict[str, str]
    inputs: dict[str, str]
    fault: str = ""
    is_total: bool = False
    # Whether one cell has swallowed lines that would each do as a row.
    may_be_merged: bool = False
    is_short: bool = False


class _Header(NamedTuple):
    line: int
    cells: list[str]
    delimiter: str


def _folded(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').casefold())


def _filled(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


class Delimited:
    """`lines` gives the file's lines from its start, each time that it is called."""

    def __init__(self, path: str, lines: Callable[[], Iterator[str]], columns: Columns) -> None:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        self.path, self._lines, self.columns = path, lines, columns
        self._header = header = self._find_header()
        self._width, self._inputs = len(header.cells), self._places(header)
        self._titles, self._titled = _distinct(header.cells), _filled(header.cells)
        self.delimiter = header.delimiter
        is_tabs = header.delimiter == "\t" or (self._width == 1 and path.lower().endswith(".tsv"))
        self._has_quoting = not (is_tabs and self._quotes_are_text())

    def __iter__(self) -> Iterator[Cells]:
        records = self._records(self._has_quoting)
        _, titles = next(records)
        data = (
            (line, cells)
            for line, cells in records
            if _filled(cells) and not (cells == titles and self._width > 1)
        )
        for current, following in pairwise(chain(data, [None])):
            if current:
                yield self._row(*current, is_last=following is None)

    def _row(self, line: int, cells: list[str], is_last: bool) -> Cells:
        fields = {
            title: cell
            for title, cell, named in zip(self._titles, cells, self._header.cells, strict=False)
            if named.strip() or cell.strip()
        }
        if _filled(cells[self._width :]):
            hint = f"put a cell that holds {self._header.delimiter!r} in quotes"
            fault = f"{len(cells)} cells under a header of {self._width}: {hint}"
            return Cells(line, fields, {}, fault)
        inputs = {name: cells[at] for name, at in self._inputs if at < len(cells)}
        signs = _is_total(cells, is_last), self._is_merged(cells), len(cells) < self._titled
        return Cells(line, fields, inputs, "", *signs)

    def _records(self, has_quoting: bool) -> Iterator[tuple[int, list[str]]]:
        """From the header on, each row's first line and cells."""
        first, titles, delimiter = self._header
        reader = csv.reader(
            islice(self._lines(), first - 1, None),
            delimiter=delimiter,
            skipinitialspace=self._width > 1 and all(cell[:1] in (" ", "") for cell in titles[1:]),
            quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
            strict=True,
        )
        line = first
        try:
            for cells in reader:
                yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            hint = 'a quoted cell must end with a quote, and write each quote inside it as ""'
            raise BatchError(
                f"{self.path}:{line}: cannot read this row ({error}): {hint}"
            ) from None

    def _quotes_are_text(self) -> bool:
        """A spreadsheet quotes the cells of a TSV file, but a database or a script does not.

        Quotes are text if they cannot be quoting or would merge rows, and each line is a whole row.
        """
        try:
            merged = sum(_has_tab_and_line_end(cells) for _, cells in self._records(True))
        except BatchError:
            if self._has_a_row_a_line():
                return True
            raise
        return bool(merged) and self._has_a_row_a_line()

    def _has_a_row_a_line(self) -> bool:
        rows = (cells for _, cells in self._records(False) if _filled(cells))
        return all(len(cells) == self._width for cells in rows)

    def _is_merged(self, cells: list[str]) -> bool:
        delimiter = self._header.delimiter
        if not any("\n" in cell for cell in cells):
            return False
        if delimiter == "\t":
            return _has_tab_and_line_end(cells)
        if self._width == 1:
            return self.path.lower().endswith(".tsv")
        lines = delimiter.join(cells).split("\n")
        return all(line.count(delimiter) == self._width - 1 for line in lines)

    def _find_header(self) -> _Header:
        """The first row that names the program's inputs. What stands above it is a title."""
        rows = [row for each in _DELIMITERS for row in self._first_rows(each)]
        rows.sort(key=lambda row: (row.line, -_filled(row.cells)))
        if not rows:
            raise BatchError(f"{self.path} has no rows")
        used, required = self.columns.used, self.columns.required

        def absent(row: _Header, names: Sequence[str]) -> list[str]:
            cells = set(map(_folded, row.cells))
            return [name for name in names if _folded(name) not in cells]

        def fits(row: _Header) -> bool:
            return not absent(row, required) and (not used or len(absent(row, used)) < len(used))

        if (header := next(filter(fits, rows), None)) is None:
            wanted = required or used
            likeliest = min(rows, key=lambda row: (len(absent(row, wanted)), row.line))
            if len(absent(likeliest, wanted)) == len(wanted):
                likeliest = max(rows, key=lambda row: _filled(row.cells))
            found = [cell.strip()[:40] for cell in likeliest.cells[:20] if cell.strip()]
            raise BatchError(
                f"{self.path} has no column {listed(absent(likeliest, wanted))}. "
                f"Line {likeliest.line} has {listed(found)}"
            )
        following = next((row for row in rows if row.line > header.line), None)
        # A title may happen to be the name of the one column that is needed.
        if (
            _filled(header.cells) == 1
            and following
            and _filled(following.cells) > 1
            and fits(following)
        ):
            header = following
        return header._replace(delimiter=_NO_DELIMITER) if len(header.cells) == 1 else header

    def _first_rows(self, delimiter: str) -> Iterator[_Header]:
        reader = csv.reader(self._lines(), delimiter=delimiter)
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


def _has_tab_and_line_end(cells: list[str]) -> bool:
    return any("\n" in cell and "\t" in cell for cell in cells)


def _is_total(cells: list[str], is_last: bool) -> bool:
    """A label and then amounts. Above the last row, a plain "total" may well be data."""
    label, *amounts = filter(None, map(str.strip, cells))
    found = _TOTAL.fullmatch(label)
    return bool(
        found and (is_last or found[1]) and amounts and all(map(_AMOUNT.fullmatch, amounts))
    )


def _distinct(titles: list[str]) -> list[str]:
    """A title that is empty or repeated gets its column's number."""
    names = [title.strip() for title in titles]
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'column'} {place}"
        for place, name in enumerate(names, 1)
    ]
