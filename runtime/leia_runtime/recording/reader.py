"""Reading a recording: ours, upstream's, or a sparse one written by hand."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..host.protocol import Exchange, Request, Result
from ..values.errors import RecordingError
from .records import Record
from .typed import Malformed, read

_LARGEST_INTEGER = 2.0**63


class _Event(NamedTuple):
    token: str
    text: str


class _Entry(NamedTuple):
    request: Request
    result: Any
    stream_events: list[_Event]
    error: str
    error_kind: str
    error_details: dict[str, Any]
    task: str


class _Arguments(NamedTuple):
    args: Any
    args_text: str


class _Cost(NamedTuple):
    cost: float
    cost_unknown: bool


class _Written(NamedTuple):
    """What a file says of a result that is no field of a Result."""

    calls: list[_Arguments]
    usage: _Cost
    packed_vectors: list[str]


def read_records(path: str | os.PathLike[str]) -> list[Record]:
    """Raises RecordingError, which names the file and the line."""
    text = _read_text(path)
    try:
        entries = json.loads(text, parse_constant=_refuse_constant)
        if entries is not None and type(entries) is not list:
            raise RecordingError(f"{path}:1: a recording is a JSON list of records")
        records: list[Record] = []
        try:
            for entry in entries or ():
                records.append(_record(entry))
        except Malformed as fault:
            place = f"{path}:{_line_of_entry(text, len(records))}"
            raise RecordingError(f"{place}: in record {len(records)}, {fault}") from None
        return records
    except json.JSONDecodeError as error:
        place = f"{path}:{error.lineno}:{error.colno}"
        raise RecordingError(f"{place}: the recording is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise RecordingError(f"{path}: the recording is nested too deeply") from None
    except (ValueError, OverflowError) as error:
        raise RecordingError(f"{path}: the recording has an unusable number: {error}") from None


def _read_text(path: str | os.PathLike[str]) -> str:
    try:
        with open(path, encoding="utf-8") as file:
            text = file.read().removeprefix("\ufeff")
    except OSError as error:
        hint = ". Record it first" if isinstance(error, FileNotFoundError) else ""
        raise RecordingError(f"{path}: cannot read the recording: {error.strerror}{hint}") from None
    except UnicodeDecodeError:
        raise RecordingError(f"{path}: the recording is not UTF-8. Save it as that") from None
    if not text or text.isspace():
        raise RecordingError(f"{path}: the file is empty. A recording with no calls is `[]`")
    if "\\ud" in text or "\\uD" in text:
        from ..values.jsontext import replace_lone_surrogates

        return replace_lone_surrogates(text)
    return text


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


def _line_of_entry(text: str, index: int) -> int:
    gap, skip = re.compile(r"\s*[\[,]\s*"), json.JSONDecoder().raw_decode
    at = 0
    for passed in range(index + 1):
        found = gap.match(text, skip(text, at)[1] if passed else 0)
        at = found.end() if found else at
    return text.count("\n", 0, at) + 1


def _record(data: Any) -> Record:
    entry, error = read(_Entry, data), None
    result, spellings = (read(kind, entry.result, ".Result") for kind in (Result, _Written))
    pairs = zip(result.calls, spellings.calls, strict=True)
    result = result._replace(calls=[call._replace(args=_exact(given)) for call, given in pairs])
    cost = None if spellings.usage.cost_unknown else spellings.usage.cost
    result = result._replace(usage=result.usage._replace(cost=cost))
    if spellings.packed_vectors:
        result = result._replace(vectors=[*map(_unpacked, spellings.packed_vectors)])
    if entry.error:
        details = entry.error_details.items()
        error = {name: value for name, value in details if type(value) not in (dict, list)}
        error.update(kind=entry.error_kind or "provider", message=entry.error)
    pieces = [event.token or event.text for event in entry.stream_events]
    return Record(Exchange(entry.request, result, pieces, error), entry.task)


def _unpacked(text: str) -> Sequence[float]:
    from array import array
    from base64 import b64decode
    from struct import error, unpack

    try:
        data = b64decode(text, validate=True)
        return array("f", unpack(f"<{len(data) // 4}f", data))
    except (ValueError, error):
        raise Malformed("Result.PackedVectors must hold base64 of 32-bit floats") from None


def _exact(given: _Arguments) -> Any:
    """A call's arguments, in which a whole number is an integer unless `ArgsText` has a float."""
    with suppress(ValueError):
        if (exact := json.loads(given.args_text)) == given.args:  # Or else `Args` was edited.
            return exact
    return json.loads(json.dumps(given.args, sort_keys=True), parse_float=_number)


def _number(text: str) -> float:
    value = float(text)
    is_whole = value.is_integer() and -_LARGEST_INTEGER <= value < _LARGEST_INTEGER
    return int(value) if is_whole else value
