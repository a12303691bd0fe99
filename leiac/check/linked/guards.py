"""Which values a file tests for nil, and where such a test may protect a use."""

from collections import defaultdict
from collections.abc import Iterator

from ...syntax import tree
from ..subject import Subject


class Guards:
    """It errs towards silence: a condition protects all that follows it."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._spans: dict[object, list[tuple[int, int]]] = defaultdict(list)
        conditions = [each.condition for each in subject.all(tree.Branch)]
        conditions += [each.condition for each in subject.all(tree.For) if each.condition]
        conditions += [each for _, call in subject.calls("assert") for each in call.arguments[:1]]
        inner: set[tree.Expression] = set()
        for each in subject.all(tree.Binary):
            if each.operator in ("&&", "||"):
                if each not in inner:  # In a chain, the outermost notes all the operands.
                    self._note(each.left, each.end)
                inner.add(each.left)
            elif each.operator in ("==", "!=") and tree.is_nil(each.right):
                conditions.append(each)
        for condition in conditions:
            self._note(condition, subject.block.end)

    def covers(self, node: tree.Expression) -> bool:
        """Whether this use is itself a test of its value, or comes after one."""
        spans = self._spans.get(self._path(node), ())
        return any(start <= node.start < end for start, end in spans)

    def _note(self, condition: tree.Expression, end: int) -> None:
        for tested in self._tested(condition):
            self._spans[self._path(tested)].append((tested.start, end))

    def _tested(self, condition: tree.Expression) -> Iterator[tree.Expression]:
        pending = [condition]
        while pending:
            match node := pending.pop():
                case tree.Parenthesized(inner) | tree.Unary("!", inner):
                    pending.append(inner)
                case tree.Call(tree.Name("type"), [inner]):
                    pending.append(inner)
                case tree.Binary("&&" | "||" | "==" | "!=", left, right):
                    pending += left, right
                case tree.Name() | tree.Index():
                    yield node

    def _path(self, node: tree.Expression) -> object:
        """Equal for two expressions that read the same keys of the same variable."""
        keys = []
        value = self._subject.value(node)
        while type(value) is tree.Index:
            keys.append(self._subject.text(value.key))
            value = self._subject.value(value.container)
        return self._subject.scopes.variable_of(value) or value, *keys
