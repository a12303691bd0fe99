"""Parses the syntax of Go's regular expressions, and fails with Go's messages."""

import re

from ...values.encoding import first_invalid
from ...values.errors import LeiaError
from .sets import ANY, ASCII_CLASSES, LAST, Ranges, between, complement, union
from .tree import Assertion, Chars, Choice, Group, Node, Repeat, Sequence
from .unicode import in_any_case, property_set

MAX_REPEAT = 1000
MAX_NESTING = 50

_REPEAT = re.compile(r"(?:[*+?]|\{(0|[1-9][0-9]*)(?:(,)(0|[1-9][0-9]*)?)?\})(\??)")
_REPEAT_SIGNS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_NAME = re.compile(r"\(\?P?<(?![=!])([^>]*)>?")
_FLAGS = re.compile(r"\(\?([imsU]*)(?:-([imsU]+))?([:)])")
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)", re.DOTALL)
_POSIX_CLASS = re.compile(r"\[:(\^?)(.*?):\]")
_PERL_CLASS = re.compile(r"\\([dswDSW])")
_PROPERTY = re.compile(r"\\([pP])(?:\{(\^?)([^}]*)\}|(.?))")
_CODE = re.compile(r"\\(?:(0[0-7]{0,2}|[1-7][0-7]{1,2})|x([0-9a-fA-F]{2})|x\{([0-9a-fA-F]+)\})")
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_PERL_CLASSES = {"d": between("09"), "s": between("\t\n\f\r  "), "w": ASCII_CLASSES["word"]}
_ASSERTIONS = {r"\A": r"\A", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?!(?a:\b))"}
_NOT_NEWLINE = complement(between("\n\n"))


def _error(reason: str, text: str) -> LeiaError:
    return LeiaError(f"error parsing regexp: {reason}: `{text}`")


