"""The worklist that propagates kinds through variables, tables and calls to a fixed point."""

from collections import OrderedDict, defaultdict

from ..syntax import tree
from . import kinds
from .kinds import (
    A_NIL,
    ANY,
    NEVER,
    FunctionSite,
    Kind,
    Shape,
    Site,
    Slot,
    Surplus,
    TableSite,
    Watched,
)
from .scopes import Scopes, Variable

# Widening: if more sites reach a slot, they all escape, which keeps inference linear.
_MAX_SITES = 32
_UNTRACKED = Kind(kinds.FOREIGN_TABLE | kinds.FOREIGN)


class Flow:
    """Analyses a unit (a function or a top-level statement) again when a fact it read grows."""

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.slots: defaultdict[Variable, Slot] = defaultdict(Slot)
        self.unit: tree.Node = tree.Node()
        self.frame = scopes.root
        # The units that wait to be analysed, each once, in order.
        self.queue: OrderedDict[tree.Node, None] = OrderedDict()

    def _changed(self, watched: Watched) -> None:
        self.queue |= watched.watchers
        watched.watchers.clear()

    def read(self, slot: Slot) -> Kind:
        slot.watchers[self.unit] = None
        return slot.kind

    def write(self, slot: Slot, kind: Kind) -> None:
        if slot.saturated and kind.sites:
            self.escape(kind)
            kind = Kind(kind.bits & ANY.bits)
        joined = slot.kind.join(kind)
        if joined is slot.kind:
            return
        slot.kind = joined
        if len(joined.sites) > _MAX_SITES:
            slot.saturated = True
            slot.kind = Kind(joined.bits & ANY.bits | _UNTRACKED.bits)
            self.escape(joined)
        self._changed(slot)

    def is_escaped(self, site: Site) -> bool:
        site.watchers[self.unit] = None
        return site.escaped

    def escape(self, kind: Kind) -> None:
        for site in kind.sites:
            if site.escaped:
                continue
            site.escaped = True
            self._changed(site)
            if isinstance(site, TableSite):
                self.escape(site.values.kind)
            elif isinstance(site, FunctionSite):
                for name in site.node.parameters:
                    self.write(self.slots[self.scopes.variables[name]], ANY)
                if site.node.variadic:
                    self._give_surplus(site.surplus, kinds.ANY_RESULTS)
                self.escape_all(site.results)

    def escape_all(self, shape: Shape | None) -> None:
        for kind in shape.kinds if shape else ():
            self.escape(kind)

    def load(self, container: Kind, key: Kind, name: str | None, present: bool = False) -> Kind:
        """The kind of `container[key]`. `name` is a constant key; a `present` one is in bounds."""
        self.escape(key)
        found = ANY if container.bits & (kinds.FOREIGN_TABLE | kinds.STRING) else NEVER
        for site in container.tables:
            if self.is_escaped(site):
                found = found.join(ANY)
                continue
            if name is not None:
                found = found.join(self.read(site.fields[name])).join(self.read(site.by_name))
            else:
                slot = site.values if key.bits & kinds.STRING else site.by_index
                found = found.join(self.read(slot))
            if name in site.given:
                continue
            if (inherited := self.read(site.inherits)).bits:
                found = found.join(self.load(inherited, key, name, present))
            elif not present:
                found = found.join(A_NIL)
        return found

    def store(self, container: Kind, key: Kind, name: str | None, value: Kind) -> None:
        self.escape(key)
        if container.bits & kinds.FOREIGN_TABLE:
            self.escape(value)
        for site in container.tables:
            if site.escaped:
                self.escape(value)
                continue
            self.write(site.values, value)
            self.write(site.keys, key.without(kinds.NIL))
            if name is not None:
                self.write(site.fields[name], value)
                if name not in site.named.stored:
                    site.named.stored[name] = None
                    self._changed(site.named)
                continue
            if key.bits & kinds.STRING:
                self.write(site.by_name, value)
            if key.bits & ~kinds.STRING:
                self.write(site.by_index, value)

    def keys(self, container: Kind) -> Kind:
        found = ANY if container.bits & kinds.FOREIGN_TABLE else NEVER
        for site in container.tables:
            found = found.join(ANY if self.is_escaped(site) else self.read(site.keys))
        return found.without(kinds.NIL)

    def enter(self, site: FunctionSite, arguments: Shape, call: tree.Node) -> Shape | None:
        """Call a function of this file."""
        site.calls[call] = self.frame
        parameters = site.node.parameters
        site.fewest_arguments = min(site.fewest_arguments, arguments.least)
        site.gets_surplus |= arguments.open or len(arguments.kinds) > len(parameters)
        for place, name in enumerate(parameters):
            self.write(self.slots[self.scopes.variables[name]], arguments.at(place))
        if site.node.variadic:
            self._give_surplus(
                site.surplus, arguments._replace(kinds=arguments.kinds[len(parameters) :])
            )
        site.watchers[self.unit] = None
        return site.results

    def _give_surplus(self, surplus: Surplus, given: Shape) -> None:
        before = len(surplus.places), surplus.open
        surplus.open |= given.open or len(given.kinds) > kinds.MAX_RESULTS
        if not surplus.open:
            surplus.places += [Slot() for _ in given.kinds[len(surplus.places) :]]
        if (len(surplus.places), surplus.open) != before:
            self._changed(surplus)
        for slot, kind in zip(surplus.places, given.kinds, strict=False):
            self.write(slot, kind)
        for kind in (*given.kinds, ANY if given.open else NEVER):
            self.write(surplus.items, kind)

    def varargs(self, site: FunctionSite) -> Shape:
        """The values of `...`."""
        site.surplus.watchers[self.unit] = None
        if site.surplus.open:
            self.escape(self.read(site.surplus.items))
            return kinds.ANY_RESULTS
        return Shape(tuple(map(self.read, site.surplus.places)), 0)

    def leave(self, site: FunctionSite, results: Shape) -> None:
        """Return from a function of this file."""
        joined = results if site.results is None else site.results.join(results)
        crowded = any(len(kind.sites) > _MAX_SITES for kind in joined.kinds)
        site.saturated |= crowded or len(joined.kinds) > kinds.MAX_RESULTS
        if site.escaped or site.saturated:
            self.escape_all(joined)
        if site.saturated:
            joined = kinds.ANY_RESULTS
        if joined != site.results:
            site.results = joined
            self._changed(site)
