"""The part of inference that follows calls: to this file's functions, and into the library."""

from ...syntax import tree
from .. import kinds, library
from ..flow import Flow
from ..kinds import (
    A_BOOL,
    A_STRING,
    A_TEXT,
    AN_INT,
    ANY,
    ANY_RESULTS,
    BYTES,
    NIL,
    TABLE,
    Kind,
    Shape,
    TableSite,
    fixed,
)
from ..known.results import Results
from ..narrowing import scalars
from ..narrowing.assumptions import Assumptions, operands_of
from ..narrowing.guards import Guards
from ..scopes import Frame, Scopes

_AGENT_RESULTS = fixed(Kind(kinds.FOREIGN_TABLE | NIL), ANY)
_PROTECTED_RESULTS = Shape((A_BOOL,), 1, open=True)


class Calls(Flow):
    def __init__(
        self, block: tree.Block, scopes: Scopes, guards: Guards, assumptions: Assumptions
    ) -> None:
        super().__init__(scopes)
        self.known = Results(block, scopes)
        self.guards = guards
        self.assumptions = assumptions
        self.library_calls: dict[tree.Call | tree.MethodCall, str] = {}
        # What each `pcall` of one of the file's functions gives if it succeeds.
        self.successes: dict[tree.Node, Shape | None] = {}
        self.kinds: dict[tree.Expression, Kind] = {}
        self.shapes: dict[tree.Expression, Shape | None] = {}
        self.arguments: dict[tree.Call | tree.MethodCall, Shape] = {}
        # What a method call finds in its receiver.
        self.methods: dict[tree.MethodCall, Kind] = {}
        self.tables: dict[tree.Expression, tuple[TableSite, Kind]] = {}
        # The operations that use a possible table without letting it escape, and their frames.
        self.operations: dict[tree.Node, Frame] = {}
        # For each index that is stored to, its statement and the kind of the value.
        self.stores: dict[tree.Index, tuple[tree.Statement, Kind]] = {}
        # The expressions whose results nothing uses.
        self.discarded: set[tree.Expression] = set()

    def value(self, node: tree.Expression) -> Kind:
        raise NotImplementedError

    def escape_operands(self, *operands: tree.Node | None) -> None:
        """Analyse expressions whose values go to unknown code."""
        for operand in operands:
            if isinstance(operand, tree.Expression):
                self.escape(self.value(operand))

    def table_site(self, node: tree.Expression) -> tuple[TableSite, Kind]:
        if node not in self.tables:
            site = TableSite(node)
            self.tables[node] = site, Kind(kinds.OWN_TABLE, frozenset([site]))
        return self.tables[node]

    def store_all(self, table: Kind, values: Shape | None, kept: int = 0) -> None:
        """Add items to a list. A nil among them leaves a hole only if `kept` is NIL."""
        for kind in (*values.kinds, ANY if values.open else kinds.NEVER) if values else ():
            self.store(table, AN_INT, None, kind.without(NIL & ~kept))

    def expanded(self, node: tree.Expression, counted: bool = True) -> Shape | None:
        """All values of a call. They are `counted` where a missing one differs from a nil."""
        self.value(node)
        for site in self.callee(node).functions if counted else ():
            site.counted = True
        return self.shapes[node]

    def callee(self, node: tree.Expression) -> Kind:
        if isinstance(node, tree.MethodCall):
            return self.methods.get(node, ANY)
        return self.kinds[node.callee] if isinstance(node, tree.Call) else ANY

    def values(self, nodes: list[tree.Expression], counted: bool = True) -> Shape | None:
        """The values of a list of expressions, or None if the last one never finishes."""
        found: list[Kind] = []
        for place, node in enumerate(nodes):
            if tree.is_spread(node) and node is not nodes[-1]:
                for later in nodes[place:]:
                    last = tree.expands(later, is_last=later is nodes[-1])
                    self.escape_all(self.expanded(later) if last else fixed(self.value(later)))
                return Shape(tuple(found), len(found), open=True)
            if node is nodes[-1] and tree.may_expand(node):
                tail = self.expanded(node, counted)
                return tail and Shape((*found, *tail.kinds), len(found) + tail.least, tail.open)
            found.append(self.value(node))
        return Shape(tuple(found), len(found))

    def results(self, node: tree.Expression) -> Shape | None:
        """All values of a call or a tagged form, or None if it never finishes."""
        if isinstance(node, tree.Call):
            return self._call(node)
        if isinstance(node, tree.MethodCall):
            return self._method_call(node)
        self.escape_operands(*tree.children(node))
        if type(node) is tree.TaggedString and node.tag == "prompt":
            return fixed(kinds.A_TABLE)
        if library.is_shape(node):
            return fixed(Kind(kinds.FOREIGN))
        if isinstance(node, tree.TaggedBlock) and library.block_fields(node) is not None:
            return library.results_of(library.BLOCK_FUNCTIONS[node.tag])
        return ANY_RESULTS

    def _call(self, node: tree.Call) -> Shape | None:
        callee = self.value(node.callee)
        arguments = self.values(node.arguments)
        if arguments is None:
            return None
        self.arguments[node] = arguments
        if (known := self.known.results_of(node)) is not None:
            self.escape_all(arguments)
            return known
        name = library.builtin_name(node.callee, self.scopes)
        if name is not None:
            return self._library_call(name, node, arguments)
        variable = self.scopes.variable_of(node.callee)
        if variable is not None and library.is_plain_agent(variable.fixed_value):
            self.escape_all(arguments)
            return _AGENT_RESULTS
        return self._dispatch(callee, arguments, node)

    def _method_call(self, node: tree.MethodCall) -> Shape | None:
        receiver = self.value(node.receiver)
        self.operations[node] = self.frame
        self.library_calls.pop(node, None)
        self.assumptions.made.discard(node)
        rest = self.values(node.arguments)
        callee = self.methods[node] = self.load(receiver, A_TEXT, node.name)
        if rest is None:
            return None
        arguments = self.arguments[node] = Shape((receiver, *rest.kinds), rest.least + 1, rest.open)
        if receiver.only(kinds.STRING | NIL) and library.has_member("string", node.name):
            return self._library_call(f"string.{node.name}", node, arguments)
        return self._dispatch(callee, arguments, node)

    def _dispatch(self, callee: Kind, arguments: Shape, node: tree.Node) -> Shape | None:
        found = None
        if callee.bits & (TABLE | kinds.FOREIGN):
            self.escape(Kind(0, frozenset(callee.tables)))
            self.escape_all(arguments)
            found = ANY_RESULTS
        for site in callee.functions:
            results = self.enter(site, arguments, node)
            found = found.join(results) if found and results else found or results
        return found

    def _library_call(
        self, name: str, node: tree.Call | tree.MethodCall, arguments: Shape
    ) -> Shape:
        declared = library.results_of(name)
        self.library_calls[node] = name
        self.successes.pop(node, None)
        if name == "pcall" and arguments.least and not arguments.at(0).bits & ~kinds.OWN_FUNCTION:
            return self._protected_call(node, arguments)
        self.escape_all(self._given_away(name, node, arguments))
        if name == "string.split":
            return fixed(self._split(node, scalars.text_from(scalars.all_of(arguments))))
        if found := self._assumed(name, node, arguments):
            return fixed(found)
        if results := scalars.results_of(name, operands_of(node), arguments):
            return results
        return _PROTECTED_RESULTS if name in ("pcall", "xpcall") else declared

    def _given_away(self, name: str, node: tree.Expression, arguments: Shape) -> Shape:
        """The arguments of a library call, but for one of which only the truth or type matters."""
        if name == "assert" and node in self.discarded:
            return fixed(*arguments.kinds[1:])
        tested = self.guards.type_tests.get(node)
        # An instance of a Python class can be told from a scalar, but not from a function.
        is_unclear = tested == TABLE and arguments.at(0).bits & ~(kinds.SCALAR | TABLE)
        return arguments if tested is None or is_unclear else fixed()

    def _protected_call(self, node: tree.Node, arguments: Shape) -> Shape:
        function = arguments.at(0)
        for site in function.functions:
            site.counted = True
        passed = Shape(arguments.kinds[1:], arguments.least - 1, arguments.open)
        results = self._dispatch(function, passed, node)
        self.successes[node] = results and Shape(
            (A_BOOL, *results.kinds), results.least + 1, results.open
        )
        first, *rest = results.kinds if results and results.kinds else [ANY]
        return Shape((A_BOOL, ANY.join(first), *rest), 1, open=True)

    def _assumed(self, name: str, node: tree.Call | tree.MethodCall, given: Shape) -> Kind | None:
        """The result of a call, if its arguments are in the range that `Checks` will look for."""
        operands, assume = operands_of(node), self.assumptions.make
        is_plain = given.size == len(operands) and not any(map(tree.is_spread, operands))
        match name:
            case "math.floor" | "math.ceil":
                bits = scalars.all_of(given).bits
                is_computed = is_plain and given.size == 1 and type(operands[0]) is not tree.Name
                if assume(node, is_computed and bits == kinds.FLOAT):
                    return AN_INT
                return None if bits & (kinds.FLOAT | kinds.STRING) else AN_INT
            case "string.byte":
                is_guarded = is_plain and given.size == 2 and node in self.guards.below_end
                return AN_INT if assume(node, is_guarded) else None
            case "string.char":
                return kinds.AN_ASCII if assume(node, is_plain) else None
        return None

    def _split(self, node: tree.Call | tree.MethodCall, text: Kind) -> Kind:
        separator = library.field_name(node.arguments[-1]) if node.arguments else None
        by_text = separator and self.arguments[node].size == 2
        table = self.table_site(node)[1]
        self.store(table, AN_INT, None, text if by_text or text == kinds.AN_ASCII else A_STRING)
        return table

    def iterated(self, source: tree.Expression) -> tuple[Kind, Kind] | None:
        """The kinds that a walk of a library's list or iterator gives, if they are known."""
        if item := self.known.each_of(source):
            return AN_INT, item.kind
        if not isinstance(source, (tree.Call, tree.MethodCall)):
            return None
        match self.library_calls.get(source), operands_of(source):
            case "string.gmatch", [text, tree.Constant(str(pattern))] if "()" not in pattern:
                if not tree.is_spread(text):
                    whole = pattern.isascii() and not self.kinds[text].may_be(BYTES)
                    capture = (scalars.text_from if whole else scalars.cut_from)(self.kinds[text])
                    has_second = (library.capture_count(pattern) or 0) > 1
                    return capture, capture if has_second else capture.join(kinds.A_NIL)
        return None
