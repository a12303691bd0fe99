"""Finds the functions that only compare keys of their two arguments, however they are written.

Such a function depends on nothing but how each pair of keys is ordered. So it is run here on every
combination of less, equal and greater, and the answers are held against a lexicographic order.
"""

from functools import cached_property
from itertools import product
from operator import eq, ge, gt, le, lt, ne
from typing import NamedTuple

from ..syntax import tree
from . import idioms, library
from .inference import Inference
from .scopes import Variable

_MOST_KEYS = 5
_RELATIONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}
_SORTS = ("table.sort", "sort.by")


class KeyOf(NamedTuple):
    """The step from `word` to `counts[word]`."""

    table: Variable


class Key(NamedTuple):
    """What is read from an argument. A step of the path is a constant, a variable or a KeyOf."""

    path: tuple[str | int | Variable | KeyOf, ...] = ()
    by_length: bool = False


class Criterion(NamedTuple):
    key: Key
    is_descending: bool


class _NoComparator(Exception):
    """The function does something other than compare keys."""


class _Reading:
    def __init__(self, node: tree.Function, inference: Inference) -> None:
        self._node, self._scopes = node, inference.scopes
        # The parameters and locals: the argument that each is read from, and its key.
        self._reads = {
            self._scopes.variables[name]: (side, Key()) for side, name in enumerate(node.parameters)
        }
        # The keys met so far, with the sign of the first argument's less the second's.
        self._signs: dict[Key, int] = {}

    def criteria(self) -> list[Criterion]:
        keys: list[Key] = []
        while True:  # A run may meet further keys, on branches that no earlier one took.
            combinations = product((-1, 0, 1), repeat=len(keys))
            answers = {signs: self._answer(keys, signs) for signs in combinations}
            if len(self._signs) > _MOST_KEYS:
                raise _NoComparator
            if len(self._signs) == len(keys):
                break
            keys = list(self._signs)
        # For each key, the sign that puts the first argument first when the other keys are tied.
        wanted = [1 if answers[tuple(int(each == key) for each in keys)] else -1 for key in keys]
        for signs, answer in answers.items():
            deciding = (sign == goal for sign, goal in zip(signs, wanted, strict=True) if sign)
            if answer != next(deciding, False):
                raise _NoComparator
        return [Criterion(key, sign > 0) for key, sign in zip(keys, wanted, strict=True)]

    def _answer(self, keys: list[Key], signs: tuple[int, ...]) -> bool:
        self._signs.update(zip(keys, signs, strict=True))
        return bool(self._run(self._node.body))

    def _run(self, block: tree.Block | None) -> bool | None:
        """What the block returns, or None if it runs to its end."""
        for statement in block.statements if block else ():
            match statement:
                case tree.Return([value]):
                    return self._holds(value)
                case tree.If(branches, otherwise):
                    taken = (each.body for each in branches if self._holds(each.condition))
                    if (answer := self._run(next(taken, otherwise))) is not None:
                        return answer
                case tree.Declare(names, values) if len(names) == len(values):
                    for name, value in zip(names, values, strict=True):
                        read = self._reads[self._scopes.variables[name]] = self._read(value)
                        self._signs.setdefault(read[1], 0)
                case _:
                    raise _NoComparator
        return None

    def _holds(self, node: tree.Expression) -> bool:
        match idioms.bare(node):
            case tree.Constant(bool(answer)):
                return answer
            case tree.Unary("!", operand):
                return not self._holds(operand)
            case tree.Binary("&&", left, right):
                return self._holds(left) and self._holds(right)
            case tree.Binary("||", left, right):
                return self._holds(left) or self._holds(right)
            case tree.Binary(operator, left, right) if operator in _RELATIONS:
                (side, key), (other_side, other_key) = self._read(left), self._read(right)
                if key == other_key and side != other_side:
                    sign = self._signs.setdefault(key, 0)
                    return bool(_RELATIONS[operator](-sign if side else sign, 0))
        raise _NoComparator

    def _read(self, node: tree.Expression) -> tuple[int, Key]:
        """Which argument an expression reads from, and what."""
        node = idioms.bare(node)
        if (variable := self._scopes.variable_of(node)) and variable in self._reads:
            return self._reads[variable]
        if (measured := idioms.measured(node, self._scopes)) is not None:
            return self._further(measured, Key(by_length=True))
        if type(node) is not tree.Index:
            raise _NoComparator
        if type(node.key) is tree.Constant and type(step := node.key.value) in (str, int):
            assert isinstance(step, (str, int))
            return self._further(node.container, Key((step,)))
        if variable := self._settled(node.key):
            return self._further(node.container, Key((variable,)))
        if variable := self._settled(node.container):
            return self._further(node.key, Key((KeyOf(variable),)))
        raise _NoComparator

    def _further(self, start: tree.Expression, more: Key) -> tuple[int, Key]:
        side, key = self._read(start)
        if key.by_length:
            raise _NoComparator
        return side, Key(key.path + more.path, more.by_length)

    def _settled(self, node: tree.Expression) -> Variable | None:
        """An outer variable that has its final value by the time the function is made."""
        variable = self._scopes.variable_of(node)
        if variable is None or variable not in self._scopes.frames[self._node].free:
            return None
        is_earlier = variable.declaration and variable.declaration.end <= self._node.start
        is_data = not variable.imported and type(variable.initial) is not tree.Function
        is_settled = is_earlier and not (variable.writes or variable.used_early)
        return variable if is_settled and is_data else None


class Comparators:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    def criteria(self, node: tree.Function) -> list[Criterion]:
        """What a function compares, in turn. It is empty if the function does anything else."""
        if len(node.parameters) != 2 or node.variadic:
            return []
        try:
            criteria = _Reading(node, self._inference).criteria()
        except _NoComparator:
            return []
        return criteria if criteria and self._may_be_sorted_by(node) else []

    def _may_be_sorted_by(self, node: tree.Function) -> bool:
        site, scopes = self._inference.functions[node], self._inference.scopes
        callees = (each.callee for each in site.calls if type(each) is tree.Call)
        is_given = any(library.builtin_name(each, scopes) in _SORTS for each in callees)
        return is_given or (site.escaped and node not in self._metamethods)

    @cached_property
    def _metamethods(self) -> set[tree.Expression]:
        """The values of `__lt` fields, which look like comparators."""
        literals = [each for each in self._inference.tables if type(each) is tree.TableLiteral]
        named = [(field.key, field.value) for each in literals for field in each.fields]
        for target, (statement, _) in self._inference.stores.items():
            if type(statement) is tree.Assign:
                named.append((target.key, statement.values[0]))
        return {value for key, value in named if library.field_name(key) == "__lt"}
