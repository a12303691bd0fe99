"""`table.sort` with a comparator that only compares fields, as a sort by key."""

from ....analysis import idioms
from ....analysis.kinds import FLOAT, INT, NUMBER, TEXT
from ....syntax import tree
from ... import python as py
from ...context import Context

# What is compared, as it is read from the first parameter, and whether larger comes first.
_Criterion = tuple[tree.Expression, bool]


class _Comparator:
    def __init__(self, cx: Context, first: tree.Name, second: tree.Name) -> None:
        self._cx = cx
        self._parameters = first, second

    def _mirrors(self, left: tree.Expression, right: tree.Expression) -> bool:
        """Whether `left` reads from the first parameter what `right` reads from the second."""
        scopes = self._cx.scopes
        if type(left) is tree.Index and type(right) is tree.Index:
            is_field = type(left.key) is tree.Constant
            same_key = is_field and idioms.same_place(left.key, right.key, scopes)
            return same_key and self._mirrors(left.container, right.container)
        pairs = zip((left, right), self._parameters, strict=True)
        return all(idioms.same_place(side, parameter, scopes) for side, parameter in pairs)

    def _criterion(self, statement: tree.Statement) -> _Criterion | None:
        match statement:
            case tree.Return([tree.Binary("<" | ">" as operator, left, right)]):
                for one, other, descending in ((left, right, ">"), (right, left, "<")):
                    if self._mirrors(one, other) and self._cx.facts.purity.is_inert(one):
                        return one, operator == descending
        return None

    def _unless_tied(self, statement: tree.Statement) -> _Criterion | None:
        """`if a.x != b.x { return a.x < b.x }`"""
        match statement:
            case tree.If([tree.Branch(tree.Binary("!=", left, right), tree.Block([inner]))], None):
                found = self._criterion(inner) if self._mirrors(left, right) else None
                is_same = found and idioms.same_place(left, found[0], self._cx.scopes)
                if is_same and self._cx.facts.purity.is_inert(left):
                    return found
        return None

    def criteria(self, statements: list[tree.Statement]) -> list[_Criterion]:
        """What the statements compare, in turn. It is empty if any of them does something else."""
        found = [*map(self._unless_tied, statements[:-1]), *map(self._criterion, statements[-1:])]
        return [] if None in found else list(filter(None, found))


def _has_comment(node: tree.Node) -> bool:
    if isinstance(node, tree.Commented):
        return any(node.above) or bool(node.beside)
    return isinstance(node, tree.Block) and any(node.below)


def sort_options(cx: Context, less: tree.Expression) -> list[py.Part] | None:
    """The arguments of `list.sort` that give the same order as the comparator, if any do."""
    match less:
        case tree.Function([first, second], False, _, body):
            criteria = _Comparator(cx, first, second).criteria(body.statements)
        case _:
            return None
    if not criteria or any(map(_has_comment, tree.walk(body))):
        return None
    kinds = [cx.kind(node) for node, _ in criteria]
    # NaN has no place in an order, so only the very same comparisons are sure to agree.
    numbers = NUMBER if len(criteria) == 1 else INT
    if not all(kind.only(numbers) or kind.only(TEXT) for kind in kinds):
        return None
    reverse = all(descending for _, descending in criteria) and not kinds[0].may_be(FLOAT)
    negated = [descending and not reverse for _, descending in criteria]
    if any(minus and kind.only(TEXT) for minus, kind in zip(negated, kinds, strict=True)):
        return None
    keys = [
        py.negative(cx.value(node)) if minus else cx.value(node)
        for (node, _), minus in zip(criteria, negated, strict=True)
    ]
    name = cx.names.of(cx.scopes.variables[first])
    key = keys[0] if len(keys) == 1 else py.tuple_display(keys)
    by_key = py.Part(py.lambda_(py.parameters([py.Parameter(name)]), key), "key")
    return [by_key] * (key is not py.name(name)) + [py.Part(py.TRUE, "reverse")] * reverse
