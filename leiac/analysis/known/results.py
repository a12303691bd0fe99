"""The kinds of the fields of what the library and agents return.

Such a table is new, so its fields are as the library left them until it *leaks*: until the file
does anything with it but read a field, measure it, walk it, test it or print it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce

from ...syntax import tree
from .. import kinds, library
from ..kinds import A_BOOL, A_NIL, A_STRING, A_TABLE, AN_INT, ANY, Kind, Shape, fixed
from ..scopes import Scopes, Variable

# A variable, and the fields that lead from it to a value. None stands for any other key.
_Path = tuple[Variable | str | None, ...]


@dataclass(frozen=True)
class Known:
    """A value's kind, a table's fields or a list's `item`, and a function's `results`.

    A function that `copies_owner` gives a new table like the one that it is a field of.
    """

    kind: Kind
    fields: Mapping[str, Known] = field(default_factory=dict)
    item: Known | None = None
    results: Shape | None = None
    copies_owner: bool = False

    def or_nil(self) -> Known:
        return Known(self.kind.join(A_NIL), self.fields, self.item)

    def join(self, other: Known) -> Known:
        """What is known of a value that may be either."""
        if self == other:
            return self
        shared = [name for name in self.fields if name in other.fields]
        fields = {name: self.fields[name].join(other.fields[name]) for name in shared}
        return Known(self.kind.join(other.kind), fields)


_UNKNOWN, _TEXT, _TABLE = Known(ANY), Known(A_STRING), Known(A_TABLE)
_TABLES = Known(A_TABLE, item=_TABLE)
_OUTCOME = fixed(A_TABLE.join(A_NIL), ANY)
_FOUND = Known(A_TABLE, {"matches": _TABLES, "docs": _TABLES, "text": _TEXT, "query": _TEXT})
_WORKFLOW = Known(
    A_TABLE,
    {
        "run": Known(Kind(kinds.FOREIGN), results=_OUTCOME),
        "mock": Known(Kind(kinds.FOREIGN), results=fixed(A_TABLE), copies_owner=True),
    },
)
_ANSWER = Known(A_TABLE, {"history": _TABLES})
_REPORT = Known(A_TABLE, {"sections": _TABLES, "results": _TABLE, "values": _TABLE})
_MADE_BY = {
    **dict.fromkeys(["llm.react", "loop.simple", "loop.react"], _ANSWER),
    **dict.fromkeys(["loop.plan_execute", "loop.reflect"], _ANSWER),
    **dict.fromkeys(["llm.sections", "llm.generate_sections"], _REPORT),
    **dict.fromkeys(["chat.merge", "chat.window", "history.find_all"], _TABLES),
    **dict.fromkeys(["llm.retrieve", "llm.search"], _FOUND),
    **dict.fromkeys(["llm.workflow", "llm.workflow_graph"], _WORKFLOW),
    "llm.collection": Known(A_TABLE, {"docs": _TABLES, "count": Known(AN_INT)}),
}
_MODULES = {name.partition(".")[0] for name in _MADE_BY}
TYPE_KINDS = {
    **dict.fromkeys(["string", "date", "datetime"], A_STRING),
    "int": AN_INT,
    "bool": A_BOOL,
}
# The keywords beside `type` that only make a field's check stricter.
_CONSTRAINTS = frozenset(
    ["description", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"]
)
# Shapes nest no deeper here, so that one that holds itself comes to an end.
_MAX_DEPTH = 4


def checked_as(spec: tree.Expression | None, scopes: Scopes, depth: int = 0) -> Known:
    """What is known of a value that has passed the check of a shape, or of one of its fields."""
    variable = scopes.variable_of(spec)
    if variable and not variable.used_early and library.is_shape(variable.fixed_value):
        spec = variable.fixed_value
    match spec:
        case tree.Constant(str(name)) if name.removesuffix("?") in TYPE_KINDS:
            known = Known(TYPE_KINDS[name.removesuffix("?")])
            return known.or_nil() if name.endswith("?") else known
        case tree.Call(callee, options) if library.builtin_name(callee, scopes) == "llm.enum":
            return _TEXT if all(map(library.field_name, options)) else _UNKNOWN
        case tree.TaggedBlock("shape", _, tree.TableLiteral() as body) if depth < _MAX_DEPTH:
            specs = _values(body).items()
            return Known(A_TABLE, {key: checked_as(at, scopes, depth + 1) for key, at in specs})
        case tree.TableLiteral([tree.Field(None, item)]) if spec.is_list:
            return Known(A_TABLE, item=checked_as(item, scopes, depth))
        case tree.TableLiteral() if _values(spec).keys() - _CONSTRAINTS == {"type"}:
            return checked_as(_values(spec)["type"], scopes, depth)
    return _UNKNOWN


def _values(table: tree.Expression) -> dict[str, tree.Expression]:
    fields = library.named_fields(table) if type(table) is tree.TableLiteral else None
    return {name: each.value for name, each in (fields or {}).items()}


class Results:
    def __init__(self, block: tree.Block, scopes: Scopes) -> None:
        self._scopes = scopes
        self._held: dict[Variable, Known] = {}
        # The variables that loops give each value of such a table to, and those tables.
        self._walked: dict[Variable, tree.Expression] = {}
        # The paths that have leaked, by their variable and their length.
        self._leaked: defaultdict[tuple[object, int], set[_Path]] = defaultdict(set)
        imported = (each.imported for each in scopes.top_level.values())
        self._is_needed = bool(scopes.definitions or _MODULES & {*scopes.predefined, *imported})
        if self._is_needed:
            nodes = [*tree.walk(block)]
            self._find_holders(nodes)
            self._find_leaks(nodes)

    def leak(self, paths: Iterable[_Path]) -> None:
        for path in paths:
            self._leaked[path[0], len(path)].add(path)

    def kind_of(self, node: tree.Index) -> Kind | None:
        known = self._known(node)
        return None if known is None or known.kind == ANY else known.kind

    def is_plain(self, node: tree.Expression) -> bool:
        """Whether it is nil, or a list that nothing can have given a metatable.

        Only the list is sure to be new. An item may be in another list too, or be the program's.
        """
        known = self._known(node)
        return known is not None and known.item is not None and not self._has_leaked(node)

    def each_of(self, node: tree.Expression) -> Known | None:
        """The items, if it is nil or a list that never changes and has no holes and no fields."""
        known = self._known(node)
        if known is None or known.item is None or self._has_leaked(node):
            return None
        return None if known.item.kind.may_be(kinds.NIL) else known.item

    def holder_of(self, node: tree.Expression) -> tree.Name | None:
        """The variable that a plain list is reached from. While it stays, so does the list."""
        if not self.is_plain(node):
            return None
        while type(node) is tree.Index and library.field_name(node.key) is not None:
            node = node.container
        return node if type(node) is tree.Name else None

    def results_of(self, node: tree.Call) -> Shape | None:
        """The results of a call, where more is known than the function's annotation says."""
        if library.builtin_name(node.callee, self._scopes) == "llm.resume":
            return _OUTCOME if node.arguments and self._agent(node.arguments[0]) else None
        known = self._known(node.callee)
        return known.results if known else None

    def _agent(self, node: tree.Expression) -> tree.TaggedBlock | None:
        variable = self._scopes.variable_of(node)
        value = variable.fixed_value if variable else None
        return value if type(value) is tree.TaggedBlock and library.is_plain_agent(value) else None

    def _made_by(self, node: tree.Expression) -> Known | None:
        """The first result of a call."""
        if type(node) is not tree.Call:
            return None
        name = library.builtin_name(node.callee, self._scopes)
        if agent := self._agent(node.callee):
            return self._answer(_values(agent.body))
        if name == "llm.run_agent" and node.arguments:
            return self._answer(_values(node.arguments[0]))
        return _MADE_BY.get(name or "")

    def _answer(self, request: dict[str, tree.Expression]) -> Known:
        fields = dict(_ANSWER.fields)
        output = request.get("output")
        variable = self._scopes.variable_of(output)
        is_shape = library.is_shape(variable.fixed_value if variable else output)
        if is_shape and request.keys().isdisjoint(["config", "fn"]):
            fields["value"] = checked_as(output, self._scopes).or_nil()
        return Known(A_TABLE, fields)

    def _find_holders(self, nodes: list[tree.Node]) -> None:
        """Note the variables that are given nothing but such results."""
        given: dict[tree.Node, Known] = {}
        for node in nodes:
            match node:
                case tree.Declare([first, *_], [value]) | tree.Assign([first, *_], [value]):
                    if type(first) is tree.Name and (made := self._made_by(value)):
                        given[first] = made
        for name in given:
            variable = self._scopes.variable_of(name)
            if variable and variable.declaration is name and not variable.starts_predefined:
                stored = [given.get(each, _UNKNOWN) for each in (name, *variable.writes)]
                self._held[variable] = reduce(Known.join, stored)

    def _find_leaks(self, nodes: list[tree.Node]) -> None:
        if not self._held:
            return
        harmless = {each for node in nodes for each in self._only_read_by(node)}
        for node in nodes:
            match node:
                case tree.Assign(targets):
                    harmless -= {each.container for each in targets if type(each) is tree.Index}
                case tree.Update(tree.Index(container)):
                    harmless.discard(container)
                case tree.ForRange(_, tree.Name() as name, source) if path := self._path(source):
                    harmless.add(name)
                    if (variable := self._scopes.variables[name]).writes:
                        self.leak([(*path, None)])
                    else:
                        self._walked[variable] = source
        self.leak(path for at in nodes if at not in harmless and (path := self._path(at)))

    def _only_read_by(self, node: tree.Node) -> Iterator[tree.Node]:
        """The operands that a node neither changes nor hands on. Its own targets are among them."""
        match node:
            case tree.Index(operand) | tree.Unary("#" | "!", operand) | tree.Branch(operand):
                yield operand
            case tree.Binary("==" | "!=", operand, tree.Constant()) | tree.ForRange(source=operand):
                yield operand
            case tree.Declare(targets) | tree.Assign(targets):
                yield from targets
            case tree.TaggedBlock("turn", _, request):
                yield from _sources_of(request)
            case tree.Call(callee, [first, *others]):
                name = library.builtin_name(callee, self._scopes)
                yield from [first, *others] if name == "print" else ()
                yield from _sources_of(first) if name == "llm.turn" else ()

    def _path(self, node: tree.Node) -> _Path | None:
        if type(node) is tree.Index:
            path = self._path(node.container)
            return path and (*path, library.field_name(node.key))
        variable = self._scopes.variable_of(node)
        if variable in self._walked:
            path = self._path(self._walked[variable])
            return path and (*path, None)
        return (variable,) if variable in self._held else None

    def _has_leaked(self, node: tree.Expression) -> bool:
        """A computed key may be any key, at any step of a path. A call's result has no path."""
        path = self._path(node)
        return path is not None and any(
            all(key in (None, own) for key, own in zip(leaked, path, strict=True))
            for leaked in self._leaked[path[0], len(path)]
        )

    def _known(self, node: tree.Expression) -> Known | None:
        if not self._is_needed:
            return None
        match node:
            case tree.Index(container, key):
                table = self._known(container)
                if table is None or self._has_leaked(container):
                    return None
                if (name := library.field_name(key)) is not None:
                    return table.fields.get(name)
                return table.item and table.item.or_nil()
            case tree.Call(tree.Index(owner, key)) if (table := self._known(owner)) is not None:
                function = table.fields.get(library.field_name(key) or "")
                is_copy = function and function.copies_owner and not self._has_leaked(owner)
                return table if is_copy else None
            case tree.Call():
                return self._made_by(node)
        variable = self._scopes.variable_of(node)
        if variable in self._walked:
            return self.each_of(self._walked[variable])
        return self._held.get(variable) if variable else None


def _sources_of(request: tree.Expression) -> list[tree.Expression]:
    """A turn only makes text of these."""
    return [value for name, value in _values(request).items() if name in ("evidence", "context")]
