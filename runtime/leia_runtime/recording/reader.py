"""Reading a recording: ours, upstream's, or a sparse one written by hand."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from ..host.protocol import Exchange, Message, Request, Result, Tool
from ..values.errors import RecordingError
from .histories import Prefix
from .records import VERSION, EffectRecord, Entry, Record, Records
from .typed import Malformed, read

_LARGEST_INTEGER = 2.0**63


class _Event(NamedTuple):
    token: str
    text: str


class _Common(NamedTuple):
    version: int
    covers_effects: bool
    effect: str
    request: Any
    task: str
    depth: int
    arrived: int


class _Call(NamedTuple):
    result: Any
    stream_events: list[_Event]
    pieces: Any
    error: str
    error_kind: str
    error_details: dict[str, Any]


class _Effect(NamedTuple):
    request: dict[str, Any]
    outcome: Any
    outcome_text: str
    error: str
    error_kind: str
    times: int


class _Reference(NamedTuple):
    earlier: int
    skip: int
    take: int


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


def read_records(path: str | os.PathLike[str]) -> Records:
    """Raises RecordingError, which names the file and the line."""
    text = _read_text(path)
    try:
        listed = json.loads(text, parse_constant=_refuse_constant)
        if listed is not None and type(listed) is not list:
            raise RecordingError(f"{path}:1: a recording is a JSON list of records")
        reader = _Reader(len(text))
        for number, data in enumerate(listed or ()):
            try:
                reader.add(data)
            except Malformed as fault:
                place = f"{path}:{_line_of_entry(text, number)}"
                raise RecordingError(f"{place}: in record {number}, {fault}") from None
        return Records(reader.entries, reader.covers_effects)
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


class _Reader:
    def __init__(self, size: int) -> None:
        self.entries: list[Entry] = []
        self.covers_effects = False
        self._requests: list[Request] = []
        self._size = size

    def add(self, data: Any) -> None:
        common = read(_Common, data)
        if common.version > VERSION:
            raise Malformed(f"Version is {common.version}, which needs a later leiac")
        self.covers_effects |= common.covers_effects
        where = common.task, max(0, common.depth), common.arrived
        if common.effect:
            self.entries.append(EffectRecord(common.effect, *_effect(data), *where))
        elif common.request is not None or not common.version:
            exchange = _exchange(self._request(common.request), data)
            self.entries.append(Record(exchange, *where))

    def _request(self, data: Any) -> Request:
        lists = {}
        if type(data) is dict:
            for name in [name for name in data if name.lower() in ("messages", "tools")]:
                lists[name.lower()] = self._expanded(name, data.pop(name))
        self._requests.append(read(Request, data, ".Request")._replace(**lists))
        return self._requests[-1]

    def _expanded(self, name: str, data: Any) -> Sequence[Any]:
        """A request's messages or tools, with those that it refers to in their places."""
        field, path = name.lower(), f".Request.{name}"
        start: Prefix[Any] = Prefix([])
        items: list[Any] = []
        for at, item in enumerate(read(list[Any], data, path)):
            place = f"{path}[{at}]"
            if type(item) is not dict or "earlier" not in map(str.lower, item):
                items.append(read(Message if field == "messages" else Tool, item, place))
                continue
            back, skip, count = read(_Reference, item, place)
            is_there = 0 < back <= len(self._requests)
            earlier = getattr(self._requests[-back], field) if is_there else Prefix([])
            end = skip + count if count else len(earlier)
            # The last test stops references that double a list again and again.
            if not 0 <= skip < end <= len(earlier) or len(start) + len(items) > self._size:
                raise Malformed(f"{place[1:]} refers to {field} that no earlier record has")
            if at == 0 and end - skip == len(earlier):
                start = earlier
            else:
                items += earlier[skip:end]
        return start.extended(items)


def _effect(data: Any) -> tuple[dict[str, Any], str, tuple[str, str] | None, int]:
    entry = read(_Effect, data)
    try:
        outcome = json.loads(entry.outcome_text) if entry.outcome_text else entry.outcome
    except ValueError:
        raise Malformed("OutcomeText must be JSON") from None
    error = (entry.error_kind, entry.error) if entry.error or entry.error_kind else None
    return entry.request, json.dumps(outcome), error, max(1, entry.times)


def _exchange(request: Request, data: Any) -> Exchange:
    entry, error = read(_Call, data), None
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
    return Exchange(request, result, pieces or _pieces(entry.pieces, result.text), error)


def _pieces(given: Any, text: str) -> list[str]:
    """The last takes what is left, in case the text has been edited."""
    if type(given) is not str:
        pieces: list[str] = read(list[str], given, ".Pieces")
        return pieces
    sizes = [int(long or short) for long, short in re.findall(r"\((\d+)\)|(\d)", given)]
    return [text[start:end] for start, end in pairwise([0, *accumulate(sizes[:-1]), None])]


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
