"""Writing a table as CSV, for programs or for a spreadsheet."""

import re
from collections.abc import Iterable, Iterator

from ..values.results import Value
from ..values.text import plain_text
from .characters import WHITE_SPACE

# Some spreadsheets skip leading spaces, and some take the full-width signs too.
_FORMULA_START = re.compile(r"[\t\r]|[\s\x00]*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)*([eE][-+]?[0-9]+)?")


def _spreadsheet_text(value: Value) -> str:
    text = plain_text(value)
    is_formula = _FORMULA_START.match(text) and not _NEGATIVE_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def csv_lines(rows: Iterable[Iterable[Value]], separator: str, spreadsheet: bool) -> Iterator[str]:
    """The text of a table, in pieces. For a `spreadsheet`, no cell can be read as a formula."""
    # Where a spreadsheet splits at another separator, a formula could start in mid-cell.
    special = re.escape(separator) + ",;\t" * spreadsheet
    needs_quotes = re.compile(f'[{special}"\r\n]|\\A[{WHITE_SPACE}]').search
    text_of = _spreadsheet_text if spreadsheet else plain_text
    if spreadsheet:
        yield "\ufeff"  # Without it, Excel does not read the file as UTF-8.
    for row in rows:
        texts = ["" if value is None else text_of(value) for value in row]
        fields = ['"' + t.replace('"', '""') + '"' if needs_quotes(t) else t for t in texts]
        # An empty line would be skipped on reading.
        yield '""\n' if fields == [""] else separator.join(fields) + "\n"
