"""Finding and replacing every match, by the rule that Lua and Go share.

An empty match right after another match is skipped, which Python's own iteration does not do.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeAlias

Found: TypeAlias = re.Match[str]
Search: TypeAlias = Callable[[str, int], Found | None]
Replacement: TypeAlias = str | Callable[[Found], str]

_LONG_RUN = 256


class Matcher:
    """Iteration and replacement, built on a function that finds the first match from an index."""

    def __init__(self, search: Search) -> None:
        self.search = search

    def native(self, text: str) -> re.Pattern[str] | None:
        """A Python pattern whose own iteration over this text is right and quick, if any."""
        return None

    def matches(self, text: str, start: int = 0) -> Iterator[Found]:
        regex = self.native(text)
        return regex.finditer(text, start) if regex else self._one_by_one(text, start)

    def first_matches(self, text: str, limit: int) -> Iterator[Found]:
        """At most `limit` matches, or all if it is negative."""
        return islice(self.matches(text), limit if 0 <= limit <= len(text) else None)

    def _one_by_one(self, text: str, start: int) -> Iterator[Found]:
        search, last_end = self.search, -1
        while start <= len(text) and (found := search(text, start)):
            begin, end = found.span()
            if end != last_end:
                yield found
            start, last_end = end + (begin == end), end

    def replace(self, text: str, replacement: Replacement, limit: int = -1) -> tuple[str, int]:
        """The new text and the number of matches. A string replacement is literal."""
        regex = self.native(text)
        if regex and limit:
            if isinstance(replacement, str):
                replacement = replacement.replace("\\", "\\\\")
            return regex.subn(replacement, text, limit if 0 < limit <= len(text) else 0)
        pieces: list[str] = []
        done = 0
        for found in self.first_matches(text, limit):
            begin, end = found.span()
            pieces.append(text[done:begin])
            pieces.append(replacement if isinstance(replacement, str) else replacement(found))
            done = end
        return "".join(pieces) + text[done:], len(pieces) // 2


class RegexMatcher(Matcher):
    """Matches with Python's engine.

    `leading_run` is the set that the pattern starts by repeating, as in `a+b` or `(.-)x`. What
    fails at the start of such a run fails all along it, and trying would take quadratic time.
    """

    def __init__(self, source: str, may_be_empty: bool, leading_run: str | None) -> None:
        self._regex = regex = re.compile(source, re.DOTALL)
        self._may_be_empty = may_be_empty
        self._leading_run = leading_run
        super().__init__(self._search_by_runs if leading_run else regex.search)

    def _search_by_runs(self, text: str, start: int) -> Found | None:
        regex = self._regex
        if len(text) - start < _LONG_RUN:
            return regex.search(text, start)
        return regex.match(text, start) or re.compile(
            f"(?<!{self._leading_run}){regex.pattern}", re.DOTALL
        ).search(text, start + 1)

    def native(self, text: str) -> re.Pattern[str] | None:
        if self._may_be_empty or (self._leading_run and self._has_long_run(text)):
            return None
        return self._regex

    def _has_long_run(self, text: str) -> bool:
        if len(text) < _LONG_RUN:
            return False
        sampler = f"(?:.{{{_LONG_RUN}}})*?{self._leading_run}{{{_LONG_RUN}}}"
        return re.match(sampler, text, re.DOTALL) is not None


def expansion(parts: list[str | int]) -> Replacement:
    """A replacement of literal texts and group numbers, whose groups all take part in a match."""
    if all(isinstance(part, str) for part in parts):
        return "".join(map(str, parts))
    fields = (
        part.replace("{", "{{").replace("}", "}}") if isinstance(part, str) else f"{{0[{part}]}}"
        for part in parts
    )
    return "".join(fields).format
