"""Reading the answer in a model's reply, for both languages: the one document that fits."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..values.jsontext import dumps, loads
from .checking import Checker, NotJson, worded
from .keywords import Schema

NO_TABLE = "JSON must decode to a table"
_OPENING_FENCE = r"(`{3,}+)[ \t]*+(?:[A-Za-z][\w+-]*+)?"


class Answer(NamedTuple):
    """The data, or else what is wrong, in words that follow "structured output"."""

    data: Any
    faults: list[str]


def read_reply(reply: str, faults_of: Callable[[Any], list[str]]) -> Answer:
    """`faults_of` judges one document. Two that fit and differ are no answer, nor is a part."""
    try:
        data = loads(reply, unique_keys=True)
    except ValueError:
        data = None
    if type(data) in (dict, list):
        return Answer(None, faults) if (faults := faults_of(data)) else Answer(data, [])
    from .documents import documents_in

    fitting: list[Any] = []
    misfits, doubts = [], []
    for document in documents_in(reply):
        if not document.fault and not (faults := faults_of(document.data)):
            fitting.append(document.data)
        elif not document.fault:
            misfits.append((len(dumps(document.data)), faults))
        elif document.spoilt or fitting:  # What breaks after an answer may be its correction.
            doubts.append(document.fault)
    if doubts:
        return Answer(None, doubts[:1])
    if len({dumps(data) for data in fitting}) > 1:
        return Answer(None, ["contains more than one answer"])
    if fitting:
        return Answer(fitting[0], [])
    return Answer(None, max(misfits)[1] if misfits else [strict_fault(reply) or "holds no answer"])


def read_answer(reply: str, shape: Any) -> Answer:
    """The answer to a request whose `output` is this example or schema."""
    checker = Checker(shape)
    if not checker.is_schema:
        return read_reply(reply, checker.faults)
    return read_reply(reply, lambda data: checker.faults(data) or _unrelated(data, checker, shape))


def _unrelated(data: Any, checker: Checker, shape: Schema) -> list[str]:
    """If every field is optional, the schema itself or a refusal would pass as an empty record."""
    choices, records = checker.choices(shape), [data]
    if type(data) is list:
        lists = [each for each in choices if each.get("type", "array") == "array"]
        choices = [choice for each in lists for choice in checker.choices(each.get("items"))]
        records = data
    choices = [each for each in choices if each.get("type", "object") == "object"]
    if any(each.get("additionalProperties") or not each.get("properties") for each in choices):
        return []
    named = dict.fromkeys(name for each in choices for name in each["properties"])
    for place, record in enumerate(records if named else (), 1):
        if type(record) is dict and record and record.keys().isdisjoint(named):
            fault = f"has none of the fields {', '.join(map(dumps, named))}"
            return [fault if record is data else worded((place,), fault)]
    return []


def strict_fault(reply: str) -> str | None:
    """Why the reply, less its reasoning and code fence, is not exactly one JSON object or list."""
    text = reply.removeprefix("\ufeff").strip()
    if text.startswith("<think>") and "</think>" in text:
        text = text.partition("</think>")[2].strip()
    if (fence := re.match(_OPENING_FENCE, text)) and text[fence.end() :].endswith(fence[1]):
        text = text[fence.end() :].rstrip("`").strip()
    try:
        return None if type(loads(text)) in (dict, list) else NO_TABLE
    except ValueError as error:
        from ..values.jsonfaults import TRAILING_DATA, syntax_fault

        fault = syntax_fault(text) or str(error)
        if fault == TRAILING_DATA:
            return "contains trailing JSON"
        return NotJson(f"is not valid JSON: {fault}")
