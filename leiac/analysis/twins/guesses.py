"""Guesses parameters' types from their uses. A wrong guess only leaves a twin unused."""

from collections import defaultdict
from collections.abc import Iterator

from ...syntax import tree
from .. import idioms, library
from ..kinds import INT, NUMBER, STRING
from ..scopes import Scopes, Variable

_ON_INTEGERS = ("%", "&", "|", "^", "&^", "<<", ">>")
_ON_NUMBERS = ("+", "-", "*", "/", "**", "<", "<=", ">", ">=")
_NO_SCALAR = 0


def guessed_types(function: tree.Function, scopes: Scopes) -> dict[tree.Name, int]:
    uses: defaultdict[Variable | None, set[int]] = defaultdict(set)
    for node in tree.walk(function.body):
        for operand, bits in _uses(node, scopes):
            uses[scopes.variable_of(idioms.bare(operand))].add(bits)
    guesses = {}
    for name in function.parameters:
        found = uses[scopes.variables[name]]
        ranked = [each for each in (_NO_SCALAR, STRING, INT, NUMBER) if each in found]
        if ranked and ranked[0] != _NO_SCALAR:
            guesses[name] = ranked[0]
    return guesses


def _uses(node: tree.Node, scopes: Scopes) -> Iterator[tuple[tree.Expression, int]]:
    match node:
        case tree.Binary(sign, left, right) | tree.Update(left, sign, right):
            if sign in _ON_INTEGERS or sign in _ON_NUMBERS:
                bits = INT if sign in _ON_INTEGERS else NUMBER
                yield from ((left, bits), (right, bits))
        case tree.For() if counter := idioms.counter_of(node, scopes):
            yield from ((each, INT) for each in (counter.start, counter.bound, counter.step))
        case tree.Index(container):
            yield container, _NO_SCALAR
        case tree.MethodCall(receiver, name):
            yield receiver, STRING if library.has_member("string", name) else _NO_SCALAR
        case tree.Call(callee, [first, *_]):
            module = (library.builtin_name(callee, scopes) or "").partition(".")[0]
            if module in ("string", "math"):
                yield first, STRING if module == "string" else NUMBER
