"""Finds the class idioms in a file's text. `layouts.py` checks them against what is inferred.

A class is a top-level table whose methods, `__index` and parent are set before any code runs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cache

from ...syntax import tree
from .. import library
from ..scopes import Scopes, Variable

_MAX_DEPTH = 16  # Well short of the chain that Leia takes for a loop.
# The metamethods that a Python class can have, and their names there.
METAMETHODS = {
    **{f"__{name}": f"__{name}__" for name in ("add", "sub", "mul", "mod", "lt", "le")},
    "__div": "__truediv__",
    "__unm": "__neg__",
    "__eq": "__equals__",  # Python would call `__eq__` for the same object, and for nil.
    "__tostring": "__str__",
}


@dataclass(eq=False)
class Class:
    variable: Variable
    literal: tree.Expression
    # No code runs between this offset and the end of the class's definition.
    defined_from: int
    statements: list[tree.Statement] = field(default_factory=list)
    # What the definition stores, each with the statement or field that has its comments.
    members: dict[str, tuple[tree.Expression, tree.Commented]] = field(default_factory=dict)
    parent: Class | None = None
    index: Class | None = None

    @property
    def root(self) -> Class:
        return self if self.base is None else self.base.root

    @property
    def base(self) -> Class | None:
        return self.index if self.forwards else self.parent

    @property
    def forwards(self) -> bool:
        """Whether its `__index` is another class."""
        return self.index not in (self, None)

    @property
    def is_only_metatable(self) -> bool:
        """Whether it has no fields for its instances to miss, if it is not its own `__index`."""
        return self.parent is None and self.members.keys() <= METAMETHODS.keys()


def is_field(name: str | None) -> bool:
    """Whether a name can be an attribute of a class or an instance."""
    if name is None or name in ("mro", "staticmethod"):
        return False
    return name.isascii() and name.isidentifier() and name[:2] != "__"


class Classes:
    """`parts` are the statements of the module and of `main`. `rejected` classes stay tables."""

    def __init__(
        self, parts: list[list[tree.Statement]], scopes: Scopes, rejected: Set[Variable]
    ) -> None:
        self._scopes, self._rejected = scopes, rejected
        self._declared: dict[Variable | None, Class] = {}
        # The literals that become instances, and the `setmetatable` calls that say so.
        self.born: dict[tree.Expression, Class] = {}
        self.births: set[tree.Call] = set()
        # Those whose class is a parameter of their maker. `born` has a guess at its root.
        self.open_births: dict[tree.Expression, tree.Name] = {}
        # The fields that an instance's maker reads before it calls `setmetatable`.
        self.early_reads: list[tuple[Class, str | None]] = []
        # The calls that give an instance another class, and those that give a class its parent.
        self.recasts: dict[tree.Call, Class] = {}
        self.links: set[tree.Expression] = set()
        # The classes that are a metatable, but not their own `__index`.
        self.hidden: set[Class] = set()
        given = filter(None, map(self._arguments, scopes.global_calls))
        self._metatables = {scopes.variable_of(_indexed_by(each) or each) for _, each in given}
        if self._metatables:
            indexed = (_given_index(each) for statements in parts for each in statements)
            self._metatables.update(map(scopes.variable_of, indexed))
            for statements in parts:
                self._read_definitions(statements)
            self._find_instances([each for statements in parts for each in statements])
        roots = {each.root for each in (*self.born.values(), *self.recasts.values())}
        self.of_literal = {at.literal: at for at in self._declared.values() if at.root in roots}
        self.of_statement = {each: at for at in self.of_literal.values() for each in at.statements}
        stored = [each for at in self.of_literal.values() for each in at.members.values()]
        self._member_values = {value for value, _ in stored}
        self._member_places = {place for _, place in stored}
        self.links &= {node for each in self.of_statement for node in tree.children(each)}

    def rest_of_definition(self, statements: list[tree.Statement], place: int) -> int:
        """How many statements from this place on finish the classes that were begun before it."""
        count, start = 0, statements[place].start
        for number, statement in enumerate(statements[place:], 1):
            made = self.of_statement.get(statement)
            if made is None and _is_definition(statement):
                continue
            # An older parent may have been given a `__newindex` since.
            if made is None or not made.root.defined_from == made.defined_from < start:
                break
            count = number
        return count

    def is_method(self, function: tree.Function) -> bool:
        return function in self._member_values

    def is_member(self, statement: tree.Statement) -> bool:
        """Whether it stores a method or a constant that is written in the class's body."""
        return statement in self._member_places

    def _read_definitions(self, statements: list[tree.Statement]) -> None:
        if any(type(each) is tree.Label for each in statements):
            return
        start = None
        for statement in statements:
            start = statement.start if start is None else start
            owner = self._declare(statement, start) or self._extend(statement, start)
            if owner is not None:
                owner.statements.append(statement)
            elif not _is_definition(statement):
                start = None

    def _declare(self, statement: tree.Statement, start: int) -> Class | None:
        match statement:
            case tree.Declare([name], [value]):
                variable = self._scopes.variables[name]
            case _:
                return None
        literal, metatable = self._arguments(value) or (value, None)
        if type(literal) is not tree.TableLiteral or literal.is_list:
            return None
        fields = library.named_fields(literal)
        if fields is None or variable.fixed_value is not value or variable in self._rejected:
            return None
        made = Class(variable, literal, start)
        if not all(self._store(made, key, each.value, each) for key, each in fields.items()):
            return None
        if metatable and not (variable in self._metatables and self._link(made, value)):
            return None
        self._declared[variable] = made
        return made

    def _extend(self, statement: tree.Statement, start: int) -> Class | None:
        match statement:
            case tree.Assign([tree.Index(table, tree.Constant(str(key)))], [value]):
                owner = self._named(table)
                if owner and owner.defined_from == start:
                    return owner if self._store(owner, key, value, statement) else None
            case tree.Perform(call) if given := self._arguments(call):
                owner = self._named(given[0])
                if owner and owner.defined_from == start and owner.variable in self._metatables:
                    return owner if self._link(owner, call) else None
        return None

    def _store(self, owner: Class, key: str, value: tree.Expression, at: tree.Commented) -> bool:
        if key == "__index":
            index = self._named(value)
            fits = index is owner or (index is not None and self._may_inherit(owner, index))
            if owner.index is not None or not fits:
                return False
            owner.index = index
            self.hidden |= set() if index is owner else {owner}
            return True
        is_method = type(value) is tree.Function and not self._would_be_mangled(value)
        is_data = type(value) is tree.Constant and value.value is not None
        fits = is_method if key in METAMETHODS else is_field(key) and (is_method or is_data)
        if fits and key not in owner.members:
            owner.members[key] = value, at
            return True
        return False

    def _would_be_mangled(self, function: tree.Function) -> bool:
        """In a class, Python renames what starts with `__`, as the private global `_x` would."""
        variables = filter(None, map(self._scopes.variable_of, tree.walk(function)))
        return any(at.name.startswith("_" if at.top_level else "__") for at in variables)

    def _may_inherit(self, child: Class, parent: Class) -> bool:
        depth, ancestor = 0, parent.base
        while ancestor is not None:
            depth, ancestor = depth + 1, ancestor.base
        is_earlier = parent.literal.start < child.literal.start
        return is_earlier and child.base is None and depth < _MAX_DEPTH

    def _link(self, child: Class, call: tree.Expression) -> bool:
        assert isinstance(call, tree.Call)
        named = _indexed_by(call.arguments[1]) or call.arguments[1]
        if tree.is_nil(named) and child.parent is None:
            self.links.add(call)
            return True
        parent = self._named(named)
        if parent is None or not self._may_inherit(child, parent):
            return False
        if parent.index is not parent and not _indexed_by(call.arguments[1]):
            return False
        child.parent = parent
        self.links.add(call)
        return True

    def _named(self, node: tree.Expression) -> Class | None:
        return self._declared.get(self._scopes.variable_of(node))

    def _arguments(self, node: tree.Node) -> tuple[tree.Expression, tree.Expression] | None:
        """The table and the metatable, if this is a call of `setmetatable`."""
        match node:
            case tree.Call(callee, [table, metatable]) if not tree.is_spread(table):
                if library.builtin_name(callee, self._scopes) == "setmetatable":
                    return table, metatable
        return None

    def _class_given(self, metatable: tree.Expression) -> Class | None:
        if inline := _indexed_by(metatable):
            found = self._named(inline)
            is_plain = found and not found.forwards and found.members.keys().isdisjoint(METAMETHODS)
            return found if is_plain else None
        found = self._named(metatable)
        if found is None or found.index is found:
            return found
        self.hidden.add(found)
        return found

    def _find_instances(self, statements: list[tree.Statement]) -> None:
        nodes = list(tree.walk(tree.Block(statements))) if self._declared else []
        made_for = {
            call: made for at in nodes if type(at) is tree.Block for call, made in self._made_in(at)
        }
        declared = {at.literal: at for at in self._declared.values()}
        passed = self._passed_classes(nodes)
        for call in nodes:
            if not (given := self._arguments(call)) or call in self.links:
                continue
            assert isinstance(call, tree.Call)
            literal, names = made_for.get(call, (given[0], []))
            is_new = type(literal) is tree.TableLiteral and literal not in self.born
            if found := self._class_given(given[1]):
                if self._is_no_instance(literal, declared.get(literal), found):
                    continue
            elif is_new and (found := passed.get(self._scopes.variable_of(given[1]))):
                assert isinstance(given[1], tree.Name)
                self.open_births[literal] = given[1]
            else:
                continue
            if is_new:
                self.born[literal] = found
                self.births.add(call)
                self.early_reads += [(found, name) for name in names]
            else:
                self.recasts[call] = found

    def _passed_classes(self, nodes: list[tree.Node]) -> dict[Variable | None, Class]:
        """The parameters that are given a class by name, each with the root of one such class."""
        found: dict[Variable | None, Class] = {}
        for node in nodes:
            match node:
                case tree.MethodCall(receiver, name, arguments):
                    function, arguments = self._member(receiver, name), [receiver, *arguments]
                case tree.Call(tree.Index(table, tree.Constant(str(name))), arguments):
                    function = self._member(table, name)
                case tree.Call(callee, arguments):
                    variable = self._scopes.variable_of(callee)
                    function = variable.fixed_value if variable else None
                case _:
                    continue
            parameters = function.parameters if type(function) is tree.Function else []
            for parameter, given in zip(parameters, map(self._named, arguments), strict=False):
                if given and not self._scopes.variables[parameter].writes:
                    found[self._scopes.variables[parameter]] = given.root
        return found

    def _member(self, table: tree.Expression, name: str) -> tree.Expression | None:
        owner = self._named(table)
        while owner is not None and name not in owner.members:
            owner = owner.base
        return owner.members[name][0] if owner else None

    def _is_no_instance(self, table: tree.Expression, declared: Class | None, of: Class) -> bool:
        """Whether a table may be made before its class is, or is a class itself."""
        if declared is None:
            # A method that a factory gave the class stands earlier in the source.
            methods = (value for value, _ in of.members.values())
            inside = (node for each in methods for node in tree.walk(each))
            return table.start < of.defined_from and table not in inside
        is_class = declared.variable in self._metatables or declared.index is not None
        return is_class or table.start < of.literal.start

    def _made_in(
        self, block: tree.Block
    ) -> Iterator[tuple[tree.Node, tuple[tree.Expression, list[str | None]]]]:
        """Each `setmetatable(t, ...)` after `t := {...}` and uses of nothing but its fields."""
        if any(type(each) is tree.Label for each in block.statements):
            return
        places: dict[Variable | None, int] = {}
        mentions = cache(lambda: self._mentions(block))
        for place, statement in enumerate(block.statements):
            match statement:
                case tree.Declare([name], [tree.TableLiteral()]):
                    places[self._scopes.variables[name]] = place
                case tree.Perform(call) | tree.Return([call]) if given := self._arguments(call):
                    variable = self._scopes.variable_of(given[0])
                    if variable is None or variable not in places or variable.fixed_value is None:
                        continue
                    between = range(places.pop(variable) + 1, place)
                    uses = [block.statements[at] for at in mentions()[variable] if at in between]
                    names = self._fields_read(variable, tree.Block(uses))
                    if names is not None and not variable.captured:
                        yield call, (variable.fixed_value, names)

    def _mentions(self, block: tree.Block) -> dict[Variable | None, list[int]]:
        """For each variable, the places of the block's statements that name it."""
        found = defaultdict(list)
        for place, statement in enumerate(block.statements):
            for variable in set(map(self._scopes.variable_of, tree.walk(statement))):
                found[variable].append(place)
        return found

    def _fields_read(self, variable: Variable, block: tree.Block) -> list[str | None] | None:
        """The fields of a variable that a block reads, or None if it uses the table otherwise."""
        nodes = list(tree.walk(block))
        uses = {node for node in nodes if self._scopes.variable_of(node) is variable}
        indexes = [node for node in nodes if type(node) is tree.Index and node.container in uses]
        stored = {each for node in nodes if type(node) is tree.Assign for each in node.targets}
        names = [library.field_name(each.key) for each in indexes if each not in stored]
        return names if len(indexes) == len(uses) else None


def _indexed_by(metatable: tree.Expression) -> tree.Expression | None:
    """The `x` of `{__index: x}`."""
    match metatable:
        case tree.TableLiteral([tree.Field(tree.Constant("__index"), value)]):
            return value
    return None


def _given_index(statement: tree.Statement) -> tree.Expression | None:
    """The `t` of `t.__index = ...`."""
    match statement:
        case tree.Assign([tree.Index(table, tree.Constant("__index"))], [_]):
            return table
    return None


def _is_definition(statement: tree.Statement) -> bool:
    """Whether it runs no code and cannot fail."""
    match statement:
        case tree.DeclareFunction() | tree.Declare([_], [tree.Function() | tree.Constant()]):
            return True
    return False
