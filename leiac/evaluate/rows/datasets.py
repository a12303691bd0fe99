"""Reading the files that hold a block's rows. Each function raises LeiaError, naming the line."""

from itertools import pairwise

from leia_runtime import LeiaError, Table, from_python
from leia_runtime.tooling import RepeatedKey, Value, complain, loads, parse, type_name

from ...batch import BatchError
from ...batch.rows import Columns, RowFile, lines_of


def jsonl_rows(path: str, shown: str, names: list[str]) -> list[Value]:
    """Each row must have a value for each of `names`."""
    try:
        lines = list(lines_of(path))
    except BatchError as error:
        raise LeiaError(str(error).replace(path, shown)) from None
    rows: list[Value] = []
    # For each of the names, the first line that has each type.
    types: dict[str, dict[str, int]] = {name: {} for name in names}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            rows.append(row := _json_value(line.rstrip("\n")))
        except RepeatedKey as error:
            raise LeiaError(f"{shown}:{number}: this line {error}") from None
        except (LeiaError, ValueError) as error:
            hint = "each line must be one whole JSON value"
            raise LeiaError(f"{shown}:{number}: {error} ({hint})") from None
        for name in names:
            if not isinstance(row, Table) or row[name] is None:
                raise LeiaError(f"{shown}:{number}: this row has no `{name}`")
            types[name].setdefault(type_name(row[name]), number)
    for name, first_lines in types.items():
        for (usual, _), (kind, number) in pairwise(first_lines.items()):
            complain(f"note: {shown}:{number}: `{name}` is a {kind} here, and a {usual} above")
    if len(rows) == 1 and isinstance(rows[0], Table) and isinstance(rows[0][1], Table):
        raise LeiaError(f"{shown} holds one JSON list: give each row a line of its own")
    return rows


def _json_value(text: str) -> Value:
    value = parse(text)
    loads(text, unique_keys=True)  # `parse` would keep only one value of a repeated key.
    return value


def csv_rows(path: str, shown: str, names: list[str]) -> list[Value]:
    """Read as `leiac batch` reads its inputs. A cell is text, without the spaces around it."""
    if not path.lower().endswith((".csv", ".tsv")):
        raise LeiaError(f"{shown}: save the rows as a .csv or .tsv file")
    rows = []
    try:
        for row in (file := RowFile(path, Columns(names, names, allows_gaps=True))):
            if fault := row.fault or row.doubt:
                raise BatchError(fault)
            if missing := [name for name in names if name not in row.inputs]:
                raise BatchError(f"{path}:{row.line}: this row has no cell for `{missing[0]}`")
            rows.append(from_python({name: cell.strip() for name, cell in row.inputs.items()}))
        for note in file.survey().notes if rows else ():
            complain(f"note: {note.replace(path, shown)}")
    except BatchError as error:
        raise LeiaError(str(error).replace(path, shown)) from None
    return rows
