"""Range analysis: the least and the greatest integer that an expression can be.

A variable, a function's result and a table's entry each have one interval for the whole run, found
on demand by a worklist with widening. The comparisons that guard a read narrow it there.
"""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from typing import TYPE_CHECKING, TypeAlias

from ...syntax import tree
from .. import idioms, library
from ..graph import reachable
from ..kinds import ASCII, FLOAT, INT, NIL, NUMBER, OWN_FUNCTION, STRING, FunctionSite, TableSite
from ..purity import is_closed
from ..scopes import Variable
from . import intervals
from .assumptions import ASCII_CODES, operands_of
from .intervals import ALL, EMPTY, NATURAL, POSITIVE, WORD, Interval

if TYPE_CHECKING:
    from ..inference import Inference

# A variable, a function's first result, or a table's field (any entry, for None).
_Holder: TypeAlias = Variable | FunctionSite | tuple[TableSite, str | None]
# What a holder is given: an expression, an update, or a value of which only a range is known.
_Source: TypeAlias = tree.Expression | tree.Update | Interval

_GROWTHS_BEFORE_WIDENING = 3
_BIT_OPERATORS = ("&", "|", "^", "&^", "<<", ">>")
_LENGTH = Interval(0, 2**48)  # More than any memory holds.
_RESULTS = {
    "string.len": _LENGTH,
    "string.byte": Interval(0, 255),
    "string.find": Interval(1, _LENGTH.high),
    "math.abs": NATURAL,
}


def _joined(parts: Iterable[Interval]) -> Interval:
    return reduce(Interval.join, parts, EMPTY)


