"""Says what is wrong with JSON text, in Go's words. It runs only after decoding has failed."""

import re

from .convert import MAX_DATA_DEPTH

TRAILING_DATA = "invalid JSON: trailing data"

_SPACE = re.compile(r"[ \t\r\n]*")
_STRING_BODY = re.compile(r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_HEX_DIGITS = re.compile(r"[0-9a-fA-F]*")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)?(\.[0-9]*)?([eE][-+]?[0-9]*)?")
_LITERALS = {"t": "true", "f": "false", "n": "null"}
_CLOSERS = {"[": "]", "{": "}"}


class _Fault(Exception):
    pass


class _TooDeep(Exception):
    pass


def syntax_fault(text: str) -> str | None:
    """The first fault, or None if there is none up to the limit of nesting."""
    reader = _Reader(text)
    if not reader.peek():
        return "EOF"
    try:
        reader.value(0)
        if not reader.peek():
            return None
        reader.value(0)
    except _Fault as fault:
        return str(fault)
    except _TooDeep:
        return None
    return TRAILING_DATA


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def skip(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self.text, self.at)
        assert found, "each pattern matches the empty string"
        self.at = found.end()
        return found

    def peek(self) -> str:
        self.skip(_SPACE)
        return self.text[self.at : self.at + 1]

    def take(self, expected: str) -> bool:
        found = self.text.startswith(expected, self.at)
        if found:
            self.at += len(expected)
        return found

    def fault(self, context: str, at: int | None = None) -> _Fault:
        at = self.at if at is None else at
        if at >= len(self.text):
            return _Fault("unexpected EOF")
        shown = "'\\''" if self.text[at] == "'" else repr(self.text[at])
        return _Fault(f"invalid character {shown} {context}")

    def value(self, depth: int) -> None:
        start = self.peek()
        if start in _CLOSERS:
            self.container(_CLOSERS[start], depth + 1)
        elif start in _LITERALS:
            for letter in _LITERALS[start]:
                if not self.take(letter):
                    raise self.fault(f"in literal {_LITERALS[start]} (expecting '{letter}')")
        elif start == "-" or "0" <= start <= "9":
            self.number()
        else:
            self.string("looking for beginning of value")

    def container(self, closer: str, depth: int) -> None:
        if depth > MAX_DATA_DEPTH:
            raise _TooDeep
        self.at += 1
        more = self.peek() != closer
        while more:
            if closer == "}":
                self.peek()
                self.string("looking for beginning of object key string")
                if not (self.peek() and self.take(":")):
                    raise self.fault("after object key")
            self.value(depth)
            more = self.peek() == "," and self.take(",")
        if not self.take(closer):
            item = "array element" if closer == "]" else "object key:value pair"
            raise self.fault(f"after {item}")

    def string(self, wanted: str) -> None:
        if not self.take('"'):
            raise self.fault(wanted)
        self.skip(_STRING_BODY)
        if self.take("\\u"):
            self.skip(_HEX_DIGITS)
            raise self.fault("in \\u hexadecimal character escape")
        if self.take("\\"):
            raise self.fault("in string escape code")
        if not self.take('"'):
            raise self.fault("in string literal")

    def number(self) -> None:
        number = self.skip(_NUMBER)
        if not number[1]:
            raise self.fault("in numeric literal", number.start() + 1)
        if number[2] == ".":
            raise self.fault("after decimal point in numeric literal", number.end(2))
        if number[3] and not number[3][-1].isdigit():
            raise self.fault("in exponent of numeric literal")
