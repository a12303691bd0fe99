"""The part of inference that follows a table through the library's functions."""

from collections import defaultdict
from functools import cached_property

from ...syntax import tree
from .. import library
from ..kinds import (
    A_NIL,
    A_TEXT,
    AN_INT,
    ANY,
    FOREIGN_TABLE,
    NEVER,
    NIL,
    OWN_FUNCTION,
    OWN_TABLE,
    TABLE,
    Kind,
    Shape,
    Slot,
    fixed,
    kind_of_constant,
)
from ..narrowing import scalars
from ..quiet import CALLBACKS
from .borrowers import BORROWERS, ENCODING, REORDERING
from .calls import Calls

# These work on any list, the file's or not, without letting it escape.
_LIST_FUNCTIONS = frozenset(
    ["table.append", "table.insert", "table.remove", "table.concat", "table.sort", "len", "rawlen"]
)
_SEARCHES = ("table.contains", "table.indexOf")
# How many results of `table.unpack` are known to be items.
_UNPACKED = 4


class TableCalls(Calls):
    @cached_property
    def _totals(self) -> defaultdict[tree.Call, Slot]:
        """What each `table.reduce` carries from one item to the next."""
        return defaultdict(Slot)

    def _library_call(
        self, name: str, node: tree.Call | tree.MethodCall, arguments: Shape
    ) -> Shape:
        if not isinstance(node, tree.Call) or not arguments.size:
            return super()._library_call(name, node, arguments)
        if name in _LIST_FUNCTIONS:
            follow = self._list_call
        elif self._is_borrowed(name, node, arguments):
            follow = self._borrowing_call
        else:
            return super()._library_call(name, node, arguments)
        self.library_calls[node] = name
        self.operations[node] = self.frame
        return follow(name, node, arguments) or library.results_of(name)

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
                return fixed(scalars.text_from(items.join(rest.at(0)).without(TABLE)))
            case "table.sort":
                items, less = self.load(table, AN_INT, None, present=True), rest.at(0)
                if less.bits & ~OWN_FUNCTION or table.bits & FOREIGN_TABLE:
                    self.escape(items.join(table if table.bits & FOREIGN_TABLE else less))
                self._dispatch(less, fixed(items, items), node)
            case "len" | "rawlen":
                return fixed(AN_INT)
        return None

    def _is_borrowed(self, name: str, node: tree.Call, arguments: Shape) -> bool:
        """Whether the table and any callback are the file's own, so that all can be followed."""
        if arguments.size != len(node.arguments) or arguments.size not in BORROWERS.get(name, ()):
            return False
        table = arguments.at(0).join(arguments.at(1) if name == "table.merge" else NEVER)
        if table.bits & ~(OWN_TABLE | NIL) or any(map(tree.is_spread, node.arguments)):
            return False
        has_callback = name in CALLBACKS and arguments.size > 1
        if has_callback and arguments.at(1).bits & ~OWN_FUNCTION:
            return False
        return not any(map(self.is_escaped, table.tables))

    def _borrowing_call(self, name: str, node: tree.Call, arguments: Shape) -> Shape | None:
        """The results of one of `BORROWERS`, or None for those that it declares."""
        table, callback = arguments.at(0).without(NIL), arguments.present(1)
        items = self.load(table, AN_INT, None, present=True)
        if name == "table.merge":
            self._merge(table, arguments.at(1))
            return fixed(table)
        if name in _SEARCHES:  # Python would compare lists and dicts by their contents.
            self.escape(self.load(table, ANY, None).join(arguments.at(1)).keeping(TABLE))
        elif name not in CALLBACKS:
            self.escape_all(fixed(*arguments.kinds[1:]))
        match name:
            case "table.keys":
                return self._new_list(node, self.keys(table))
            case "table.values" | "table.toArray":
                return self._new_list(node, self.load(table, ANY, None).without(NIL))
            case "table.slice":
                return self._new_list(node, items)
            case "table.map":
                return self._new_list(node, self._called(callback, node, items, AN_INT))
            case "table.filter":
                self._called(callback, node, items, AN_INT)
                return self._new_list(node, items)
            case "table.reduce":
                total = self._totals[node]
                self.write(total, arguments.at(2))
                self.write(total, self._called(callback, node, self.read(total), items))
                return fixed(self.read(total))
            case "sort.min" | "sort.max":
                self._called(callback, node, items)
                return fixed(items.join(A_NIL))
            case "sort.by":
                self._called(callback, node, items, items)
            case "sort.byKey":
                self._called(callback, node, items)
            case "table.unique" | "sort.unique":
                self.escape(items)  # Python's lists and dicts would be compared by their contents.
                return self._new_list(node, items)
            case "table.unpack":
                self.escape(items)  # Results past those that are listed count as unknown.
                return Shape((items,) * _UNPACKED, 0, open=True)
            case "sort.bsearch" | "string.join":
                self.escape(items)
        if name == "string.join":
            return fixed(scalars.text_from(items.join(arguments.at(1))))
        if name in ENCODING:
            return fixed(A_TEXT) if arguments.size == 1 else None
        # A copy is one more table of the same sites.
        return fixed(table) if name in REORDERING or name == "table.copy" else None

    def _merge(self, table: Kind, other: Kind) -> None:
        for site in other.tables:
            site.named.watchers[self.unit] = None
            for name in list(site.named.stored):
                value = self.read(site.fields[name]).without(NIL)
                self.store(table, kind_of_constant(name), name, value)
            computed = self.read(site.by_name).join(self.read(site.by_index)).without(NIL)
            if computed.bits:
                self.store(table, self.read(site.keys), None, computed)

    def _called(self, callback: Kind, node: tree.Call, *given: Kind) -> Kind:
        results = self._dispatch(callback, fixed(*given), node)
        return NEVER if results is None else results.at(0)

    def _new_list(self, node: tree.Call, items: Kind) -> Shape:
        made = self.table_site(node)[1]
        self.store(made, AN_INT, None, items)
        return fixed(made)
