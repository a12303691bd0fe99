"""Infers the kinds of every expression of a file, whatever path a run takes.

The file is a closed world but for what escapes it. An escaped function may get any argument, and
an escaped table may hold anything and have a metatable.
"""

from collections.abc import Sequence

from ..syntax import tree
from . import idioms, kinds, library
from .kinds import (
    A_BOOL,
    AN_INT,
    ANY,
    BOOL,
    FLOAT,
    INT,
    NIL,
    NUMBER,
    STRING,
    TABLE,
    FunctionSite,
    Kind,
    fixed,
)
from .narrowing import scalars
from .narrowing.assumptions import Assumptions, least_length, meets_no_table
from .narrowing.guards import Guards
from .objects.classes import Classes
from .objects.operators import Operators
from .purity import is_closed
from .scopes import Scopes, Variable
from .twins.nodes import KindTest, Narrowed

_BIT_OPERATORS = frozenset(["&", "|", "^", "&^", "<<", ">>"])
_ORDERINGS = frozenset(["<", "<=", ">", ">="])
_PRESENT = ANY.without(NIL)


class Inference(Operators):
    """`refuted` has the loops and expressions of which nothing may be assumed. None is all."""

    def __init__(
        self,
        block: tree.Block,
        scopes: Scopes,
        guards: Guards,
        exports_all: bool,
        refuted: set[tree.Node] | None,
        classes: Classes,
    ) -> None:
        super().__init__(block, scopes, guards, Assumptions(refuted), classes)
        self.functions = {node: FunctionSite(node, at) for node, at in scopes.frames.items()}
        self.counters: dict[tree.For, idioms.Counter | None] = {}
        # Each index that is assumed to be within its list, with the loop that would prove it.
        self.in_bounds: dict[tree.Index, tree.For] = {}
        # The block that holds each loop and each declared value, unless it has labels.
        self.block_of: dict[tree.Node, tree.Block] = {}
        self._note_places(block)
        # The indexes under which nil may have been stored.
        self.clearable: set[tree.Index] = set()
        self._refuted = refuted
        # For a later result of `pcall` or of a match: the test of the first that means success,
        # and its kind then.
        self._on_success: dict[Variable, tuple[str, Variable, kinds.Slot]] = {}
        # The enclosing loops that count over a list, each with its counter and that list.
        self._walks: list[tuple[tree.For, Variable, tree.Name]] = []
        if exports_all:
            self.known.leak((variable,) for variable in scopes.top_level.values())
        for variable in scopes.top_level.values():
            if variable.starts_predefined:
                self.write(self.slots[variable], ANY)
        self.queue |= dict.fromkeys([*block.statements, *reversed(self.functions)])
        self._settle()
        while self._open_to_python(exports_all):
            self._settle()

    def _settle(self) -> None:
        while self.queue:
            self.unit = unit = self.queue.popitem(last=False)[0]
            if isinstance(unit, tree.Function):
                self.frame = self.scopes.frames[unit]
                if unit.rest:
                    self.kinds[unit.rest] = self._list_of_surplus(unit.rest)
                    self._bind(unit.rest, self.kinds[unit.rest])
                self._block(unit.body)
                if not idioms.is_terminal(unit.body, self.scopes):
                    self.leave(self.functions[unit], fixed())
            else:
                self.frame = self.scopes.root
                self._statement(unit)

    def _list_of_surplus(self, node: tree.Expression) -> Kind:
        assert self.frame.function is not None
        table = self.table_site(node)[1]
        self.store(
            table, AN_INT, None, self.read(self.functions[self.frame.function].surplus.items)
        )
        return table

    def _open_to_python(self, exports_all: bool) -> bool:
        """Let what the file never uses escape, since it is meant for Python. True if any did."""
        exported = self.scopes.top_level.values()
        classes = (self.tables[each][0] for each in self.classes.of_literal)
        methods = {site for each in classes for site in each.values.kind.functions}
        sites = {site for site in self.functions.values() if not site.is_called} - methods | {
            site
            for variable in exported
            if exports_all or not variable.reads
            for site in self.slots[variable].kind.sites
        }
        twins = {site for node, site in self.functions.items() if node.is_twin}
        closed = frozenset(site for site in sites - twins if not site.escaped)
        self.escape(Kind(0, closed))
        return bool(closed)

    def value(self, node: tree.Expression) -> Kind:
        match node:
            case tree.Name():
                kind = self._name(node)
            case tree.Constant():
                kind = kinds.kind_of_constant(node.value)
            case tree.Binary():
                kind = self._binary(node)
            case tree.Index():
                kind = self._index(node)
                kind = self.known.kind_of(node) or kind
            case tree.Unary():
                kind = self._unary(node)
            case tree.Parenthesized(inner):
                kind = self.value(inner)
            case tree.TableLiteral():
                kind = self._table(node)
            case tree.Function():
                kind = Kind(kinds.OWN_FUNCTION, frozenset([self.functions[node]]))
            case tree.Interpolation(texts, holes):
                kind = self._text([*map(kinds.kind_of_constant, texts), *map(self.value, holes)])
            case tree.Concat():
                parts = [self.value(part) for part in node.parts]
                text = self._text(parts)
                kind = ANY if any(part.bits & TABLE for part in parts) else text
            case tree.MakeChannel() | tree.Receive():
                self.escape_operands(*tree.children(node))
                kind = ANY if isinstance(node, tree.Receive) else Kind(kinds.FOREIGN)
            case KindTest(name, bits) | Narrowed(name, bits):
                self.value(name)
                kind = Kind(bits) if type(node) is Narrowed else A_BOOL
            case _:
                function = self.frame.function if type(node) is tree.Varargs else None
                results = self.varargs(self.functions[function]) if function else self.results(node)
                self.shapes[node] = results
                kind = kinds.NEVER if results is None else results.at(0)
        self.kinds[node] = kind
        return kind

    def _name(self, node: tree.Name) -> Kind:
        variable = self.scopes.variables.get(node)
        if variable is not None:
            return self._narrowed(node, variable)
        is_table = node.name == "arg" or library.standard_module(node, self.scopes)
        return kinds.A_TABLE if is_table else ANY

    def _narrowed(self, node: tree.Name, variable: Variable) -> Kind:
        """The kind of a variable, less what the tests before this read have ruled out."""
        slot = self.slots[variable]
        if variable in self._on_success:
            claim, first, on_success = self._on_success[variable]
            if claim == "true" and self.guards.holds("false", first, node):
                return ANY  # What `pcall` caught has escaped.
            slot = on_success if self.guards.holds(claim, first, node) else slot
        kind = self.read(slot)
        if node in self.guards.tested_types:
            kind = kind.keeping(self.guards.tested_types[node])
        is_present = kind.may_be(NIL) and meets_no_table(self.guards.present.get(node), self.kinds)
        return kind.without(NIL) if self.assumptions.make(node, is_present) else kind

    def _text(self, parts: list[Kind]) -> Kind:
        """The parts joined as text. A table among them escapes, since a metamethod may run."""
        for part in parts:
            self.escape(part)
        return scalars.text_from(scalars.all_of(fixed(*parts)))

    def _arithmetic(self, operator: str, left: Kind, right: Kind) -> Kind:
        if (left.bits | right.bits) & TABLE:
            self.escape(left.join(right))
            return ANY
        if not (left.may_be(NUMBER | STRING) and right.may_be(NUMBER | STRING)):
            return kinds.NEVER
        if operator in ("/", "**"):
            return Kind(FLOAT)
        whole = left.bits & (INT | STRING) and right.bits & (INT | STRING)
        fractional = (left.bits | right.bits) & (FLOAT | STRING)
        return Kind((INT if whole else 0) | (FLOAT if fractional else 0))

    def _unary(self, node: tree.Unary) -> Kind:
        operand = self.value(node.operand)
        if node.operator == "-":
            return self.negated(node) or self._arithmetic("-", operand, AN_INT)
        if node.operator == "#":
            self.operations[node] = self.frame
        elif node.operator == "^":
            self.escape(operand)
        return A_BOOL if node.operator == "!" else AN_INT

    def _binary(self, node: tree.Binary) -> Kind:
        operator, left, right = node.operator, self.value(node.left), self.value(node.right)
        if operator == "&&":
            return Kind(left.bits & (NIL | BOOL)).join(right)
        if operator == "||":
            return self._truthy_part(node.left).join(right)
        if operator in ("==", "!="):
            if left.bits & TABLE and right.bits & TABLE:
                self.compare_tables(node, left, right)
            return A_BOOL
        if result := self.overloaded(node, operator, left, node.right):
            return result
        if operator in _ORDERINGS or operator in _BIT_OPERATORS:
            self.escape(left.join(right))
            return A_BOOL if operator in _ORDERINGS else AN_INT
        return self._arithmetic(operator, left, right)

    def _truthy_part(self, node: tree.Expression) -> Kind:
        node = idioms.bare(node)
        if type(node) is tree.Binary and node.operator == "&&":
            return self._truthy_part(node.right)
        return self.kinds[node].without(NIL)

    def _index(self, node: tree.Index) -> Kind:
        container, key = self.value(node.container), self.value(node.key)
        if (name := library.builtin_name(node, self.scopes)) is not None:
            return library.kind_of_builtin(name)
        self.operations[node] = self.frame
        present = self._assume_entry(node) or (
            not key.bits & ~INT and idioms.wrapped_place(node, self.scopes) is not None
        )
        found = self.load(container, key, library.field_name(node.key), present)
        return found.without(NIL) if node in self.assumptions.made else found

    def _assume_entry(self, node: tree.Index) -> bool:
        """Whether the table is assumed to hold something under this key."""
        if self._assume_in_bounds(node):
            return True
        container, key = self.kinds[node.container], self.kinds[node.key]
        name, tables = library.field_name(node.key), container.tables
        is_tested = meets_no_table(self.guards.present.get(node), self.kinds)
        is_place = not key.bits & ~INT
        is_plausible = not key.bits & ~(INT | STRING) and (
            is_tested or (is_place and (node in self.guards.below_end or least_length(tables) > 0))
        )
        is_plausible = is_plausible and not all(name in site.given for site in tables)
        if is_plausible and self.load(container, key, name, True).may_be(NIL):
            self.clearable.add(node)
            is_plausible = is_tested and is_place and is_closed(container, NIL)
        return self.assumptions.make(node, is_plausible)

    def _assume_in_bounds(self, node: tree.Index) -> bool:
        counted = self.scopes.variable_of(node.key)
        for loop, counter, walked in self._walks:
            if counted is counter and idioms.same_place(walked, node.container, self.scopes):
                self.in_bounds[node] = loop
                return True
        return False

    def _table(self, node: tree.TableLiteral) -> Kind:
        if idioms.is_list_of_varargs(node):
            self.kinds[node.fields[0].value], self.shapes[node.fields[0].value] = (
                ANY,
                kinds.ANY_RESULTS,
            )
            return self._list_of_surplus(node)
        site, table = self.table_site(node)
        for field in node.fields:
            if field.key is not None:
                name = library.field_name(field.key)
                self.store(table, self.value(field.key), name, self.value(field.value))
                site.given |= set() if name is None else {name}
            elif tree.expands(field.value, is_last=field is node.fields[-1]):
                self.store_all(table, self.expanded(field.value), NIL)
            else:
                self.store(table, AN_INT, None, self.value(field.value))
        return table

    def _note_places(self, block: tree.Block) -> None:
        if not any(type(statement) is tree.Label for statement in block.statements):
            for statement in block.statements:
                if type(statement) is tree.For:
                    self.block_of[statement] = block
                elif type(statement) is tree.Declare:
                    self.block_of.update(dict.fromkeys(statement.values, block))

    def _block(self, block: tree.Block | None) -> None:
        if block is not None:
            self._note_places(block)
            for statement in block.statements:
                self._statement(statement)

    def _statement(self, node: tree.Node | None) -> None:
        match node:
            case tree.Declare(targets, values) | tree.Assign(targets, values):
                self._assign(node, targets, values)
                if isinstance(node, tree.Declare) and len(values) == 1 < len(targets):
                    self._note_success(node.names, values[0])
            case tree.Perform(expression):
                self.discarded.add(expression)
                self.value(expression)
            case tree.Update(target, operator, value):
                old, operand = self.value(target), self.value(value)
                kind = self.overloaded(node, operator, old, value)
                self._store(target, kind or self._arithmetic(operator, old, operand), node)
            case tree.If(branches, otherwise):
                for branch in branches:
                    self.value(branch.condition)
                    self._block(branch.body)
                self._block(otherwise)
            case tree.For():
                self._for(node)
            case tree.ForRange():
                self._range(node)
            case tree.Return():
                self._return(node)
            case tree.DeclareFunction(name, function):
                self._bind(name, self.value(function))
            case tree.Import(name):
                self._bind(name, ANY)
            case tree.Defer(call) | tree.Go(call):
                self.escape_operands(call.callee if isinstance(call, tree.Call) else call.receiver)
                self.escape_all(self.values(call.arguments))
            case tree.Send(channel, value):
                self.escape_operands(channel, value)
            case tree.Select():
                self._select(node)

    def _bind(self, name: tree.Name, kind: Kind) -> None:
        self.write(self.slots[self.scopes.variables[name]], kind)

    def _assign(
        self, node: tree.Statement, targets: Sequence[tree.Target], values: list[tree.Expression]
    ) -> None:
        if len(targets) == 2 and len(values) == 1 and type(values[0]) is tree.Receive:
            shape: kinds.Shape | None = fixed(self.value(values[0]), A_BOOL)
        else:
            shape = self.values(values, counted=False)
        if idioms.is_pop(node, self.scopes):
            shape = None  # Its nil removes an item, and is not stored.
        if idioms.is_self_append(node, self.scopes):
            self.discarded.add(values[0])
        for place, target in enumerate(targets):
            if isinstance(target, tree.Index):
                self.value(target.container)
                self.value(target.key)
                self._assume_entry(target)
            self._store(target, kinds.NEVER if shape is None else shape.at(place), node)

    def _note_success(self, names: list[tree.Name], call: tree.Expression) -> None:
        first, *others = (self.scopes.variables[name] for name in names)
        shape = self.shapes.get(call)
        if not isinstance(call, tree.Call) or shape is None:
            return
        name = self.library_calls.get(call)
        if name in ("string.match", "string.find"):
            found = tuple(kind.without(NIL) for kind in shape.kinds)
            claim, shape = "present", shape._replace(kinds=found, least=len(found))
        elif name == "pcall":
            claim, shape = "true", self.successes.get(call, shape)
        else:
            return
        for place, variable in enumerate(others, 1):
            if not any(each.writes or each.starts_predefined for each in (first, variable)):
                slot = self._on_success.setdefault(variable, (claim, first, kinds.Slot()))[2]
                self.write(slot, kinds.NEVER if shape is None else shape.at(place))

    def _store(self, target: tree.Target, kind: Kind, statement: tree.Statement) -> None:
        if isinstance(target, tree.Name):
            return self._bind(target, kind)
        self.stores[target] = (statement, kind)
        self.operations[target] = self.frame
        container, key = self.kinds[target.container], self.kinds[target.key]
        return self.store(container, key, library.field_name(target.key), kind)

    def _for(self, node: tree.For) -> None:
        if node not in self.counters:
            self.counters[node] = idioms.counter_of(node, self.scopes)
        counter = self.counters[node]
        self._statement(node.init)
        self._statement(node.post)
        if node.condition:
            self.value(node.condition)
        is_open = self._refuted is not None and node not in self._refuted
        walked = counter and is_open and idioms.walked_list(counter, self.scopes)
        depth = len(self._walks)
        if counter and walked:
            self._walks.append((node, counter.variable, walked))
        self._block(node.body)
        del self._walks[depth:]

    def _range(self, node: tree.ForRange) -> None:
        how, walked = idioms.walk_of(node, self.scopes)
        source = self.value(walked)
        self.operations[node] = self.frame
        shape = self.shapes.get(walked)
        has_state = shape is not None and (shape.open or len(shape.kinds) > 1)
        is_closure = how == "range" and source.only(kinds.OWN_FUNCTION) and not has_state
        if source.may_be(kinds.OWN_FUNCTION | kinds.FOREIGN) and has_state:
            self.escape_all(self.expanded(walked))  # An iterator gets its state and control value.
        if how == "ipairs":
            key, value = AN_INT, self.load(source, AN_INT, None).without(NIL)
        else:
            key, value = self.keys(source), self.load(source, ANY, None).without(NIL)
            if is_closure:
                results = self._dispatch(source, fixed(), node) or fixed(kinds.NEVER, kinds.NEVER)
                key, value = results.at(0).without(NIL), results.at(1)
            elif source.bits & ~(kinds.OWN_TABLE | NIL) or any(map(self.is_escaped, source.sites)):
                self.escape(source)
                key, value = self.iterated(walked) or (_PRESENT, ANY)
        self._bind(node.key, key)
        if node.value:
            self._bind(node.value, value)
        self._block(node.body)

    def _return(self, node: tree.Return) -> None:
        shape = self.values(node.values)
        if self.frame.function is None:
            self.escape_all(shape)
        elif shape is not None:
            self.leave(self.functions[self.frame.function], shape)

    def _select(self, node: tree.Select) -> None:
        for case in node.cases:
            self.escape_operands(case.channel, case.value)
            for name, kind in zip(case.names, (ANY, A_BOOL), strict=False):
                self._bind(name, kind)
            self._block(case.body)
        self._block(node.default)
