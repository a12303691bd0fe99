"""Inference's abstract values: the types that a value may have, and its allocation sites."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..syntax import tree

if TYPE_CHECKING:
    from .scopes import Frame

NIL, BOOL, INT, FLOAT = 1, 2, 4, 8
ASCII = 16  # A string of ASCII characters.
WIDE = 1024  # Any other string of whole characters.
BYTES = 32  # A string that may hold part of a character.
FOREIGN_TABLE = 64  # A table that this file did not make.
FOREIGN = 128  # Likewise a function, a channel, a coroutine or a shape.
OWN_TABLE, OWN_FUNCTION = 256, 512  # Made at one of `Kind.sites`.

NUMBER = INT | FLOAT
TEXT = ASCII | WIDE
STRING = TEXT | BYTES
TABLE = FOREIGN_TABLE | OWN_TABLE
SCALAR = NIL | BOOL | NUMBER | STRING

# Beyond this many results, a function is taken to return any number.
MAX_RESULTS = 8


class Kind(NamedTuple):
    """A set of possible values. With no bits it is empty: the expression never finishes."""

    bits: int
    sites: frozenset[Site] = frozenset()

    def only(self, bits: int) -> bool:
        return self.bits != 0 and not self.bits & ~bits

    def may_be(self, bits: int) -> bool:
        return bool(self.bits & bits)

    def join(self, other: Kind) -> Kind:
        if not other.bits & ~self.bits and (not other.sites or other.sites <= self.sites):
            return self
        return Kind(self.bits | other.bits, self.sites | other.sites)

    def without(self, bits: int) -> Kind:
        return Kind(self.bits & ~bits, self.sites) if self.bits & bits else self

    def keeping(self, bits: int) -> Kind:
        """The values of these types, and no others."""
        sites = [
            *(self.tables if bits & OWN_TABLE else ()),
            *(self.functions if bits & OWN_FUNCTION else ()),
        ]
        return Kind(self.bits & bits, frozenset(sites))

    @property
    def tables(self) -> list[TableSite]:
        return [site for site in self.sites if type(site) is TableSite]

    @property
    def functions(self) -> list[FunctionSite]:
        return [site for site in self.sites if type(site) is FunctionSite]


NEVER = Kind(0)
ANY = Kind(NIL | BOOL | NUMBER | STRING | FOREIGN_TABLE | FOREIGN)
A_NIL, A_BOOL, AN_INT, A_TEXT = Kind(NIL), Kind(BOOL), Kind(INT), Kind(TEXT)
AN_ASCII, A_STRING, A_TABLE = Kind(ASCII), Kind(STRING), Kind(FOREIGN_TABLE)
SCALAR_KINDS = {type(None): A_NIL, bool: A_BOOL, int: AN_INT, float: Kind(FLOAT), str: A_STRING}


def kind_of_constant(value: object) -> Kind:
    if isinstance(value, str):
        return AN_ASCII if value.isascii() else A_STRING if has_fragment(value) else A_TEXT
    return SCALAR_KINDS.get(type(value), ANY)


def has_fragment(text: str) -> bool:
    """Whether it holds bytes that are not valid UTF-8, which are kept as lone surrogates."""
    return not text.isascii() and any("\udc80" <= character <= "\udcff" for character in text)


class Shape(NamedTuple):
    """A list of values: the first `least` of `kinds` at least, and any number more if `open`."""

    kinds: tuple[Kind, ...]
    least: int
    open: bool = False

    @property
    def size(self) -> int | None:
        """The number of values, if it is always the same."""
        return None if self.open or self.least < len(self.kinds) else self.least

    def present(self, place: int) -> Kind:
        """The kind at a position, leaving out the nil that pads a shorter list."""
        return self.kinds[place] if place < len(self.kinds) else ANY if self.open else NEVER

    def at(self, place: int) -> Kind:
        kind = self.present(place)
        return kind if place < self.least else kind.join(A_NIL)

    def join(self, other: Shape) -> Shape:
        width = max(len(self.kinds), len(other.kinds))
        kinds = tuple(self.present(place).join(other.present(place)) for place in range(width))
        return Shape(kinds, min(self.least, other.least), self.open or other.open)


def fixed(*kinds: Kind) -> Shape:
    return Shape(kinds, len(kinds))


ANY_RESULTS = Shape((), 0, open=True)


class Watched:
    """A fact that may still grow, and the units to analyse again when it does."""

    def __init__(self) -> None:
        self.watchers: dict[tree.Node, None] = {}


class Slot(Watched):
    """A variable, a field or a parameter."""

    kind = NEVER
    saturated = False  # Too many sites reached it, so it tracks none.


class Names(Watched):
    """The constant names under which a table is stored to."""

    def __init__(self) -> None:
        super().__init__()
        self.stored: dict[str, None] = {}


class Surplus(Watched):
    """The arguments that a variadic function gets beyond its parameters. There may be none."""

    def __init__(self) -> None:
        super().__init__()
        self.places: list[Slot] = []
        # All of them. It takes those past `places` too, once there are too many to keep apart.
        self.items = Slot()
        self.open = False


class Site(Watched):
    """An allocation site. It has `escaped` if code outside the file may get one of its values."""

    escaped = False


class TableSite(Site):
    def __init__(self, node: tree.Expression) -> None:
        super().__init__()
        self.node = node
        self.given: set[str] = set()  # The fields that the literal sets.
        self.fields: defaultdict[str, Slot] = defaultdict(Slot)
        self.named = Names()
        self.by_name = Slot()  # Stored under a computed key that may be a string.
        self.by_index = Slot()  # Stored under a key that may be other than a string.
        self.values = Slot()
        self.keys = Slot()
        self.inherits = Slot()  # The classes in which a read looks next.

    @cached_property
    def least_length(self) -> int:
        fields = self.node.fields if isinstance(self.node, tree.TableLiteral) else []
        if any(each.key or tree.is_spread(each.value) for each in fields):
            return 0
        return len(fields) - bool(fields and tree.may_expand(fields[-1].value))


class FunctionSite(Site):
    def __init__(self, node: tree.Function, frame: Frame) -> None:
        super().__init__()
        self.node = node
        self.frame = frame
        self.results: Shape | None = None
        self.calls: dict[tree.Node, Frame] = {}
        self.fewest_arguments = len(node.parameters)
        self.gets_surplus = False
        self.surplus = Surplus()
        # Whether its results were widened to any number of any kind.
        self.saturated = False
        # Whether a caller sees how many results there are, so that padding with nil would show.
        self.counted = False

    @property
    def is_called(self) -> bool:
        """Whether the file calls it, other than from itself."""
        return any(frame is not self.frame for frame in self.calls.values())

    @property
    def width(self) -> int | None:
        """How many results the Python function returns, if that can be made constant."""
        results = self.results
        if results is None or results.open:
            return None
        if self.escaped or self.counted:
            return results.size
        return max(1, len(results.kinds))
