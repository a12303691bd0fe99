"""Structured output: reading a reply as JSON, checking it, and asking for a repair."""

import re
from collections.abc import Callable
from json import JSONDecodeError
from typing import Any

from ..host.protocol import Result
from ..shapes.checking import Checker
from ..shapes.keywords import is_output_schema
from ..shapes.schemas import normalised
from ..values.convert import from_python
from ..values.errors import LeiaError
from ..values.jsontext import dumps, loads
from ..values.kinds import truthy
from ..values.table import Table
from .values import Options, data_of, integer_of, invalid

_REPAIR_PROMPT = "Return only a JSON object that matches the requested output shape."
_OPENING_FENCE = r"(`{3,}+)[ \t]*+(?:[A-Za-z][\w+-]*+)?"


def shape_of(output: Table) -> Any:
    """An `output` as plain data: an example as it is, and a schema in full."""
    shape = data_of(output)
    return normalised(shape) if is_output_schema(shape) else shape


def unwrapped(text: str) -> str:
    """A reply without the `<think>` block before its document, or the code fence around it."""
    text = text.removeprefix("\ufeff").strip()
    if text.startswith("<think>"):
        _, closed, rest = text.partition("</think>")
        text = rest.strip() if closed else text
    if text.startswith("```") and (fence := re.match(_OPENING_FENCE, text)):
        inside = text[fence.end() :]
        if inside.endswith(fence[1]):
            return inside.rstrip("`").strip()
    return text


def first_document(text: str) -> tuple[Any, str]:
    """The JSON document that the text starts with, and what follows it."""
    try:
        return loads(text), ""
    except ValueError as error:
        if isinstance(error, JSONDecodeError) and error.msg == "Extra data":
            return loads(error.doc[: error.pos]), error.doc[error.pos :]
        from ..values.jsonfaults import syntax_fault

        raise LeiaError(syntax_fault(text) or str(error)) from None


def read_answer(text: str, shape: Any) -> tuple[Any, str | None]:
    """The data in a final answer, or else what is wrong with it."""
    try:
        data, rest = first_document(unwrapped(text))
        if rest:
            first_document(rest)
            return None, "structured output contains trailing JSON"
    except LeiaError as fault:
        return None, f"structured output is not valid JSON: {fault}"
    if type(data) not in (dict, list):
        return None, "structured output JSON must decode to a table"
    misfit = Checker(shape).fault(data)
    return (None, f"structured output {misfit}") if misfit else (data, None)


def checked_answer(
    reply: Result, shape: Any, options: Options, ask_again: Callable[[str, int], Result]
) -> tuple[Result, Table]:
    """The first reply that fits the shape, with its value. Raises the last fault."""
    repair = options.get("output_repair")
    data, fault = read_answer(reply.text, shape)
    attempt, retries = 0, max(integer_of(options.get("output_retries")), truthy(repair))
    while fault is not None:
        if attempt >= retries:
            raise invalid(fault)
        attempt += 1
        prompt = (
            f"{(repair.strip() if type(repair) is str else '') or _REPAIR_PROMPT}\n"
            f"Validation error: {fault}\n"
            f"Output shape example: {dumps(shape)}\n"
            f"Previous response:\n{reply.text}"
        )
        reply = ask_again(prompt, attempt)
        if reply.status == "final_answer":
            data, fault = read_answer(reply.text, shape)
        else:
            fault = "structured output repair did not return a final answer"
    return reply, from_python(data)
