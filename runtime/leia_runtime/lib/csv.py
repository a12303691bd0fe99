"""The `csv` module.

Python's reader is not used: it lets a stray quote pass, cannot say in which column a fault lies,
and caps a field's size through a process-wide setting. Its writer does not quote a field that
starts with a space, which `trimSpace` would then change.
"""

import re
from collections.abc import Iterable, Iterator

from ..program.library import Library
from ..values.arguments import bad_argument, need_string, need_table
from ..values.encoding import byte_length
from ..values.errors import LeiaError
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table, items_of, list_of
from .characters import WHITE_SPACE
from .csv_writer import csv_lines
from .members import functions_in


class CsvSyntaxError(LeiaError):
    def __init__(self, function: str, fault: str) -> None:
        super().__init__(f"{function}: {fault}")
        self.fault = fault


def _options(options: Value, function: str, position: int) -> Table:
    return Table() if options is None else need_table(options, function, position)


def _character(options: Table, name: str, default: str, function: str) -> str:
    value = options[name]
    if value is None or value == "":
        return default
    if type(value) is not str or len(value) > 1 or value in '"\r\n':
        raise bad_argument(
            function, None, f"'{name}' must be one character, not a quote or newline"
        )
    return value


class _Reader:
    def __init__(self, s: Value, given: Value, function: str) -> None:
        text = need_string(s, function, 1).removeprefix("\ufeff")
        options = _options(given, function, 2)
        # A file with no line feed at all has old Mac line ends.
        self.text = text.replace("\r\n" if "\n" in text else "\r", "\n").removesuffix("\r")
        self.function = function
        self.separator = _character(options, "sep", ",", function)
        self.comment = _character(options, "comment", "", function)
        self.is_lazy = truthy(options["lazyQuotes"])
        spaces = WHITE_SPACE.replace("\n", "").replace(self.separator, "")
        self.spaces = spaces if truthy(options["trimSpace"]) else ""
        ends = re.escape(self.separator) + "\n"
        skipped = f"[{self.spaces}]*+" if self.spaces else ""
        stray = f'|"(?![{ends}]|\\Z)' if self.is_lazy else ""
        self.field = re.compile(f'{skipped}(?:"((?:[^"]++|""{stray})*+)("?)|([^{ends}]*+))')

    def rows(self) -> Iterator[list[str]]:
        text, at = self.text, 0
        while at < len(text):
            end = text.find("\n", at)
            line = text[at:end] if end >= 0 else text[at:]
            if not line or line[0] == self.comment:
                at += len(line) + 1
            elif '"' in line:
                fields, at = self.quoted_row(at)
                yield fields
            else:
                fields, at = line.split(self.separator), at + len(line) + 1
                yield [field.lstrip(self.spaces) for field in fields] if self.spaces else fields

    def quoted_row(self, start: int) -> tuple[list[str], int]:
        """The fields of the row at `start`, and where the next row starts."""
        text, at = self.text, start
        fields = []
        while found := self.field.match(text, at):
            quoted, closer, bare = found.groups()
            at = found.end()
            following = text[at : at + 1]
            if quoted is None:
                if '"' in bare and not self.is_lazy:
                    place = found.start(3) + bare.index('"')
                    raise self.fault(start, place, 'bare " in non-quoted-field')
                fields.append(bare)
            elif (closer or self.is_lazy) and following in ("", "\n", self.separator):
                fields.append(quoted.replace('""', '"'))
            else:
                place = found.start(2) - text.endswith("\n", 0, at)
                raise self.fault(start, place, 'extraneous or missing " in quoted-field')
            at += 1
            if following != self.separator:
                break
        return fields, at

    def fault(self, start: int, place: int, reason: str) -> LeiaError:
        first_line, line = (self.text.count("\n", 0, at) + 1 for at in (start, place))
        column = byte_length(self.text[:place].rpartition("\n")[2]) + 1
        record = "" if first_line == line else f"record on line {first_line}; "
        fault = f"{record}parse error on line {line}, column {column}: {reason}"
        return CsvSyntaxError(self.function, fault)


def parse(s: Value = None, options: Value = None, *_: Value) -> Table:
    return list_of(map(list_of, _Reader(s, options, "csv.parse").rows()))


def parse_with_headers(s: Value = None, options: Value = None, *_: Value) -> Table:
    rows = _Reader(s, options, "csv.parseWithHeaders").rows()
    names = next(rows, [])
    return list_of([Table(**dict(zip(names, row, strict=False))) for row in rows])


def _rows(rows: Value, function: str) -> list[Table]:
    listed = items_of(need_table(rows, function, 1))
    for place, row in enumerate(listed, 1):
        if not isinstance(row, Table):
            raise bad_argument(function, 1, f"row {place} is not a table")
    return listed


def _write(rows: Iterable[Iterable[Value]], options: Table, function: str) -> str:
    separator = _character(options, "sep", ",", function)
    return "".join(csv_lines(rows, separator, truthy(options["spreadsheet"])))


def encode(rows: Value = None, options: Value = None, *_: Value) -> str:
    return _write(_rows(rows, "csv.encode"), _options(options, "csv.encode", 2), "csv.encode")


def encode_with_headers(
    records: Value = None, names: Value = None, options: Value = None, *_: Value
) -> str:
    function = "csv.encodeWithHeaders"
    listed, header = _rows(records, function), items_of(need_table(names, function, 2))
    rows = ([record[name] for name in header] for record in listed)
    return _write([header, *rows], _options(options, function, 3), function)


csv = Library("csv", functions_in(globals()))