class Ranges:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._kinds = inference.kinds
        self._scopes = inference.scopes
        self._guards = inference.guards
        self._held: dict[_Holder, Interval] = {}
        self._growths: Counter[_Holder] = Counter()
        self._readers: defaultdict[_Holder, dict[_Holder, None]] = defaultdict(dict)
        self._queue: OrderedDict[_Holder, None] = OrderedDict()
        self._solving: _Holder | None = None
        self._cache: dict[tree.Expression, Interval] = {}

    def of(self, node: tree.Expression) -> Interval:
        """The values that an expression can have when it is an integer."""
        found = self._value(node)
        while self._queue:
            self._settle()
            found = self._value(node)
        return found

    def is_in(self, node: tree.Expression, limits: Interval, also: int = 0) -> bool:
        """Whether it is always an integer within the limits, or else of the kinds `also`."""
        return self._kinds[node].only(INT | also) and self.of(node).inside(limits)

    def is_nonzero(self, node: tree.Expression) -> bool:
        node = idioms.bare(node)
        if type(node) is tree.Constant:
            return self._kinds[node].only(NUMBER) and bool(node.value)
        return self.is_in(node, POSITIVE, NIL)

    def is_finite(self, node: tree.Expression) -> bool:
        """Whether it is a number other than an infinity or NaN, if it does not fail."""
        match node := idioms.bare(node):
            case tree.Binary("/", left, right) if self._are_whole(left, right):
                return self.is_nonzero(right)
            case tree.Call(_, [number]) if self._inference.library_calls.get(node) == "math.sqrt":
                return self.is_in(number, NATURAL)
        return self._is_modest(node, 4)

    def _is_modest(self, node: tree.Expression, depth: int) -> bool:
        """Whether it is so few steps from numbers of 64 bits that no float can overflow."""
        match node := idioms.bare(node):
            case tree.Constant(float(value)):
                return abs(value) < 2**32
            case tree.Binary(operator, left, right) if depth and self._kinds[node].only(FLOAT):
                if operator == "/":
                    whole = self.is_in(right, POSITIVE)
                    return whole and self._is_modest(left, depth - 1)
                modest = self._is_modest(left, depth - 1) and self._is_modest(right, depth - 1)
                return modest and operator in ("+", "-", "*")
        return self.is_in(node, WORD)

    def _settle(self) -> None:
        while self._queue:
            holder = self._solving = self._queue.popitem(last=False)[0]
            self._cache.clear()
            old = self._held[holder]
            new = _joined(map(self._source, self._sources(holder))).join(old)
            if new != old:
                self._growths[holder] += 1
                is_restless = self._growths[holder] > _GROWTHS_BEFORE_WIDENING
                self._held[holder] = new.widened(old) if is_restless else new
                self._queue |= self._readers[holder]
        self._solving = None
        self._cache.clear()

    def _read(self, holder: _Holder) -> Interval:
        if holder not in self._held:
            self._held[holder], self._queue[holder] = EMPTY, None
        if self._solving is not None:
            self._readers[holder][self._solving] = None
        return self._held[holder]

    def _source(self, source: _Source) -> Interval:
        if isinstance(source, tree.Update):
            return self._binary(source.operator, source.target, source.value)
        return source if isinstance(source, Interval) else self._value(source)

    def _sources(self, holder: _Holder) -> Iterator[_Source]:
        assigned = self._guards.assigned
        if isinstance(holder, Variable):
            yield from self._first_values(holder)
            yield from (assigned.get(name, ALL) for name in holder.writes)
        elif isinstance(holder, FunctionSite):
            returns = self._guards.returns[holder.node]
            yield from (self._at(each.values, 0) for each in returns)
        else:
            site, field = holder
            for name, source in self._entries[site]:
                if field is None or name in (None, field):
                    yield source

    def _first_values(self, variable: Variable) -> Iterator[_Source]:
        name, function = variable.declaration, variable.frame.function
        if name is None or variable.starts_predefined:
            yield ALL
        elif loop := self._guards.walks.get(name):
            how, walked = idioms.walk_of(loop, self._scopes)
            if name is loop.key:
                yield Interval(1, _LENGTH.high) if how == "ipairs" else ALL
            else:
                yield self._entry(walked, None)
        elif function is None or name not in function.parameters:
            yield self._guards.assigned.get(name, ALL)
        elif (site := self._inference.functions[function]).escaped:
            yield ALL
        else:
            place = function.parameters.index(name)
            for call in site.calls:
                if isinstance(call, tree.Call) and site in self._kinds[call.callee].sites:
                    yield self._at(call.arguments, place)
                else:
                    yield ALL

    def _at(self, values: list[tree.Expression], place: int) -> _Source:
        if any(map(tree.is_spread, values)):
            return ALL
        if place < len(values):
            return values[place]
        return ALL if values and tree.may_expand(values[-1]) else EMPTY

    @cached_property
    def _entries(self) -> dict[TableSite, list[tuple[str | None, _Source]]]:
        """All that is stored in each table, with the name of the field if that is constant."""
        inference = self._inference
        entries: dict[TableSite, list[tuple[str | None, _Source]]] = {}
        for node, (site, _) in inference.tables.items():
            entries[site] = [(None, ALL)]
            if isinstance(node, tree.TableLiteral):
                entries[site] = [
                    (library.field_name(each.key), self._item(each.value)) for each in node.fields
                ]
        for target in inference.stores:
            for site in self._kinds[target.container].tables:
                source = self._guards.assigned.get(target, ALL)
                entries[site].append((library.field_name(target.key), source))
        for call, name in inference.library_calls.items():
            if name in ("table.insert", "table.append", "table.merge") and call.arguments:
                items = call.arguments[1:]
                is_plain = len(items) == 1 and not tree.is_spread(call.arguments[0])
                is_plain = is_plain and name != "table.merge"
                for site in inference.arguments[call].at(0).tables:
                    entries[site].append((None, self._item(items[0]) if is_plain else ALL))
        return entries

    def _item(self, node: tree.Expression) -> _Source:
        shape = self._inference.shapes.get(node)
        return ALL if shape and (shape.open or len(shape.kinds) > 1) else node

    def _are_whole(self, *nodes: tree.Expression) -> bool:
        return all(self._kinds[node].only(INT | NIL) for node in nodes)

    def _value(self, node: tree.Expression) -> Interval:
        if node not in self._cache:
            self._cache[node] = self._evaluate(node) if self._kinds[node].may_be(INT) else EMPTY
        return self._cache[node]

    def _evaluate(self, node: tree.Expression) -> Interval:
        match node:
            case tree.Constant(int(value)):
                return intervals.between(value)
            case tree.Name():
                return self._name(node)
            case tree.Parenthesized(inner):
                return self._value(inner)
            case tree.Unary("#", operand):
                return self._length(operand)
            case tree.Unary("-", operand) if self._are_whole(operand):
                return intervals.arithmetic("-", Interval(0, 0), self._value(operand))
            case tree.Unary("^"):
                return WORD
            case tree.Binary("&&", _, right):
                return self._value(right)
            case tree.Binary("||", left, right):
                return self._value(left).join(self._value(right))
            case tree.Binary(operator, left, right):
                return self._binary(operator, left, right)
            case tree.Index(container, key):
                return self._entry(container, library.field_name(key))
            case tree.Call() | tree.MethodCall() if node in self._inference.library_calls:
                return self._library_call(node)
            case tree.Call(callee) if self._kinds[callee].only(OWN_FUNCTION | NIL):
                return _joined(map(self._read, self._kinds[callee].functions))
        return ALL

    def _entry(self, container: tree.Expression, name: str | None) -> Interval:
        kind = self._kinds[container]
        if not is_closed(kind, NIL):
            return ALL
        sites = reachable(kind.tables, lambda site: site.inherits.kind.tables)
        in_order = sorted(sites, key=lambda site: site.node.start)
        return _joined(self._read((site, name)) for site in in_order)

    def _length(self, operand: tree.Expression) -> Interval:
        variable = self._scopes.variable_of(operand)
        match variable and variable.fixed_value:
            case tree.Constant(str(text)) if text.isascii():
                return intervals.between(len(text))
        kind = self._kinds[operand]
        return _LENGTH if kind.only(STRING | NIL) or is_closed(kind, NIL) else ALL

    def _name(self, node: tree.Name) -> Interval:
        variable = self._scopes.variables.get(node)
        if variable is None:
            return ALL
        found = self._read(variable)
        for fact in self._guards.known.get(node, ()):
            other = fact.other
            if fact.subject is variable and isinstance(other, tree.Expression):
                may_be_nil = 0 if fact.claim in ("==", "!=") else NIL  # An ordering would fail.
                if self._kinds[other].only(INT | may_be_nil):
                    found = intervals.compared(found, fact.claim, self._value(other))
        return found

    def _binary(self, operator: str, left: tree.Expression, right: tree.Expression) -> Interval:
        if operator in _BIT_OPERATORS:
            a, b = (self._value(each) if self._are_whole(each) else ALL for each in (left, right))
            return intervals.bitwise(operator, a, b)
        if not self._are_whole(left, right):
            return ALL
        return intervals.arithmetic(operator, self._value(left), self._value(right))

    def _library_call(self, node: tree.Call | tree.MethodCall) -> Interval:
        name, arguments = self._inference.library_calls[node], node.arguments
        match name, operands_of(node):
            case "string.byte", [tree.Constant(str(text))] if text:
                return intervals.between(ord(text[0])) if text.isascii() else _RESULTS[name]
            case "string.byte", [text, *_] if self._kinds[text].only(ASCII):
                return ASCII_CODES
        is_plain = isinstance(node, tree.Call) and not any(map(tree.is_spread, arguments))
        if is_plain and self._inference.arguments[node].size == len(arguments) > 0:
            match name, idioms.bare(arguments[0]):
                case "len" | "rawlen", operand:
                    return self._length(operand)
                case "math.floor", tree.Binary("/", left, right) if self._are_whole(left, right):
                    return intervals.floored(self._value(left), self._value(right))
                case "math.min" | "math.max", _ if self._are_whole(*arguments):
                    pick = min if name == "math.min" else max
                    parts = [self._value(each) for each in arguments]
                    if EMPTY in parts:
                        return EMPTY
                    return Interval(*(pick(ends) for ends in zip(*parts, strict=True)))
        return _RESULTS.get(name, ALL)
