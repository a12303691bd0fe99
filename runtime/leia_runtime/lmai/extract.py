"""Finds the JSON document in a model's reply, in one pass whatever the reply holds."""

import re
from typing import Any

from ..values.convert import MAX_DATA_DEPTH
from ..values.jsontext import decode_strictly

# A bracket that opens a document, sound or not, sets the group. One in prose, as in "[0, 1)",
# does not, and the match takes in what was read so that it is not read again.
_OPENING = re.compile(
    r"""\{\s*+(?:(?=["'}/]|\w++\s*+:|\Z)())?"""
    r"""|\[(?:[\[\s0-9,.eE+-]+|true|false|null)*+(?:(?=["'{\]]|\Z)())?"""
)
_STRUCTURE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{}]|```', re.DOTALL)
_DEPTH_CHANGE = {"{": 1, "[": 1, "}": -1, "]": -1}


def extract_document(reply: str, *, want_list: bool) -> Any:
    """The first whole object, or list, in the reply. None if it has none.

    Nothing is taken from inside a broken or unfinished document, or one of the other kind.
    """
    if reply.lstrip().startswith("<think>"):
        reply = reply.partition("</think>")[2]
    position = 0
    while opening := _OPENING.search(reply, position):
        start, position = opening.span()
        if opening.lastindex is None:
            continue
        position, deepest = _extent(reply, start)
        if (reply[start] == "[") == want_list and deepest <= MAX_DATA_DEPTH:
            try:
                return decode_strictly(reply[start:position])
            except ValueError:
                continue
    return None


def nesting_of(text: str) -> int:
    """How deep the brackets of the document at the start of the text go."""
    return _extent(text, 0)[1]


def _extent(text: str, start: int) -> tuple[int, int]:
    """Where the bracket at `start` is closed, or a code fence cuts it off, and the depth inside."""
    depth = deepest = 0
    for token in _STRUCTURE.finditer(text, start):
        depth += _DEPTH_CHANGE.get(token[0], 0)
        deepest = max(deepest, depth)
        if depth == 0 or token[0] == "```":
            return token.end(), deepest
    return len(text), deepest