class Parser:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.at = 0
        self.flags: frozenset[str] = frozenset()
        self.groups = 0
        self.names: dict[str, list[int]] = {}

    def parse(self) -> Node:
        if first_invalid(self.pattern) is not None:
            raise _error("invalid UTF-8", self.pattern)
        node = self.choice(0)
        if self.peek():
            raise _error("unexpected )", self.pattern)
        return node

    def peek(self, count: int = 1) -> str:
        return self.pattern[self.at : self.at + count]

    def take(self, text: str) -> bool:
        found = self.peek(len(text)) == text
        if found:
            self.at += len(text)
        return found

    def read(self, token: re.Pattern[str]) -> re.Match[str] | None:
        found = token.match(self.pattern, self.at)
        if found:
            self.at = found.end()
        return found

    def choice(self, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise _error("expression nests too deeply", self.pattern)
        parts = [self.sequence(depth)]
        while self.take("|"):
            parts.append(self.sequence(depth))
        return Choice(parts) if len(parts) > 1 else parts[0]

    def sequence(self, depth: int) -> Node:
        parts: list[Node] = []
        while self.peek() not in ("", "|", ")"):
            repeat = self.read(_REPEAT)
            if not repeat:
                parts += self.atoms(depth)
            elif not parts:
                raise _error("missing argument to repetition operator", repeat[0])
            elif again := self.read(_REPEAT):
                raise _error("invalid nested repetition operator", repeat[0] + again[0])
            else:
                parts[-1] = self.repeated(parts[-1], repeat)
        return parts[0] if len(parts) == 1 else Sequence(parts)

    def repeated(self, body: Node, found: re.Match[str]) -> Node:
        lazy = bool(found[4]) != ("U" in self.flags)
        if not found[1]:
            return Repeat(body, *_REPEAT_SIGNS[found[0][0]], lazy)
        least = int(found[1][:9])
        most = int(found[3][:9]) if found[3] else None if found[2] else least
        node = Repeat(body, least, most, lazy)
        if _copies(node) > MAX_REPEAT or (most is not None and most < least):
            raise _error("invalid repeat count", found[0])
        return node

    def atoms(self, depth: int) -> list[Node]:
        if self.peek() == "(":
            return self.group(depth + 1)
        if quoted := self.read(_QUOTED):
            return [Chars(self.cased(between(character * 2))) for character in quoted[1]]
        for escape, source in _ASSERTIONS.items():
            if self.take(escape):
                return [Assertion(source)]
        if self.take("^"):
            return [Assertion("(?m:^)" if "m" in self.flags else r"\A")]
        if self.take("$"):
            return [Assertion("(?m:$)" if "m" in self.flags else r"\Z")]
        if self.take("."):
            return [Chars(ANY if "s" in self.flags else _NOT_NEWLINE)]
        if self.peek() == "[":
            return [Chars(self.bracketed())]
        ranges = self.escaped_class()
        return [Chars(self.cased(between(self.character() * 2)) if ranges is None else ranges)]

    def group(self, depth: int) -> list[Node]:
        outer_flags, number = self.flags, 0
        if flags := self.read(_FLAGS):
            self.flags = self.flags.union(flags[1]).difference(flags[2] or "")
            if flags[3] == ")":
                return []
        else:
            self.groups = number = self.groups + 1
            self.open_capture(number)
        body = self.choice(depth)
        if not self.take(")"):
            raise _error("missing closing )", self.pattern)
        self.flags = outer_flags
        return [Group(body, number) if number else body]

    def open_capture(self, number: int) -> None:
        if named := self.read(_NAME):
            if not (named[0].endswith(">") and re.fullmatch(r"\w+", named[1], re.ASCII)):
                raise _error("invalid named capture", named[0])
            self.names.setdefault(named[1], []).append(number)
        elif self.peek(2) == "(?":
            raise _error("invalid or unsupported Perl syntax", self.peek(3))
        else:
            self.at += 1

    def cased(self, ranges: Ranges, negated: bool = False) -> Ranges:
        ranges = in_any_case(ranges) if "i" in self.flags else ranges
        return complement(ranges) if negated else ranges

    def bracketed(self) -> Ranges:
        start = self.at
        self.at += 1
        negated = self.take("^")
        members = [*self.member(start)]
        while not self.take("]"):
            members += self.member(start)
        return complement(union(members)) if negated else union(members)

    def member(self, bracket: int) -> Ranges:
        start = self.at
        if not self.peek():
            raise _error("missing closing ]", self.pattern[bracket:])
        if posix := self.read(_POSIX_CLASS):
            if posix[2] not in ASCII_CLASSES:
                raise _error("invalid character class range", posix[0])
            return self.cased(ASCII_CLASSES[posix[2]], bool(posix[1]))
        ranges = self.escaped_class()
        if ranges is not None:
            return ranges
        low = high = self.character()
        if self.peek(2) not in ("-", "-]") and self.take("-"):
            high = self.character()
            if high < low:
                raise _error("invalid character class range", self.pattern[start : self.at])
        return self.cased(between(low + high))

    def escaped_class(self) -> Ranges | None:
        if perl := self.read(_PERL_CLASS):
            return self.cased(_PERL_CLASSES[perl[1].lower()], perl[1].isupper())
        if named := self.read(_PROPERTY):
            ranges = property_set(named[3] or named[4] or "")
            if not ranges:
                raise _error("invalid character class range", named[0])
            return self.cased(ranges, (named[1] == "P") != bool(named[2]))
        return None

    def character(self) -> str:
        if coded := self.read(_CODE):
            code = int(coded[1], 8) if coded[1] else int(coded[2] or coded[3], 16)
            if code > LAST:
                raise _error("invalid escape sequence", coded[0])
            return chr(code)
        escaped = self.take("\\")
        character = self.peek()
        self.at += 1
        if not character:
            raise _error("trailing backslash at end of expression", "")
        if not escaped or (character.isascii() and not character.isalnum()):
            return character
        if character not in _CONTROLS:
            raise _error("invalid escape sequence", f"\\{character}")
        return _CONTROLS[character]


def _copies(node: Node) -> int:
    """How many times counted repeats, one inside another, spell out their innermost part."""
    match node:
        case Sequence(parts) | Choice(parts):
            return max(map(_copies, parts), default=1)
        case Group(body):
            return _copies(body)
        case Repeat(body, least, most):
            return max(least, most or 1) * _copies(body)
    return 1
