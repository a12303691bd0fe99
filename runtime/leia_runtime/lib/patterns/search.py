"""`string.find`, `match`, `gmatch` and `gsub`."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import itemgetter

from ...values.arguments import bad_argument, need_integer
from ...values.encoding import byte_length, bytes_of
from ...values.errors import LeiaError
from ...values.iteration import Stepper
from ...values.kinds import is_number, type_name
from ...values.results import Results, Value, first
from ...values.table import Table
from ...values.text import mend, plain_text, to_bytes
from ..characters import explode, layout_of
from ..checks import need_strings, optional_integer
from .lua import translate
from .matcher import Found, Replacement, expansion


class _Scan:
    """A search of a text from a byte offset, giving positions in bytes.

    It matches by characters, or by bytes if the pattern or the offset splits a character.
    """

    __slots__ = ("by_bytes", "layout", "pattern", "start", "text")

    def __init__(self, text: str, pattern: str, offset: int) -> None:
        self.text, self.pattern, self.start = text, translate(pattern), offset
        self.layout = None
        self.by_bytes = False
        if text.isascii():
            return
        layout = layout_of(text)
        index = layout.index_at(offset)
        if self.pattern.has_raw_bytes or layout.offset_of(index) != offset:
            self.text, self.pattern = layout.exploded, translate(explode(pattern))
            self.by_bytes = True
        else:
            self.layout, self.start = layout, index

    def search(self) -> Found | None:
        return self.pattern.search(self.text, self.start) if self.start <= len(self.text) else None

    def offset_of(self, index: int) -> int:
        return self.layout.offset_of(index) if self.layout else index

    def is_plain(self) -> bool:
        """Whether Python's groups are the captures as they stand."""
        return not (self.by_bytes or self.pattern.positions)

    def captures(self, found: Found) -> tuple[Value, ...]:
        """The captures, or else the whole match."""
        values: list[Value] = [*(found.groups() or [found[0]])]
        if self.by_bytes:
            values = [mend(value) for value in values]
        for number in self.pattern.positions:
            values[number - 1] = self.offset_of(found.start(number)) + 1
        return tuple(values)

    def all_captures(self) -> Iterator[tuple[Value, ...]]:
        if self.start > len(self.text):
            return iter(())
        matches = self.pattern.matcher.matches(self.text, self.start)
        if not self.is_plain():
            return map(self.captures, matches)
        if self.pattern.captures:
            return map(re.Match.groups, matches)
        return zip(map(re.Match.group, matches))


def _offset(function: str, s: Value, pattern: Value, init: Value) -> int:
    """Checks the arguments, and gives the number of bytes to skip."""
    if type(s) is not str or type(pattern) is not str:
        need_strings(function, s, pattern)
    if init is None:
        return 0
    place = init if type(init) is int else need_integer(init, function, 3)
    return place - 1 if place > 0 else max(byte_length(s) + place, 0) if place else 0


def find(
    s: Value = None, pattern: Value = None, init: Value = 1, plain: Value = None, *_: Value
) -> Results:
    if type(s) is str and type(pattern) is str and type(init) is int and init > 0:
        offset = init - 1
    else:
        offset = _offset("string.find", s, pattern, init)
    if plain is not None and plain is not False:
        if not (s.isascii() and pattern.isascii()):
            s, pattern = bytes_of(s), to_bytes(pattern)
        at = s.find(pattern, offset)
        return None if at < 0 else (at + 1, at + len(pattern))
    translated = translate(pattern)
    if s.isascii() and offset <= len(s) and not translated.positions:
        found = translated.search(s, offset)
        return found and (found.start() + 1, found.end()) + found.groups()
    scan = _Scan(s, pattern, offset)
    found = scan.search()
    if found is None:
        return None
    captures = scan.captures(found) if translated.captures else ()
    return scan.offset_of(found.start()) + 1, scan.offset_of(found.end()), *captures


def contains(s: Value, part: str) -> bool:
    """Whether a plain `string.find` finds anything, in a value that may be no string."""
    return find(s, part, 1, True) is not None


def match(s: Value = None, pattern: Value = None, init: Value = None, *_: Value) -> Results:
    offset = _offset("string.match", s, pattern, init)
    if not offset or (offset <= len(s) and s.isascii()):
        translated = translate(pattern)
        if not (translated.positions or translated.has_raw_bytes):
            found = translated.search(s, offset)
            count = translated.captures
            return found and (found.groups() if count > 1 else found[count])
    scan = _Scan(s, pattern, offset)
    found = scan.search()
    if found is None:
        return None
    captures = scan.captures(found)
    return captures if len(captures) > 1 else captures[0]


def gmatch(s: Value = None, pattern: Value = None, init: Value = None, *_: Value) -> Value:
    return Stepper(_Scan(s, pattern, _offset("string.gmatch", s, pattern, init)).all_captures())


def matches(s: Value, pattern: Value) -> Iterator[Value]:
    """`range string.gmatch(s, pattern)`, for a Python loop that takes the first capture."""
    return map(
        itemgetter(0), _Scan(s, pattern, _offset("string.gmatch", s, pattern, None)).all_captures()
    )


def gsub(
    s: Value = None, pattern: Value = None, repl: Value = None, most: Value = None, *_: Value
) -> tuple[str, int]:
    if most is None and type(s) is type(pattern) is type(repl) is str and s.isascii():
        regex = translate(pattern).matcher.native(s)
        if regex and repl.isascii() and "%" not in repl and "\\" not in repl:
            return regex.subn(repl, s)
    scan = _Scan(s, pattern, _offset("string.gsub", s, pattern, None))
    limit = -1 if most is None else max(optional_integer(most, 0, "string.gsub", 4), 0)
    text, count = scan.pattern.matcher.replace(scan.text, _replacement(scan, repl), limit)
    return mend(text), count


def _replacement(scan: _Scan, repl: Value) -> Replacement:
    if type(repl) is str:
        parts, replacement = _parse_replacement(repl, scan.pattern.captures)
        if not scan.pattern.positions:
            return replacement

        def with_positions(found: Found) -> str:
            values = (found[0], *scan.captures(found))
            return "".join(
                [str(values[part]) if type(part) is int else str(part) for part in parts]
            )

        return with_positions
    if isinstance(repl, Table):
        return _computed(scan, lambda key, *_: repl[key])
    if callable(repl):
        return _computed(scan, repl)
    if is_number(repl):
        return plain_text(repl)
    raise bad_argument("string.gsub", 3, "string, table or function expected")


def _computed(scan: _Scan, compute: Callable[..., Results]) -> Replacement:
    is_plain = scan.is_plain()

    def replace(found: Found) -> str:
        value = compute(*(found.groups() or (found[0],)) if is_plain else scan.captures(found))
        if type(value) is str:
            return value
        value = first(value)
        if value is None or value is False:
            return found[0]
        if type(value) is str or is_number(value):
            return plain_text(value)
        raise LeiaError(f"invalid replacement value (a {type_name(value)})")

    return replace


@lru_cache(maxsize=512)
def _parse_replacement(text: str, captures: int) -> tuple[list[str | int], Replacement]:
    parts: list[str | int] = []
    for literal, escaped in re.findall(r"([^%]+)|%(.?)", text, re.DOTALL):
        if literal or escaped == "%":
            parts.append(literal or escaped)
        elif not "0" <= escaped <= "9":
            raise LeiaError("invalid use of '%' in replacement string")
        elif int(escaped) > max(captures, 1):
            raise LeiaError(f"invalid capture index %{escaped} in replacement string")
        else:
            parts.append(min(int(escaped), captures))
    return parts, expansion(parts)
