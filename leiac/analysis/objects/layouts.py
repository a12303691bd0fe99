"""Checks each class against what was inferred, and decides its attributes in Python."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...syntax import tree
from .. import library
from ..building import container_of
from ..inference import Inference
from ..kinds import BOOL, FOREIGN, NEVER, NIL, OWN_FUNCTION, OWN_TABLE, STRING, Kind, TableSite
from ..purity import is_closed
from ..scopes import Variable
from ..tables import Family, Form, Tables
from .classes import METAMETHODS, Class, is_field

# Arithmetic must give a table, since other rules take `x % n` for a remainder if it is a number.
_RESULTS = {"__lt": BOOL, "__le": BOOL, "__eq": BOOL, "__tostring": STRING}


@dataclass
class Hierarchy:
    """The classes under one root. A name means the same in all of them."""

    classes: list[TableSite] = field(default_factory=list)
    instances: list[TableSite] = field(default_factory=list)
    # The attributes of the classes themselves, and those of them that Python binds as methods.
    shared: set[str] = field(default_factory=set)
    methods: set[str] = field(default_factory=set)


class Layouts:
    """If any class is `rejected`, the file has to be inferred again without it."""

    def __init__(self, inference: Inference, tables: Tables) -> None:
        self._inference, self._tables, self._classes = inference, tables, inference.classes
        self.hierarchies: defaultdict[Class, Hierarchy] = defaultdict(Hierarchy)
        for literal, made in self._classes.of_literal.items():
            self.hierarchies[made.root].classes.append(inference.tables[literal][0])
        self.born_in: defaultdict[Class, list[TableSite]] = defaultdict(list)
        for literal, made in self._classes.born.items():
            self.born_in[made].append(inference.tables[literal][0])
            self.hierarchies[made.root].instances.append(inference.tables[literal][0])
        for hierarchy in self.hierarchies.values():
            self._name_attributes(hierarchy)
        failed = {root for root, each in self.hierarchies.items() if not self._holds(each)}
        failed |= {each.root for each in self._misused()}
        self.rejected: set[Variable] = {
            each.variable for each in self._classes.of_literal.values() if each.root in failed
        }
        for hierarchy in self.hierarchies.values():
            for family in self._families(hierarchy.classes + hierarchy.instances):
                family.form = Form.OBJECT

    def _families(self, sites: list[TableSite]) -> set[Family]:
        return {self._tables.family_of(site) for site in sites}

    def uses(self, sites: list[TableSite]) -> Iterator[tuple[tree.Node, str | None]]:
        """The operations on the tables outside a class's definition, each with its field's name."""
        wanted = set(sites)
        for family in self._families(sites):
            for each in family.operations:
                container = self._inference.kinds[container_of(each, self._inference)]
                store = self._inference.stores.get(each) if type(each) is tree.Index else None
                if store and store[0] in self._classes.of_statement:
                    continue
                if not wanted.isdisjoint(container.sites):
                    yield each, name_used_by(each)

    def _name_attributes(self, hierarchy: Hierarchy) -> None:
        on_classes = [(each, name) for each, name in self.uses(hierarchy.classes) if name]
        members = [self._classes.of_literal[site.node].members for site in hierarchy.classes]
        hierarchy.shared = {name for _, name in on_classes}.union(*members)
        uses = self.uses(hierarchy.instances)
        bound = {name for each, name in uses if type(each) is tree.MethodCall}
        bound |= {name for each, name in on_classes if each in self._inference.stores}
        bound |= {name for each in members for name in each if _takes_self(each[name][0])}
        hierarchy.methods = {
            name
            for name in hierarchy.shared & (bound | METAMETHODS.keys())
            if any(_kind_of(site, name).functions for site in hierarchy.classes)
        }

    def _holds(self, hierarchy: Hierarchy) -> bool:
        for sites, known in (
            (hierarchy.classes, self._classes.of_literal),
            (hierarchy.instances, self._classes.born),
        ):
            families = self._families(sites)
            kin = [site for family in families for site in family.sites]
            if any(site.escaped or site.node not in known for site in kin):
                return False
            if any(family.encoded for family in families):
                return False
            if not all(is_field(name) and self._fits(at, name) for at, name in self.uses(sites)):
                return False
        if not all(map(has_plain_fields, hierarchy.instances)):
            return False
        return all(self._is_consistent(hierarchy, name) for name in hierarchy.shared)

    def _is_consistent(self, hierarchy: Hierarchy, name: str) -> bool:
        """Whether Python finds the same value, though it binds functions and inherits no None."""
        shared = own = NEVER
        for site in hierarchy.classes:
            shared = shared.join(_kind_of(site, name))
        for site in hierarchy.instances:
            own = own.join(_kind_of(site, name))
        if name in hierarchy.methods:
            return shared.only(OWN_FUNCTION) and own == NEVER
        return not shared.may_be(NIL | FOREIGN) and not own.may_be(NIL)

    def _fits(self, operation: tree.Node, name: str | None) -> bool:
        container = container_of(operation, self._inference)
        if not is_closed(self._inference.kinds[container], NIL):
            return False
        bindings = set(self._bindings(container, name))
        if type(operation) is tree.Index and True in bindings:
            # The function is taken out of the bound method, which must be there.
            if operation in self._inference.stores:
                return False
            if self._inference.kinds[operation].may_be(NIL):
                return False
        return len(bindings) == 1

    def _bindings(self, container: tree.Expression, name: str | None) -> Iterator[bool]:
        for site in self._inference.kinds[container].tables:
            made = self._classes.born.get(site.node)
            yield made is not None and name in self.hierarchies[made.root].methods

    def is_bound(self, container: tree.Expression, name: str | None) -> bool:
        """Whether Python gives `container.name` as a bound method."""
        return any(self._bindings(container, name))

    def may_inherit(self, container: tree.Expression, name: str | None) -> bool:
        """Whether `container.name` may be found in a class, and not in the table itself."""
        nodes = (site.node for site in self._inference.kinds[container].tables)
        owners = (self._classes.born.get(at) or self._classes.of_literal.get(at) for at in nodes)
        return any(name in self.hierarchies[made.root].shared for made in owners if made)

    def _misused(self) -> Iterator[Class]:
        inference, classes = self._inference, self._classes
        for made, name in classes.early_reads:
            if name in self.hierarchies[made.root].shared:
                yield made
        yield from (at for at in classes.of_literal.values() if at.base and at.base.forwards)
        for made in classes.hidden.intersection(classes.of_literal.values()):
            if not made.is_only_metatable or any(self.uses([inference.tables[made.literal][0]])):
                yield made
        for call, made in classes.recasts.items():
            kind = inference.kinds[call.arguments[0]]
            born = [classes.born.get(site.node) for site in kind.tables]
            if kind.bits and not (is_closed(kind) and all(b and b.root is made.root for b in born)):
                yield from (made, *filter(None, born))
        for literal, parameter in classes.open_births.items():
            kind, root = (
                inference.slots[inference.scopes.variables[parameter]].kind,
                classes.born[literal],
            )
            given = [classes.of_literal.get(site.node) for site in kind.tables]
            if not (
                is_closed(kind) and all(at and at.root is root and at.index is at for at in given)
            ):
                yield root
        for owner, name, _ in inference.overloads.values():
            for handler in inference.tables[owner.literal][0].fields[name].kind.functions:
                result = handler.results.at(0) if handler.results else NEVER
                if handler.width != 1 or result.bits & ~_RESULTS.get(name, OWN_TABLE):
                    yield owner

    def defaults(self, made: Class) -> list[str]:
        """The attributes that a class starts with as None, since a read may find them unset."""
        site = self._inference.tables[made.literal][0]
        shared = self.hierarchies[made.root].shared if made.base is None else set()
        return [name for name in site.fields if name in shared and name not in made.members]


def name_used_by(operation: tree.Node) -> str | None:
    if type(operation) is tree.MethodCall:
        return operation.name
    return library.field_name(operation.key) if type(operation) is tree.Index else None


def has_plain_fields(site: TableSite) -> bool:
    fields = library.named_fields(site.node) if type(site.node) is tree.TableLiteral else None
    return fields is not None and all(map(is_field, fields))


def _kind_of(site: TableSite, name: str) -> Kind:
    return site.fields[name].kind if name in site.fields else NEVER


def _takes_self(value: tree.Expression) -> bool:
    return type(value) is tree.Function and [at.name for at in value.parameters[:1]] == ["self"]
