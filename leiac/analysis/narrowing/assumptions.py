"""What inference assumes of single expressions, and the checks of each once kinds are known."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import TYPE_CHECKING

from ...syntax import tree
from ..kinds import INT, NIL, STRING, TABLE, Kind, TableSite
from .conditions import Evidence
from .intervals import POSITIVE, Interval

if TYPE_CHECKING:
    from ..inference import Inference
    from ..loops import Loops
    from .ranges import Ranges

ASCII_CODES = Interval(0, 127)


def operands_of(call: tree.Call | tree.MethodCall) -> list[tree.Expression]:
    return call.arguments if isinstance(call, tree.Call) else [call.receiver, *call.arguments]


def least_length(sites: Iterable[TableSite]) -> int:
    """How many items each of these tables is sure to start with."""
    return min((site.least_length for site in sites), default=0)


class Assumptions:
    """The expressions that are assumed to be of a narrower kind, all but those `refuted`."""

    def __init__(self, refuted: set[tree.Node] | None) -> None:
        self._refuted = refuted  # None refutes all.
        self.made: set[tree.Expression] = set()

    def make(self, node: tree.Expression, is_plausible: bool) -> bool:
        if is_plausible and self._refuted is not None and node not in self._refuted:
            self.made.add(node)
            return True
        self.made.discard(node)
        return False


def meets_no_table(evidence: Evidence | None, kinds: dict[tree.Expression, Kind]) -> bool:
    """Whether there is evidence, and no metamethod may have taken a nil in its stride."""
    if evidence is None:
        return False
    return not any(kinds[each].may_be(TABLE) for each in evidence.operands if each in kinds)


class Checks:
    def __init__(self, inference: Inference, ranges: Ranges, loops: Loops) -> None:
        self._inference = inference
        self._kinds = inference.kinds
        self._guards = inference.guards
        self._ranges = ranges
        self._loops = loops

    def failed(self) -> set[tree.Expression]:
        made = sorted(self._inference.assumptions.made, key=lambda node: (node.start, node.end))
        return {node for node in made if not self._holds(node)}

    def _holds(self, node: tree.Expression) -> bool:
        if isinstance(node, tree.Index):
            return self._has_entry(node)
        if not isinstance(node, (tree.Call, tree.MethodCall)):
            return meets_no_table(self._guards.present[node], self._kinds)
        operands = operands_of(node)
        match self._inference.library_calls[node]:
            case "string.char":
                return all(self._ranges.is_in(each, ASCII_CODES, NIL) for each in operands)
            case "string.byte":
                return self.is_inside(node, operands[1])
        return self._ranges.is_finite(operands[0])

    def is_inside(self, node: tree.Expression, key: tree.Expression) -> bool:
        """Whether the key was from 1 to the length, when that was measured."""
        room = self._guards.below_end.get(node)
        if room is None or not all(self._kinds[each].only(INT | NIL) for each in room.operands):
            return False
        if room.margin and not self._ranges.is_in(room.margin, Interval(-room.slack, inf), NIL):
            return False
        return self._ranges.is_in(key, POSITIVE)

    def _has_entry(self, node: tree.Index) -> bool:
        if not self._kinds[node.key].bits:  # It is never reached.
            return True
        keeps_items, present = self._loops.keeps_items, self._guards.present.get(node)
        if present and meets_no_table(present, self._kinds):
            is_named = self._kinds[node.key].only(STRING)  # Only a nil removes such a key.
            span, table = (present.start, present.end), node.container
            is_same = type(table) is not tree.Index or self._loops.keeps_entry(table, *span)
            if is_same and (is_named or keeps_items(node, *span)):
                return True
        if node in self._inference.clearable:
            return False
        if self.is_inside(node, node.key):
            room = self._guards.below_end[node]
            if keeps_items(node, room.start, room.end):
                return True
        places = Interval(1, least_length(self._kinds[node.container].tables))
        return self._ranges.is_in(node.key, places) and keeps_items(node, None, 0)
