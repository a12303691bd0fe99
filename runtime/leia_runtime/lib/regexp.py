"""The `regexp` module, with the syntax and the results of Go's."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from types import MethodType

from ..program.library import Library
from ..values.arguments import need_string
from ..values.errors import LeiaError
from ..values.results import Results, Value
from ..values.table import Table, list_of
from ..values.text import mend
from .checks import optional_integer
from .members import functions_in
from .patterns import tree
from .patterns.linear import LinearSearch
from .patterns.matcher import Found, Matcher, RegexMatcher, Replacement
from .patterns.re2 import Parser

_TEMPLATE_PIECE = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))|([^$]+|\$)")


class _Regexp:
    """A compiled pattern. Errors add `shift` to argument numbers: 1 if the pattern came first."""

    def __init__(self, pattern: str, shift: int) -> None:
        parser = Parser(pattern)
        node = parser.parse()
        self.pattern, self.shift = pattern, shift
        self.groups, self.names = parser.groups, parser.names
        if tree.may_explode(node):
            self.matcher = Matcher(LinearSearch(node, self.groups))
        else:
            source = tree.python_source(node)
            self.matcher = RegexMatcher(source, tree.may_be_empty(node), tree.leading_run(node))

    def _text(self, value: Value, name: str, position: int = 1) -> str:
        if type(value) is str:
            return value
        return need_string(value, f"regexp.{name}", position + self.shift)

    def _limit(self, n: Value, name: str) -> int:
        return -1 if n is None else optional_integer(n, -1, f"regexp.{name}", 2 + self.shift)

    def match(self, s: Value = None, *_: Value) -> bool:
        return self.matcher.search(self._text(s, "match"), 0) is not None

    def find(self, s: Value = None, *_: Value) -> str | None:
        found = self.matcher.search(self._text(s, "find"), 0)
        return found[0] if found else None

    def find_all(self, s: Value = None, n: Value = None, *_: Value) -> Table:
        text, limit = self._text(s, "findAll"), self._limit(n, "findAll")
        if limit < 0 and not self.groups and (regex := self.matcher.native(text)):
            return list_of(regex.findall(text))
        return list_of([found[0] for found in self.matcher.first_matches(text, limit)])

    def find_submatch(self, s: Value = None, *_: Value) -> Table | None:
        found = self.matcher.search(self._text(s, "findSubmatch"), 0)
        return _submatches(found) if found else None

    def find_all_submatch(self, s: Value = None, n: Value = None, *_: Value) -> Table:
        text, limit = self._text(s, "findAllSubmatch"), self._limit(n, "findAllSubmatch")
        return list_of(map(_submatches, self.matcher.first_matches(text, limit)))

    def replace(self, s: Value = None, repl: Value = None, *_: Value) -> str:
        text, literal = self._text(s, "replace"), self._text(repl, "replace", 2)
        return mend(self.matcher.replace(text, literal, 1)[0])

    def replace_all(self, s: Value = None, repl: Value = None, *_: Value) -> str:
        text, template = self._text(s, "replaceAll"), self._text(repl, "replaceAll", 2)
        replacement = self._expansion(template) if "$" in template else template
        return mend(self.matcher.replace(text, replacement)[0])

    def _expansion(self, template: str) -> Replacement:
        # Each part is a literal, or else the groups that one name or number stands for.
        parts = [
            (dollar or literal, self._groups_named(braced or bare))
            for dollar, braced, bare, literal in _TEMPLATE_PIECE.findall(template)
        ]

        def expand(found: Found) -> str:
            text = ""
            for literal, groups in parts:
                text += literal
                for group in groups:
                    if found[group] is not None:
                        text += found[group]
                        break
            return text

        return expand

    def _groups_named(self, name: str) -> list[int]:
        if name in map(str, range(self.groups + 1)):
            return [int(name)]
        return self.names.get(name, [])

    def split(self, s: Value = None, n: Value = None, *_: Value) -> Table:
        text, limit = self._text(s, "split"), self._limit(n, "split")
        if limit == 0 or not text:
            return list_of([""] if limit and self.pattern else [])
        if limit < 0 and not self.groups and (regex := self.matcher.native(text)):
            return list_of(regex.split(text))
        pieces: list[str] = []
        rest = begin = 0
        for found in self.matcher.matches(text):
            if len(pieces) == limit - 1:
                break
            begin, end = found.span()
            if end:
                pieces.append(text[rest:begin])
            rest = end
        return list_of(pieces if begin == len(text) else [*pieces, text[rest:]])

    def group_count(self, *_: Value) -> int:
        return self.groups

    @cached_property
    def fields(self) -> dict[str, Value]:
        """Those of the table that a script gets."""
        methods = {name: MethodType(method, self) for name, method in _METHODS.items()}
        return {"pattern": self.pattern, **methods, "numSubexp": self.group_count}


# Each is a method of a compiled pattern, and a function of the module that takes the pattern first.
_METHODS: dict[str, Callable[..., Results]] = {
    "match": _Regexp.match,
    "find": _Regexp.find,
    "findAll": _Regexp.find_all,
    "findSubmatch": _Regexp.find_submatch,
    "findAllSubmatch": _Regexp.find_all_submatch,
    "replace": _Regexp.replace,
    "replaceAll": _Regexp.replace_all,
    "split": _Regexp.split,
}

_compiled = lru_cache(maxsize=512)(_Regexp)


def _submatches(found: Found) -> Table:
    return list_of((found[0], *found.groups("")))


def must_compile(pattern: Value = None, *_: Value) -> Table:
    return Table(**_compiled(need_string(pattern, "regexp.mustCompile", 1), 0).fields)


def compile_(pattern: Value = None, *_: Value) -> tuple[Table | None, str | None]:
    need_string(pattern, "regexp.compile", 1)
    try:
        return must_compile(pattern), None
    except LeiaError as error:
        return None, error.value


def _with_pattern(name: str, method: Callable[..., Results]) -> Callable[..., Value]:
    function = f"regexp.{name}"

    def apply(pattern: Value = None, s: Value = None, extra: Value = None, *_: Value) -> Value:
        return method(_compiled(need_string(pattern, function, 1), 1), s, extra)

    return apply


_FUNCTIONS = {name: _with_pattern(name, method) for name, method in _METHODS.items()}
regexp = Library("regexp", functions_in(globals()) | _FUNCTIONS)
