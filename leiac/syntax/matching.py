"""Quicker forms of parsimonious's compound expressions, for a grammar that never backtracks far.

They keep no memo table, and try a member only where the token that it must start with stands.
"""

import re
from typing import Any

from parsimonious import expressions
from parsimonious.nodes import Node

from .tokens import Finder, Parsed, Tally, Token

_ANYWHERE = re.compile("").match


class _Sequence(expressions.Sequence):  # type: ignore[misc]
    def match_core(self, text: str, pos: int, cache: Tally, error: object) -> Parsed:
        end, children = pos, []
        for member in self.members:
            node = member.match_core(text, end, cache, error)
            if node is None:
                return None
            children.append(node)
            end = node.end
        return Node(self, text, pos, end, children)


class _OneOf(expressions.OneOf):  # type: ignore[misc]
    def match_core(self, text: str, pos: int, cache: Tally, error: object) -> Parsed:
        for opens, member in self.guarded:
            if opens(text, pos) and (node := member.match_core(text, pos, cache, error)):
                return Node(self, text, pos, node.end, [node])
        return None


class _Quantifier(expressions.Quantifier):  # type: ignore[misc]
    def match_core(self, text: str, pos: int, cache: Tally, error: object) -> Parsed:
        [(opens, member)] = self.guarded
        end, children = pos, []
        while opens(text, end) and end < len(text):
            node = member.match_core(text, end, cache, error)
            if node is None:
                break
            children.append(node)
            end = node.end
            if self.max == 1 or node.start == end:
                break
        return Node(self, text, pos, end, children) if len(children) >= self.min else None


class _Lookahead(expressions.Lookahead):  # type: ignore[misc]
    match_core = expressions.Lookahead._uncached_match


class _Regex(expressions.Regex):  # type: ignore[misc]
    match_core = expressions.Regex._uncached_match


def quickened(grammar: Any) -> dict[str, Any]:
    """The rules of a grammar by name, made of the classes above. A mismatch only gives None."""
    made: dict[int, Any] = {}

    def converted(old: Any) -> Any:
        if isinstance(old, Token):
            return old
        if isinstance(old, expressions.Regex):
            return _Regex(old.re.pattern, old.name)
        if id(old) not in made:
            new = made[id(old)] = _empty_like(old)
            new.members = tuple(map(converted, old.members))
            new.guarded = list(zip(map(_opening, old.members), new.members, strict=True))
        return made[id(old)]

    return {name: converted(rule) for name, rule in grammar.items()}


def _empty_like(old: Any) -> Any:
    if isinstance(old, expressions.Quantifier):
        return _Quantifier(None, min=old.min, max=old.max, name=old.name)
    if isinstance(old, expressions.Lookahead):
        return _Lookahead(None, negative=old.negativity, name=old.name)
    return (_OneOf if isinstance(old, expressions.OneOf) else _Sequence)(name=old.name)


def _opening(expression: Any) -> Finder:
    """A test that fails only where the expression would, and would raise no error."""
    while isinstance(expression, expressions.Sequence):
        expression = expression.members[0]
    if isinstance(expression, expressions.Regex):
        find: Finder = expression.re.match
        return find
    return (
        expression.find if isinstance(expression, Token) and not expression.expected else _ANYWHERE
    )
