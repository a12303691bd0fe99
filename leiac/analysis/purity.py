"""Which expressions can be moved, repeated or skipped without anyone noticing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..syntax import tree
from . import idioms
from .kinds import NUMBER, OWN_TABLE, STRING, Kind
from .library import builtin_name, standard_module

if TYPE_CHECKING:
    from .inference import Inference


def is_closed(kind: Kind, also: int = 0) -> bool:
    """Whether a value is a table that only this file sees, and so has no metatable."""
    return kind.only(OWN_TABLE | also) and not any(site.escaped for site in kind.sites)


class Purity:
    def __init__(self, inference: Inference) -> None:
        self._kinds = inference.kinds
        self._scopes = inference.scopes
        self._inert: dict[tree.Expression, bool] = {}

    def is_inert(self, node: tree.Expression) -> bool:
        """Whether evaluating it has no effect and cannot fail."""
        if node not in self._inert:
            self._inert[node] = self._is_inert(node)
        return self._inert[node]

    def _is_inert(self, node: tree.Expression) -> bool:
        match node:
            case tree.Constant() | tree.Function() | tree.Varargs():
                return True
            case tree.Name():
                variable = self._scopes.variables.get(node)
                if variable is None:
                    known = builtin_name(node, self._scopes) or standard_module(node, self._scopes)
                    return known is not None
                return not (variable.used_early and variable.top_level)
            case tree.Parenthesized(operand) | tree.Unary("!", operand):
                return self.is_inert(operand)
            case tree.Unary("-", operand):
                return self._all_are(NUMBER, operand)
            case tree.Unary("#", operand):
                kind = self._kinds[operand]
                return self.is_inert(operand) and (is_closed(kind) or kind.only(STRING))
            case tree.Binary("&&" | "||", left, right):
                return self.is_inert(left) and self.is_inert(right)
            case tree.Binary("==" | "!=", operand, tree.Constant()):
                return self.is_inert(operand)
            case tree.Binary("%", left, tree.Constant(divisor) as right):
                return divisor != 0 and self._all_are(NUMBER, left, right)
            case tree.Binary("+" | "-" | "*" | "/" | "<" | "<=" | ">" | ">=" | "==" | "!="):
                return self._all_are(NUMBER, node.left, node.right)
            case tree.Concat(parts) | tree.Interpolation(_, parts):
                return self._all_are(NUMBER | STRING, *parts)
            case tree.Index(container, key):
                closed = is_closed(self._kinds[container])
                return closed and self.is_inert(container) and self.is_inert(key)
            case tree.TableLiteral(fields):
                operands = [part for each in fields for part in (each.key, each.value) if part]
                may_raise = any(each.refuses_nil for each in fields)
                return not may_raise and all(map(self.is_inert, operands))
        return False

    def _all_are(self, bits: int, *nodes: tree.Expression) -> bool:
        return all(self._kinds[node].only(bits) and self.is_inert(node) for node in nodes)

    def is_steady(self, node: tree.Expression) -> bool:
        """Whether it is inert, and gives the same value whatever functions run meanwhile."""
        match idioms.bare(node):
            case tree.Constant():
                return True
            case tree.Name() as name:
                variable = self._scopes.variables.get(name)
                changes = variable is not None and variable.captured and bool(variable.writes)
                return self.is_inert(name) and not changes
            case tree.Binary(_, left, right):
                return self.is_inert(node) and self.is_steady(left) and self.is_steady(right)
        return False
