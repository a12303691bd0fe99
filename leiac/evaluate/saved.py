"""Writing a report as JSON, and reading one that was saved."""

from collections.abc import Iterator
from typing import Any

from leia_runtime.tooling import dumps, loads

from ..project import ProjectError
from . import Fields
from .schema import REPORT, complete
from .shapes import sparse


def as_json(report: Fields) -> str:
    return "".join([*_json_pieces(sparse(report, REPORT), "\n"), "\n"])


def _json_pieces(data: Any, new_line: str) -> Iterator[str]:
    """Rows and events go one at a time, since laying out JSON takes several times its size."""
    inner = new_line + "  "
    if type(data) is dict and data.keys() & {"cases", "subcases", "events"}:
        for at, (key, value) in enumerate(data.items()):
            yield f'{"," if at else "{"}{inner}{dumps(key)}: '
            yield from _json_pieces(value, inner)
        yield new_line + "}"
    elif type(data) is list and data:
        for at, item in enumerate(data):
            yield ("," if at else "[") + inner
            yield from _json_pieces(item, inner)
        yield new_line + "]"
    else:
        yield dumps(data, 2, sort_keys=False).replace("\n", new_line)


def read_report(path: str, is_baseline: bool = False) -> Fields:
    """A baseline comes without its traces, which are most of a report and are not compared."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            data = loads(file.read())
        # Any other object would read as a baseline of zeros, against which nothing regresses.
        if type(data) is not dict or not data.keys() & {"schema_version", "summary", "metrics"}:
            raise ValueError("it has no summary")
        return complete(_without_traces(data) if is_baseline else data)
    except ValueError as error:
        raise ProjectError(f"{path} is not a JSON report of `leiac evaluate`: {error}") from None


def _without_traces(data: Any) -> Any:
    """Takes a report, a case or a row, whose form is yet to be checked."""
    if type(data) is dict:
        data.pop("steps", None)
        if type(data.get("llm")) is dict:
            data["llm"].pop("events", None)
        for inner in data.get("cases"), data.get("subcases"):
            for each in inner if type(inner) is list else ():
                _without_traces(each)
    return data
