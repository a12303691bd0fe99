"""Reading the JSON document of a reply that is still arriving, in time linear in the reply.

The tokens that are complete are rewritten as strict JSON, with the slips that `documents.py` takes.
That text only grows, so a view of it is a length and the brackets that would close it.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..values.convert import MAX_DATA_DEPTH
from ..values.jsontext import dumps, loads
from .documents import CLOSERS, CONSTANTS, END_OF_REASONING, OUTSIDE, TOKEN, strict_string
from .keywords import is_output_schema
from .replies import read_answer, read_reply

# Each piece of a short reply is read as it comes. Past this size, pieces are gathered until the
# reply has grown by a fraction, so that all its views together are a multiple of its size.
_SHORT_REPLY, _FRACTION = 4096, 64

_START_OF_REASONING = "<think>"
# So much of the end of the prose is searched again, with what comes next.
_LONGEST_MARK = 32
# What may still turn out to be a longer number or word, or a bare key.
_UNFINISHED = re.compile(r"[\w$.+-]*+\s*+\Z")
# The whole characters and escapes of a string, of which two make a surrogate pair.
_ESCAPE = r"""\\(?:["'\\/bfnrt]|u[dD][89abAB]HH\\uHHHH|u(?![dD][89abAB])HHHH)"""
_STRING_SO_FAR = {
    quote: re.compile(rf"{quote}(?:[^\\{quote}]++|{_ESCAPE.replace('H', '[0-9a-fA-F]')})*+")
    for quote in "\"'"
}


class View(NamedTuple):
    """The document at one moment: so many of its tokens, an open string, and the open brackets."""

    tokens: list[str]
    length: int
    lead: str = ""
    string: str = ""
    closers: str = ""

    def data(self) -> Any:
        last = self.string and self.lead + strict_string(self.string + self.string[0])
        return loads("".join(self.tokens[: self.length]) + last + self.closers)


class _Document:
    """An object or a list, a token at a time."""

    def __init__(self, opening: str) -> None:
        self.tokens, self.closers = [opening], CLOSERS[opening]
        self.wanted = "key" if opening == "{" else "item"
        # The comma and the key, which count only once their value has begun.
        self.lead = ""

    def take(self, kind: str, text: str) -> None:
        """Raises ValueError for a token that cannot come next."""
        wanted, closer = self.wanted, self.closers[0]
        if text == closer and wanted in (",", "key", "item"):
            self.tokens.append(text)
            self.closers, self.wanted, self.lead = self.closers[1:], ",", ""
        elif text == wanted == ",":
            self.lead, self.wanted = ",", "key" if closer == "}" else "item"
        elif text == wanted == ":":
            self.wanted = "value"
        elif wanted == "key" and kind in ("string", "key"):
            key = _scalar(kind, text) if kind == "string" else f'"{text}"'
            self.lead, self.wanted = f"{self.lead}{key}:", ":"
        elif wanted not in ("value", "item"):
            raise ValueError(text)
        elif text in CLOSERS:
            if len(self.closers) == MAX_DATA_DEPTH:
                raise ValueError(text)
            self.tokens.append(self.lead + text)
            self.closers, self.lead = CLOSERS[text] + self.closers, ""
            self.wanted = "key" if text == "{" else "item"
        else:
            self.tokens.append(self.lead + _scalar(kind, text))
            self.wanted, self.lead = ",", ""

    def view(self, string: str) -> View | None:
        """None while there is only a bracket, which may be prose."""
        if string and self.wanted in ("value", "item"):
            return View(self.tokens, len(self.tokens), self.lead, string, self.closers)
        return (
            View(self.tokens, size, "", "", self.closers)
            if (size := len(self.tokens)) > 1
            else None
        )


def _scalar(kind: str, text: str) -> str:
    strict = strict_string(text) if kind == "string" else CONSTANTS.get(text, text)
    loads(strict)
    return strict


class PartialReader:
    """Follows the first document that can be the answer. `shape` is the `output`, or None."""

    def __init__(self, shape: Any) -> None:
        self._shape, self._openings = shape, _openings_of(shape)
        self._pieces: list[str] = []
        self._size = self._due = self._pieces_read = 0
        self._held = ""  # what cannot be judged until more has come
        self._document = _Document("{")
        self._latest: View | None = None
        # Each step reads from a place in the text, and gives the next place.
        self._step: Callable[[str, int], int] = self._at_start

    def feed(self, piece: str) -> View | None:
        """A view, if there is more to show."""
        self._pieces.append(piece)
        self._size += len(piece)
        return self._read() if self._size >= self._due else None

    def finish(self) -> View | None:
        """The last view. It is the answer, even if a document in the prose was taken for that."""
        view, reply = self._read(), "".join(self._pieces)
        is_free = self._shape is None
        data, faults = (
            read_reply(reply, lambda _: []) if is_free else read_answer(reply, self._shape)
        )
        if faults or (self._latest and self._latest.data() == data):
            return view
        return View([dumps(data, sort_keys=False)], 1)

    def _read(self) -> View | None:
        text, place, before = (
            self._held + "".join(self._pieces[self._pieces_read :]),
            0,
            self._latest,
        )
        self._pieces_read = len(self._pieces)
        self._due = self._size + (self._size - _SHORT_REPLY) // _FRACTION
        step = None
        while step != self._step:
            step = self._step
            place = step(text, place)
        self._held = text[place:]
        return None if self._latest is before else self._latest

    def _at_start(self, text: str, place: int) -> int:
        if (start := text.lstrip()).startswith(_START_OF_REASONING):
            self._step = self._skipping
        elif not _START_OF_REASONING.startswith(start):
            self._step = self._in_prose
        return place

    def _skipping(self, text: str, place: int) -> int:
        """Pass over reasoning, or what follows the answer, unless that proves to be reasoning."""
        if (end := text.find(END_OF_REASONING, place)) < 0:
            return max(place, len(text) - len(END_OF_REASONING))
        self._step = self._in_prose
        return end

    def _in_prose(self, text: str, place: int) -> int:
        for mark in OUTSIDE.finditer(text, place):
            # A check box, "- [ ]", is known by what follows its bracket.
            if mark[0] == "{" or (
                mark[0] == "[" and text[mark.end() : mark.end() + 2] not in ("", " ")
            ):
                self._document, self._step = _Document(mark[0]), self._in_document
                return mark.end()
        return max(place, len(text) - _LONGEST_MARK)

    def _in_document(self, text: str, place: int) -> int:
        document, string, is_broken = self._document, "", False
        while document.closers and not is_broken and (token := TOKEN.match(text, place)):
            kind = token.lastgroup or ""
            if token[kind] not in tuple("{}[],:") and _may_go_on(kind, text, token.end()):
                if kind == "string" and (
                    so_far := _STRING_SO_FAR[token[kind][0]].match(token[kind])
                ):
                    string = so_far[0]
                break
            try:
                if kind != "comment":
                    document.take(kind, token[kind])
                place = token.end()
            except ValueError:
                is_broken = True
        view = document.view(string) if document.tokens[0] in self._openings else None
        if view and not (self._latest and _are_alike(view, self._latest)):
            self._latest = view
        if is_broken or not document.closers:
            self._step = self._skipping if view else self._in_prose
        return place


def _may_go_on(kind: str, text: str, end: int) -> bool:
    if kind == "string":
        return text[end : end + 2] in ("", "\\")
    return _UNFINISHED.match(text, end) is not None


def _are_alike(one: View, other: View) -> bool:
    return one.tokens is other.tokens and (one.length, one.string) == (other.length, other.string)


def _openings_of(shape: Any) -> str:
    """The brackets that an answer of this shape may start with."""
    if shape is None:
        return "{["
    if not is_output_schema(shape):
        return "[" if type(shape) is list else "{"
    return "{" if shape.get("type") == "object" else "[" if shape.get("type") == "array" else "{["
