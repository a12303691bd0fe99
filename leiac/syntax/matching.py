"""parsimonious's compound expressions without its memo table, which Leia's grammar never needs."""

from typing import Any

from parsimonious import expressions
from parsimonious.nodes import Node

from .tokens import Parsed, Tally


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
    match_core = expressions.OneOf._uncached_match


class _Quantifier(expressions.Quantifier):  # type: ignore[misc]
    __slots__ = ()
    match_core = expressions.Quantifier._uncached_match


class _Lookahead(expressions.Lookahead):  # type: ignore[misc]
    __slots__ = ()
    match_core = expressions.Lookahead._uncached_match


_DIRECT = {kind.__base__: kind for kind in (_Sequence, _OneOf, _Quantifier, _Lookahead)}


def without_memo(grammar: Any) -> Any:
    """The same grammar, with each compound expression changed to its class above."""
    pending = list(grammar.values())
    while pending:
        expression = pending.pop()
        if direct := _DIRECT.get(type(expression)):
            expression.__class__ = direct
            pending += expression.members
    return grammar
