"""Finding the JSON documents in a model's reply, in one pass whatever the reply holds.

Each is rewritten as strict JSON, which accepts the slips that change no value: trailing commas,
comments, bare keys, single quotes, Python's constants, and raw line breaks in strings.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..values.jsontext import RepeatedKey, loads
from .checking import NotJson

END_OF_REASONING = "</think>"
# A bracket that follows a word, as in `a[0]`, or that is a check box, opens nothing.
OUTSIDE = re.compile(r"```[A-Za-z]*|</think>|[-*] \[ \]|\w\[|[\[\]{}]")
TOKEN = re.compile(
    r"""\s*+(?:
        (?P<comment>//[^\n]*+|\#[ ][^\n]*+|/\*.*?(?:\*/|\Z))
        |(?P<string>"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?)
        |(?P<key>[\w$-]++)(?=\s*+:)
        |(?P<number>-?[0-9][0-9.eE+-]*+)
        |(?P<other>\w++|```|</think>|.|\Z))""",
    re.DOTALL | re.VERBOSE,
)
CONSTANTS = {"true": "true", "false": "false", "null": "null"}
CONSTANTS |= {"True": "true", "False": "false", "None": "null"}
CLOSERS = {"{": "}", "[": "]"}
_IN_STRING = re.compile(r'\\.|["\x00-\x1f]', re.DOTALL)
# What follows a document that was closed too early, and what leads to one that was opened too late.
_NEXT_FIELD = re.compile(r"""[\s\]}]*+,?\s*+(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+')\s*+:""")
_NEXT_ITEM = re.compile(r"[\s\]}]*+,")
_OWN_KEY = re.compile(r"""["']\s*+:\s*+\Z""")


class Document(NamedTuple):
    """`fault` says why it has no data. One that is `spoilt` may well have been the answer."""

    opening: str
    data: Any = None
    fault: str = ""
    spoilt: bool = False


def documents_in(reply: str) -> list[Document]:
    """The outermost documents, whole or broken, that follow the reply's reasoning."""
    found: list[Document] = []
    # The places of those that stand where a member of a larger document would.
    members: list[int] = []
    is_reasoning, position = reply.lstrip().startswith("<think>"), 0
    while mark := OUTSIDE.search(reply, position):
        start, position = mark.span()
        if mark[0] == END_OF_REASONING:
            found, members, is_reasoning = [], [], False
        elif mark[0] in ("]", "}"):
            while members:
                place = members.pop()
                found[place] = _fragment(found[place])
        elif mark[0] in CLOSERS:
            document, position = _read(reply, start)
            if document is None or reply.startswith("(", position):  # Prose, or a link's text.
                continue
            if document.fault and (end := reply.rfind(END_OF_REASONING, start, position)) > 0:
                position = end  # A quote that the reasoning left open ran on into the answer.
            if _NEXT_ITEM.match(reply, position) or _OWN_KEY.search(
                reply[max(0, start - 40) : start]
            ):
                members.append(len(found))
            found.append(_fragment(document) if _NEXT_FIELD.match(reply, position) else document)
    return [] if is_reasoning else found


def _fragment(document: Document) -> Document:
    return Document(document.opening, fault="has a bracket that closes too early", spoilt=True)


def _read(reply: str, start: int) -> tuple[Document | None, int]:
    """The document that opens at `start`, or None if that bracket is prose, and where it ends."""
    opening, wanted, pieces = reply[start], [], ["", ""]
    has_begun = False  # Whether anything was read that prose such as "[0, 1)" would not have.
    for kind, text, end in _tokens(reply, start):
        if text == pieces[-1] == "{" and not has_begun:  # Doubled, as in a template.
            return None, end - 1
        if text in CLOSERS:
            wanted.append(CLOSERS[text])
        elif text in ("]", "}"):
            wanted.pop()
            if pieces[-1] == "," and pieces[-2] not in ("[", "{", ","):
                pieces.pop()
            has_begun |= bool(wanted)
        elif kind == "string" or (kind == "key" and wanted[-1] == "}"):
            has_begun, text = True, strict_string(text) if kind == "string" else f'"{text}"'
        elif text in ("", "```", END_OF_REASONING) and (has_begun or not text):
            unfinished = Document(opening, fault="is unfinished", spoilt=not text)
            return unfinished, end - len(text)
        elif not (has_begun or kind == "number" or text in CONSTANTS or text == ","):
            return None, end - len(text)
        pieces.append(CONSTANTS.get(text, text))
        if not wanted:
            break
    try:
        return Document(opening, loads(" ".join(pieces), unique_keys=True)), end
    except RepeatedKey as error:
        return Document(opening, fault=str(error), spoilt=True), end
    except ValueError:
        return Document(opening, fault=NotJson("is not valid JSON")) if has_begun else None, end


def _tokens(reply: str, position: int) -> Iterator[tuple[str, str, int]]:
    """Each token's kind, text and end. Past the end of the reply, the text is empty."""
    while token := TOKEN.match(reply, position):
        kind, position = token.lastgroup or "", token.end()
        if kind != "comment":
            yield kind, token[kind], position


def strict_string(text: str) -> str:
    if text[0] == text[-1] == '"' and text.isprintable() and "\\'" not in text:
        return text

    def strict(found: re.Match[str]) -> str:
        part = found[0]
        return "'" if part == "\\'" else part if part[0] == "\\" else f"\\u{ord(part):04x}"

    return f'"{_IN_STRING.sub(strict, text[1:-1])}"'
