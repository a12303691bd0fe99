"""Representation selection: which tables that never escape can be a Python list or dict."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntFlag

from ..syntax import tree
from . import idioms, library
from .bounds import Bounds
from .building import Building, container_of
from .calling import borrowers
from .graph import on_cycles, reachable
from .inference import Inference
from .kinds import BOOL, FOREIGN_TABLE, INT, NEVER, NIL, NUMBER, STRING, Kind, TableSite
from .purity import Purity, is_closed


class Form(IntFlag):
    """How a table is represented. The lowest allowed flag is chosen; with none, it is a `Table`."""

    TABLE = 0
    LIST = 1
    DICT = 2
    ARRAY = 4
    OBJECT = 8  # A Python class or an instance of one, which `objects` chooses afterwards.


_ALL = Form.LIST | Form.DICT | Form.ARRAY
_SEQUENCES = Form.LIST | Form.ARRAY


@dataclass(eq=False)
class Family:
    """Allocation sites that may reach the same operation, and so must share one form."""

    sites: list[TableSite]
    form: Form = Form.TABLE
    operations: list[tree.Node] = field(default_factory=list)
    keys: Kind = NEVER
    values: Kind = NEVER
    walked: bool = False  # By a `range` loop, by the library, or as JSON.
    encoded: bool = False  # As JSON, by itself or inside another table.
    shrinks: bool = False  # By `table.remove` or a store of nil.
    has_holes: bool = False  # Whether nil may be stored at a place before the last.
    # Whether a store under a computed key may remove a field.
    loses_keys: bool = False

    def always_has(self, name: str | None) -> bool:
        """Whether `d[name]` cannot raise KeyError. If no loop walks `d`, nil is stored as None."""
        if name is None or self.loses_keys:
            return False
        return all(
            name in site.given and not (self.walked and site.fields[name].kind.may_be(NIL))
            for site in self.sites
        )


class Tables:
    def __init__(self, inference: Inference, purity: Purity, bounds: Bounds) -> None:
        self._bounds = bounds
        self.building = Building(inference)
        self._inference = inference
        self._purity = purity
        self._kinds = inference.kinds
        self._scopes = inference.scopes
        self._families = {site: Family([site]) for site, _ in inference.tables.values()}
        touched = [(each, container_of(each, inference)) for each in inference.operations]
        for _, container in touched:
            self._unite(self._kinds[container].tables)
        for call, name in inference.library_calls.items():
            if name == "table.merge" and call in inference.operations:
                self._unite([site for each in call.arguments for site in self._kinds[each].tables])
        for operation, container in touched:
            if family := self.family(container):
                family.operations.append(operation)
        self._unfit_for_json: set[Family] = set()
        self._note_encoded()
        for family in dict.fromkeys(self._families.values()):
            self._choose(family)

    def family(self, node: tree.Expression) -> Family | None:
        sites = self._kinds[node].tables
        return self._families[sites[0]] if sites else None

    def family_of(self, site: TableSite) -> Family:
        return self._families[site]

    def form(self, container: tree.Expression) -> Form:
        """The form of a literal, or of the table in an operation."""
        family = self.family(container)
        return Form.TABLE if family is None else family.form

    def _unite(self, sites: list[TableSite]) -> None:
        for site in sites[1:]:
            kept, other = self._families[sites[0]], self._families[site]
            if kept is not other:
                if len(kept.sites) < len(other.sites):
                    kept, other = other, kept
                kept.sites += other.sites
                self._families.update(dict.fromkeys(other.sites, kept))

    def held_by(self, family: Family) -> list[Family]:
        return [self._families[each] for site in family.sites for each in site.values.kind.tables]

    def _note_encoded(self) -> None:
        """Only a `Table` measures the depth of JSON, so a table of unbounded depth stays one."""
        calls = self._inference.library_calls.items()
        encodings = [call for call, name in calls if name in borrowers.ENCODING and call.arguments]
        given = [site for call in encodings for site in self._kinds[call.arguments[0]].tables]
        encoded = reachable(map(self.family_of, given), self.held_by)
        holders: defaultdict[Family, list[Family]] = defaultdict(list)
        unbounded = on_cycles(encoded, self.held_by)
        for family in encoded:
            family.encoded = True
            for held in self.held_by(family):
                holders[held].append(family)
            if any(at.escaped or at.values.kind.may_be(FOREIGN_TABLE) for at in family.sites):
                unbounded.add(family)
        self._unfit_for_json = reachable(unbounded, holders.__getitem__)

    def _choose(self, family: Family) -> None:
        for site in family.sites:
            family.keys = family.keys.join(Kind(site.keys.kind.bits))
            family.values = family.values.join(Kind(site.values.kind.bits))
        if any(site.escaped for site in family.sites):
            return
        family.walked = family.encoded or any(map(self._walks, family.operations))
        family.shrinks = any(map(self.removes, family.operations))
        is_given = not all(type(site.node) is tree.TableLiteral for site in family.sites)
        family.has_holes = any(map(self._may_make_hole, family.operations))
        family.has_holes |= is_given and family.values.may_be(NIL)
        family.loses_keys = any(map(self._may_clear_field, family.operations))
        allowed = self._allowed_by_json(family) if family.encoded else _ALL
        for site in family.sites:
            allowed &= self._allowed_by_literal(site.node, family)
        once_built = allowed & Form.DICT
        for operation in family.operations:
            fitting = self._allowed_by(operation, family) if allowed or once_built else allowed
            allowed &= fitting
            if once_built and (
                type(operation) is tree.Index or not self.building.is_early(operation)
            ):
                once_built &= fitting
        if Form.LIST not in allowed:  # A dict's size is its length, while it has no gap.
            allowed |= once_built
        # A dict is quicker than a list whose bounds have to be checked.
        indexes = [each for each in family.operations if isinstance(each, tree.Index)]
        proofs = (self.is_within, self.is_wrapped, self._bounds.is_filling)
        unproven = not all(any(proves(each) for proves in proofs) for each in indexes)
        made_as_record = not getattr(family.sites[0].node, "is_list", True)
        wants_dict = Form.DICT in allowed and (unproven or (made_as_record and not indexes))
        family.form = Form.DICT if wants_dict else allowed & -allowed

    def _walks(self, operation: tree.Node) -> bool:
        if isinstance(operation, tree.Call):
            return self._inference.library_calls[operation] in borrowers.OVER_ENTRIES
        return type(operation) is tree.ForRange

    def removes(self, operation: tree.Node) -> bool:
        if isinstance(operation, tree.Call):
            return library.builtin_name(operation.callee, self._scopes) == "table.remove"
        stores = self._inference.stores
        is_pop = operation in stores and idioms.is_pop(stores[operation][0], self._scopes)
        return is_pop or self._may_make_hole(operation)

    def _may_make_hole(self, operation: tree.Node) -> bool:
        if not isinstance(operation, tree.Index) or not self._may_clear_computed_key(operation):
            return False
        return not self.is_push(self._inference.stores[operation][0])

    def _may_clear_computed_key(self, operation: tree.Node) -> bool:
        stores = self._inference.stores
        if not isinstance(operation, tree.Index) or operation not in stores:
            return False
        return library.field_name(operation.key) is None and stores[operation][1].may_be(NIL)

    def _may_clear_field(self, operation: tree.Node) -> bool:
        is_named = type(operation) is tree.Index and self._kinds[operation.key].may_be(STRING)
        return is_named and self._may_clear_computed_key(operation)

    def is_within(self, node: tree.Index) -> bool:
        """Whether the index is proven to be in bounds."""
        family = self.family(node.container)
        filled = family is not None and not family.shrinks and self._bounds.is_within_fill(node)
        has_entry = node in self._inference.assumptions.made and self._kinds[node.key].only(INT)
        return filled or has_entry or node in self._inference.in_bounds

    def is_wrapped(self, node: tree.Index) -> bool:
        """Whether this is `t[n % #t + 1]` for an integer `n`, which is always in bounds."""
        place = idioms.wrapped_place(node, self._scopes)
        return place is not None and self._kinds[place].only(INT)

    def _allowed_by_json(self, family: Family) -> Form:
        """An empty table is written as `[]` or `{}`, going by how it was made."""
        if family in self._unfit_for_json:
            return Form.TABLE
        as_list = [getattr(site.node, "is_list", True) for site in family.sites]
        if not any(as_list) and not family.keys.bits & ~STRING:
            return Form.DICT
        if family.has_holes:
            return Form.TABLE
        is_never_empty = not family.shrinks and all(site.least_length for site in family.sites)
        return Form.LIST if all(as_list) or is_never_empty else Form.TABLE

    def _allowed_by_literal(self, node: tree.Expression, family: Family) -> Form:
        if not isinstance(node, tree.TableLiteral):  # A list from the library, or of arguments.
            return _SEQUENCES
        if not node.fields:
            return _ALL
        if idioms.is_list_of_varargs(node):
            return Form.ARRAY if family.values.may_be(NIL) else _SEQUENCES
        has_nil = any(self._kinds[each.value].may_be(NIL) for each in node.fields)
        if all(each.key is None for each in node.fields):
            expanding = [each.value for each in node.fields if tree.is_spread(each.value)]
            shape = self._inference.shapes.get(node.fields[-1].value)
            irregular = has_nil or expanding or (shape is not None and shape.size != 1)
            return Form.ARRAY if irregular else _SEQUENCES
        keys = [each.key for each in node.fields]
        are_numbers = all(key is not None and self._kinds[key].only(INT) for key in keys)
        distinct = {key.value for key in keys if type(key) is tree.Constant}
        plain = len(keys) in (1, len(distinct)) and all(self._is_plain_key(key) for key in keys)
        as_dict = Form.DICT if plain and not (has_nil and family.walked) else Form.TABLE
        return as_dict | Form.ARRAY if plain and are_numbers and not has_nil else as_dict

    def _is_plain_key(self, key: tree.Expression | None) -> bool:
        return key is not None and self._kinds[key].only(STRING | INT)

    def _allowed_by(self, operation: tree.Node, family: Family) -> Form:
        container = self._kinds[container_of(operation, self._inference)]
        if not is_closed(container, NIL):
            return Form.TABLE
        certain = not container.may_be(NIL)
        match operation:
            case tree.Index():
                return self._allowed_by_index(operation, family, certain)
            case tree.Unary():
                return _SEQUENCES
            case tree.MethodCall():
                return Form.DICT
            case tree.ForRange():
                return self._allowed_by_walk(operation, family)
        assert isinstance(operation, tree.Call)
        if (name := self._inference.library_calls[operation]) in borrowers.BORROWERS:
            return self._allowed_by_borrower(name, operation, family)
        # A nil in place of an Array is refused before the other arguments are evaluated.
        may_test_first = certain or all(map(self._purity.is_inert, operation.arguments[1:]))
        return self._allowed_by_call(operation) & (_ALL if may_test_first else Form.LIST)

    def _allowed_by_borrower(self, name: str, call: tree.Call, family: Family) -> Form:
        """The library sees a list or a dict through a view, and an Array as a copy."""
        if name in borrowers.ENCODING or name == "table.copy":
            return _ALL
        if name == "table.merge":
            are_certain = not any(self._kinds[each].may_be(NIL) for each in call.arguments)
            return Form.DICT if are_certain and not family.keys.bits & ~STRING else Form.TABLE
        # The copy is made before the other arguments are evaluated.
        may_copy = all(map(self._purity.is_inert, call.arguments[1:]))
        sequences = _SEQUENCES if may_copy else Form.LIST
        if name in borrowers.OVER_ENTRIES:
            is_record = not family.keys.bits & ~STRING
            return sequences | Form.DICT if is_record or name == "table.count" else sequences
        if name == "table.slice":
            table, *ends = (self._kinds[each] for each in call.arguments)
            is_plain = not table.may_be(NIL) and all(end.only(INT) for end in ends)
            return _SEQUENCES if is_plain else Form.LIST
        return sequences if name in borrowers.OVER_ITEMS else Form.LIST

    def _allowed_by_walk(self, loop: tree.ForRange, family: Family) -> Form:
        in_order = idioms.walk_of(loop, self._scopes)[0] == "ipairs"
        return _SEQUENCES if in_order or family.keys.bits & ~STRING else _ALL

    def _allowed_by_call(self, call: tree.Call) -> Form:
        name = library.builtin_name(call.callee, self._scopes)
        arguments = self._inference.arguments[call]
        if arguments.size != len(call.arguments) or tree.is_spread(call.arguments[0]):
            return Form.TABLE
        match name, arguments.size:
            case ("table.append" | "table.insert", 2) | ("table.sort", 1 | 2):
                dropped = call in self._inference.discarded
                return _SEQUENCES if dropped else Form.TABLE
            case "table.insert", 3:
                return Form.TABLE if arguments.at(2).may_be(NIL) else Form.LIST
            case "table.remove", 2:
                return Form.LIST
            case "table.remove" | "len" | "rawlen", 1:
                return _SEQUENCES
            case "table.concat", 1 | 2 if all(map(self._purity.is_inert, call.arguments[1:])):
                return _SEQUENCES
        return Form.LIST if name == "table.concat" else Form.TABLE

    def _allowed_by_index(self, node: tree.Index, family: Family, certain: bool) -> Form:
        key, name = self._kinds[node.key], library.field_name(node.key)
        allowed = _ALL if name is None else Form.DICT
        if key.may_be(BOOL):  # Python would take true for 1.
            allowed &= Form.LIST if family.keys.may_be(NUMBER) else Form.LIST | Form.DICT
        if not certain and not self._purity.is_inert(node.key):
            allowed &= ~Form.DICT
        if node not in self._inference.stores:
            return allowed
        statement, value = self._inference.stores[node]
        if key.bits & ~(NUMBER | NIL):
            allowed &= Form.DICT if not key.bits & ~(STRING | NUMBER | NIL) else Form.TABLE
        if idioms.is_pop(statement, self._scopes):
            return allowed if certain and self._purity.is_inert(node.container) else Form.TABLE
        if self.is_push(statement):
            return allowed
        leaves_no_gap = self.is_within(node) or idioms.is_integer(node.key, 1) or value.only(NIL)
        return allowed if leaves_no_gap else allowed & ~Form.LIST

    def is_push(self, statement: tree.Statement) -> bool:
        """Whether a store can be `t.append(v)`, although that evaluates `t` before `v`."""
        match statement:
            case tree.Assign([tree.Index() as target], [_]) if self._bounds.is_filling(target):
                return True
            case tree.Assign([tree.Index(container) as target], [value]):
                purity = self._purity
                if not idioms.is_past_end(target, self._scopes) or not purity.is_inert(container):
                    return False
                certain = is_closed(self._kinds[container])
                return certain and (purity.is_steady(container) or purity.is_inert(value))
        return False
