"""The `json` and `jsonl` tags."""

import re

from ...values.errors import LeiaError
from ...values.jsontext import dumps
from ...values.results import Results, Value
from ...values.table import Table, is_empty, items_with_nulls, list_with_nulls
from ...values.text import as_text
from ..json import parse
from .holes import stands_alone
from .text import BYTE_ORDER_MARK, encodes, unknown_mode

_ESCAPE = re.compile(r"\\.", re.DOTALL)


def convert_json(body: Value, options: Table) -> Results:
    encoding = encodes(body, options)
    if encoding is None:
        return unknown_mode("json", options)
    if encoding:
        return dumps(body)
    try:
        return parse(body)
    except LeiaError as error:
        return None, error.value


def convert_jsonl(body: Value, options: Table) -> Results:
    encoding = encodes(body, options)
    if encoding is None:
        return unknown_mode("jsonl", options)
    if encoding:
        is_list = isinstance(body, Table) and (len(body) > 0 or is_empty(body))
        lines = items_with_nulls(body) if is_list else [body]
        return "".join(f"{dumps(record)}\n" for record in lines)
    text = body.removeprefix(BYTE_ORDER_MARK).removesuffix("\n").removesuffix("\r")
    records = []
    for number, line in enumerate(text.split("\n") if text else [], 1):
        if not line.strip():
            return None, f"line {number}: empty JSONL record"
        try:
            records.append(parse(line))
        except LeiaError as error:
            return None, f"line {number}: {error.value}"
    return list_with_nulls(records)


def fill_json(texts: list[str], values: list[Value]) -> str:
    return _fill(texts, values, [stands_alone(texts)] * len(values))


def fill_jsonl(texts: list[str], values: list[Value]) -> str:
    edged = ["\n" + texts[0], *texts[1:-1], texts[-1] + "\n"]
    is_line = [
        before.rstrip(" \t").endswith("\n") and after.lstrip(" \t\r").startswith("\n")
        for before, after in zip(edged, edged[1:], strict=False)
    ]
    return _fill(texts, values, is_line)


def _fill(texts: list[str], values: list[Value], are_alone: list[bool]) -> str:
    """A value is escaped inside a string and encoded outside. Text that stands alone is JSON."""
    pieces = []
    in_string = False
    for text, value, alone in zip(texts, values, are_alone, strict=False):
        unescaped = _ESCAPE.sub("", text)
        in_string ^= unescaped.count('"') % 2 == 1
        if in_string:
            lone_backslash = "\\" if unescaped.endswith("\\") else ""
            pieces += [text, lone_backslash, dumps(as_text(value))[1:-1]]
        else:
            pieces += [text, value if alone and type(value) is str else dumps(value)]
    return "".join(pieces) + texts[-1]
