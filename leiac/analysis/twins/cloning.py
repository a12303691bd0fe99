"""Writes twins into a copy of a file's tree, where inference sees them as ordinary functions."""

from collections import defaultdict
from collections.abc import Mapping, Set
from copy import copy
from dataclasses import dataclass, field
from typing import Any, TypeVar

from leia_runtime.tooling import TWIN_SUFFIX

from ...syntax import tree
from ..objects.classes import Class
from .nodes import KindTest, Narrowed

N = TypeVar("N", bound=tree.Node)


@dataclass
class Twin:
    name: str
    statement: tree.Statement  # The top-level statement that holds the general function.
    # For each parameter that the general function tests on entry, the types that the twin gets.
    tests: dict[tree.Name, int] = field(default_factory=dict)


def called_name(call: tree.Call) -> tree.Expression:
    """What a call calls, looking through `pcall`."""
    match call:
        case tree.Call(tree.Name("pcall"), [function, *_]):
            return function
    return call.callee


class Cloned:
    """`callees` has the calls that go to a twin, unless a function in `general` makes them.

    `classes` are copied too, and `class_names` are the names that go to those copies likewise.
    """

    def __init__(
        self,
        block: tree.Block,
        twins: Mapping[tree.Function, Twin],
        callees: Mapping[tree.Call, tree.Function],
        general: Set[tree.Function],
        classes: list[Class],
        class_names: Set[tree.Node],
    ) -> None:
        self._twins, self._callees, self._general = twins, callees, general
        self._class_names = class_names
        # Each node's copy in its own place, and in a twin.
        self.in_place: dict[tree.Node, Any] = {}
        self.in_twin: dict[tree.Node, Any] = {}
        held_by: defaultdict[tree.Statement, list[tree.Function]] = defaultdict(list)
        for function, twin in twins.items():
            held_by[twin.statement].append(function)
        # The copies of classes that are defined together go together, ahead of the originals.
        run_of = {each: made.defined_from for made in classes for each in made.statements}
        runs: defaultdict[int | None, list[tree.Statement]] = defaultdict(list)
        for statement in filter(run_of.__contains__, block.statements):
            runs[run_of[statement]].append(self._copy(statement, self.in_twin, redirects=True))
        statements: list[tree.Statement] = []
        for statement in block.statements:
            statements += runs.pop(run_of.get(statement), [])
            own = self._copy(statement, self.in_place, redirects=statement not in run_of)
            added = [self._declare(each) for each in held_by[statement]]
            # A store may call the function through `__newindex`, and nothing follows a `return`.
            is_late = isinstance(own, (tree.Assign, tree.Return))
            statements += [*added, own] if is_late else [own, *added]
        self.block = tree.Block(statements, block.below)

    def _declare(self, function: tree.Function) -> tree.Statement:
        twin, start, end = self._twins[function], function.start, function.end
        if twin.tests:
            self.in_place[function].body.statements.insert(0, _entry(function, twin))
        clone = self._copy(function, self.in_twin, redirects=True)
        clone.is_twin = True
        name = tree.Name(twin.name, start=start, end=start)
        return tree.DeclareFunction(name, clone, start=start, end=end)

    def _copy(self, node: N, copies: dict[tree.Node, Any], redirects: bool) -> N:
        made = copies[node] = tree.shallow_copy(node)
        redirects &= copies is self.in_twin or node not in self._general
        for name in node.child_fields:
            child = getattr(node, name)
            if type(child) is list:
                setattr(made, name, [self._copy(each, copies, redirects) for each in child])
            elif child is not None:
                setattr(made, name, self._copy(child, copies, redirects))
        if redirects and isinstance(node, tree.Call) and self._callees.get(node) in self._twins:
            copies[called_name(node)].name = self._twins[self._callees[node]].name
        if redirects and node in self._class_names:
            copies[node].name += TWIN_SUFFIX
        return made


def _entry(function: tree.Function, twin: Twin) -> tree.Statement:
    """`if tests { return twin(parameters) }`, placed on the function's first line."""
    tests = [KindTest(copy(name), bits) for name, bits in twin.tests.items()]
    condition: tree.Expression = tests[0]
    for test in tests[1:]:
        condition = tree.Binary("&&", condition, test)
    arguments = [
        Narrowed(copy(name), twin.tests[name]) if name in twin.tests else copy(name)
        for name in function.parameters
    ]
    body = tree.Block([tree.Return([tree.Call(tree.Name(twin.name), [*arguments])])])
    entry = tree.If([tree.Branch(condition, body)], None)
    for node in tree.walk(entry):
        node.start = node.end = function.start
    return entry
