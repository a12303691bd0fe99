"""Translates a Lua pattern."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ...values.encoding import first_invalid
from ...values.errors import LeiaError
from .matcher import Found, Matcher, RegexMatcher
from .sets import ANY, ASCII_CLASSES, Ranges, between, complement, source_of, union

MAX_CAPTURES = 99

_CLASS_NAMES = "alpha cntrl digit graph lower punct space upper xdigit"
_CLASSES = {name[0]: ASCII_CLASSES[name] for name in _CLASS_NAMES.split()}
_CLASSES |= {"w": ASCII_CLASSES["alnum"], "z": between("\0\0")}
_CLASSES |= {letter.upper(): complement(ranges) for letter, ranges in _CLASSES.items()}
_REPEATS = {"*": "*", "+": "+", "?": "?", "-": "*?"}
_SET = re.compile(r"\[(\^?+)((?:%.|[^%])(?:%.|[^%\]])*+)\]", re.DOTALL)
_SET_MEMBER = re.compile(r"%(.)|(.)-([^%])|(.)", re.DOTALL)
_EVERYTHING = re.compile(".*", re.DOTALL)


class Pattern:
    __slots__ = ("captures", "has_raw_bytes", "matcher", "positions", "search")

    def __init__(self, text: str, matcher: Matcher, captures: int, positions: list[int]) -> None:
        self.matcher = matcher
        self.search = matcher.search
        self.captures = captures
        self.positions = positions  # The numbers of the captures written `()`.
        self.has_raw_bytes = first_invalid(text) is not None


@lru_cache(maxsize=512)
def translate(pattern: str) -> Pattern:
    if len(pattern) == 4 and pattern.startswith("%b"):
        return Pattern(pattern, _Balanced(pattern[2], pattern[3]), 0, [])
    translator = _Translator(pattern)
    return Pattern(pattern, translator.matcher(), translator.captures, translator.positions)


def _invalid(reason: str) -> LeiaError:
    return LeiaError(f"invalid pattern: {reason}")


class _Translator:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.anchored = pattern.startswith("^")
        self.at = int(self.anchored)
        self.captures = 0
        self.positions: list[int] = []
        self.open: list[int] = []
        self.items = 0
        self.may_be_empty = True
        self.leading_run: str | None = None

    def matcher(self) -> Matcher:
        source = ""
        while self.at < len(self.pattern):
            source += self.piece()
        if self.open:
            raise _invalid("unfinished capture")
        if self.anchored:
            return _Anchored(re.compile(source, re.DOTALL).match)
        return RegexMatcher(source, self.may_be_empty, self.leading_run if self.items > 1 else None)

    def take(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.at)
        if found:
            self.at += len(text)
        return found

    def piece(self) -> str:
        if self.take("("):
            return self.open_capture()
        if self.take(")"):
            if not self.open:
                raise _invalid("')' closes no capture")
            self.open.pop()
            return ")"
        self.items += 1
        if self.at == len(self.pattern) - 1 and self.take("$"):
            return r"\Z"
        if self.take("%b"):
            raise _invalid("'%b' and its two characters must be the whole pattern")
        if self.take("%f"):
            return self.frontier()
        for number in range(10):
            if self.take(f"%{number}"):
                return self.back_reference(number)
        return self.repeated(source_of(self.single()))

    def open_capture(self) -> str:
        self.captures += 1
        if self.captures > MAX_CAPTURES:
            raise _invalid("too many captures")
        if self.take(")"):
            self.positions.append(self.captures)
            return "()"
        self.open.append(self.captures)
        return "("

    def back_reference(self, number: int) -> str:
        if not 0 < number <= self.captures or number in self.open:
            raise _invalid(f"invalid capture index %{number}")
        self.leading_run = None
        return f"(?:\\{number})"

    def frontier(self) -> str:
        if not self.pattern.startswith("[", self.at):
            raise _invalid("missing '[' after '%f'")
        ranges = self.single()
        inside, outside = source_of(ranges), source_of(complement(ranges))
        # Both ends of the text count as the character zero.
        if ranges and ranges[0][0] == 0:
            return f"(?<={outside})(?!{outside})"
        return f"(?<!{inside})(?={inside})"

    def repeated(self, item: str) -> str:
        repeat = next((python for lua, python in _REPEATS.items() if self.take(lua)), "")
        if repeat in ("", "+"):
            self.may_be_empty = False
        if self.items == 1 and repeat not in ("", "?"):
            self.leading_run = item
        return item + repeat

    def single(self) -> Ranges:
        if self.take("."):
            return ANY
        if self.pattern[self.at] == "[":
            return self.set()
        escaped = self.take("%")
        character = self.pattern[self.at : self.at + 1]
        if not character:
            raise _invalid("malformed pattern (ends with '%')")
        self.at += 1
        return _escaped(character) if escaped else between(character * 2)

    def set(self) -> Ranges:
        found = _SET.match(self.pattern, self.at)
        if not found:
            raise _invalid("malformed pattern (missing ']')")
        self.at = found.end()
        members: list[tuple[int, int]] = []
        for escaped, low, high, alone in _SET_MEMBER.findall(found[2]):
            members += _escaped(escaped) if escaped else between(low + high + alone * 2)
        return complement(union(members)) if found[1] else union(members)


def _escaped(character: str) -> Ranges:
    return _CLASSES.get(character) or between(character * 2)


class _Anchored(Matcher):
    def matches(self, text: str, start: int = 0) -> Iterator[Found]:
        return filter(None, [self.search(text, start)])


class _Balanced(Matcher):
    """`%b()`, in one pass however many openers are never closed."""

    def __init__(self, opener: str, closer: str) -> None:
        super().__init__(lambda text, start: next(self.matches(text, start), None))
        self._closer = closer
        self._opener = opener
        self._either = re.compile(source_of(between(opener * 2 + closer * 2)))

    def matches(self, text: str, start: int = 0) -> Iterator[Found]:
        return filter(None, (_EVERYTHING.match(text, *span) for span in self._spans(text, start)))

    def _spans(self, text: str, start: int) -> Iterator[tuple[int, int]]:
        unclosed: list[int] = []
        inner: list[tuple[int, int]] = []  # These match only if what is around them never closes.
        for found in self._either.finditer(text, start):
            if unclosed and found[0] == self._closer:
                begin = unclosed.pop()
                while inner and inner[-1][0] > begin:
                    inner.pop()
                if unclosed:
                    inner.append((begin, found.end()))
                else:
                    yield begin, found.end()
            elif found[0] == self._opener:
                unclosed.append(found.start())
        yield from inner
