"""The part of inference that follows calls: to this file's functions, and into the library."""

from functools import reduce

from ..syntax import tree
from . import idioms, kinds, library
from .flow import Flow
from .kinds import (
    A_BOOL,
    A_STRING,
    A_TEXT,
    AN_INT,
    ANY,
    ANY_RESULTS,
    BYTES,
    INT,
    NIL,
    NUMBER,
    TABLE,
    Kind,
    Shape,
    TableSite,
    fixed,
)
from .scopes import Frame, Scopes

_AGENT_RESULTS = fixed(Kind(kinds.FOREIGN_TABLE | NIL), ANY)
_PROTECTED_RESULTS = Shape((A_BOOL,), 1, open=True)
_A_PLACE = Kind(INT | NIL)
# These work on a list without letting it escape.
_LIST_FUNCTIONS = frozenset(
    ["table.append", "table.insert", "table.remove", "table.concat", "table.sort", "len", "rawlen"]
)
# These give valid UTF-8 whenever their arguments are.
_KEEPS_CHARACTERS_WHOLE = frozenset(
    ["tostring", "type", "json.encode"]
    + [f"string.{name}" for name in ("upper", "lower", "trim", "rep", "format", "replaceAll")]
)


class Calls(Flow):
    def __init__(self, scopes: Scopes) -> None:
        super().__init__(scopes)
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
        """All values of a call, a tagged form or `...`, or None if it never finishes."""
        if isinstance(node, tree.Call):
            return self._call(node)
        if isinstance(node, tree.MethodCall):
            return self._method_call(node)
        self.escape_operands(*tree.children(node))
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
        if name in _LIST_FUNCTIONS and isinstance(node, tree.Call) and arguments.size:
            self.operations[node] = self.frame
            return self._list_call(name, node, arguments) or declared
        if name == "pcall" and arguments.least and not arguments.at(0).bits & ~kinds.OWN_FUNCTION:
            return self._protected_call(node, arguments)
        self.escape_all(arguments)
        given = reduce(Kind.join, arguments.kinds, ANY if arguments.open else kinds.NEVER)
        text = A_STRING if given.bits & (BYTES | TABLE) else A_TEXT
        if name in _KEEPS_CHARACTERS_WHOLE and declared.size == 1:
            return fixed(text)
        if name == "string.split":
            return fixed(self._split(node, text))
        if name in ("math.min", "math.max", "math.abs"):
            return fixed(Kind(NUMBER if given.bits & kinds.STRING else given.bits & NUMBER))
        if name in ("math.floor", "math.ceil") and isinstance(node, tree.Call):
            exact = not given.bits & kinds.FLOAT or self.is_finite_quotient(node.arguments[0])
            return fixed(AN_INT) if exact else declared
        if name == "string.byte" and arguments.size in (1, 2):
            return fixed(_A_PLACE)
        if name == "string.match":
            return Shape((Kind(kinds.STRING | INT | NIL),), 1, open=True)
        if name == "string.find":
            return Shape((_A_PLACE, _A_PLACE), 1, open=True)
        return _PROTECTED_RESULTS if name in ("pcall", "xpcall") else declared

    def _protected_call(self, node: tree.Node, arguments: Shape) -> Shape:
        function = arguments.at(0)
        for site in function.functions:
            site.counted = True
        passed = Shape(arguments.kinds[1:], arguments.least - 1, arguments.open)
        self.escape_all(self._dispatch(function, passed, node))
        return _PROTECTED_RESULTS

    def is_finite_quotient(self, node: tree.Expression) -> bool:
        """An integer divided by a whole constant that is not 0."""
        match idioms.bare(node):
            case tree.Binary("/", left, tree.Constant(int(divisor))) if divisor:
                return not self.kinds[left].bits & ~(INT | NIL)
        return False

    def _split(self, node: tree.Call | tree.MethodCall, text: Kind) -> Kind:
        separator = library.field_name(node.arguments[-1]) if node.arguments else None
        by_text = separator and self.arguments[node].size == 2
        table = self.table_site(node)[1]
        self.store(table, AN_INT, None, text if by_text else A_STRING)
        return table

    def iterated(self, source: tree.Expression) -> tuple[Kind, Kind] | None:
        """The kinds that a call to one of the library's iterators gives, if they are known."""
        match source:
            case tree.Call(callee, [text, tree.Constant(str(pattern))]) if "()" not in pattern:
                if library.builtin_name(callee, self.scopes) == "string.gmatch":
                    whole = pattern.isascii() and not self.kinds[text].may_be(BYTES)
                    capture = A_TEXT if whole else A_STRING
                    return capture, capture.join(kinds.A_NIL)
        return None

    def _list_call(self, name: str, node: tree.Call, arguments: Shape) -> Shape | None:
        """The results of one of `_LIST_FUNCTIONS`, or None for those that it declares."""
        table, rest = arguments.at(0), fixed(*arguments.kinds[1:])
        match name:
            case "table.append":
                self.store_all(table, rest)
                return fixed(Kind(table.bits & TABLE, frozenset(table.tables)))
            case "table.insert":
                self.escape_all(fixed(*rest.kinds[:-1]))
                self.store_all(table, fixed(arguments.kinds[-1]), NIL * (arguments.least > 2))
            case "table.remove":
                self.escape_all(rest)
                return fixed(self.load(table, AN_INT, None))
            case "table.concat":
                self.escape_all(rest)
                items = self.load(table, AN_INT, None)
                self.escape(items)
                return fixed(A_STRING if items.join(rest.at(0)).bits & BYTES else A_TEXT)
            case "table.sort":
                items, less = self.load(table, AN_INT, None, present=True), rest.at(0)
                if less.bits & ~kinds.OWN_FUNCTION or table.bits & kinds.FOREIGN_TABLE:
                    self.escape(items.join(table if table.bits & kinds.FOREIGN_TABLE else less))
                self._dispatch(less, fixed(items, items), node)
            case "len" | "rawlen":
                return fixed(AN_INT)
        return None
