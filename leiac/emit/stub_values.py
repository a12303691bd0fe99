"""What a stub can tell of the schemas and shapes that a file's expressions stand for."""

from collections.abc import Set
from functools import cached_property
from typing import Any

from leia_runtime import LeiaError
from leia_runtime.tooling import exported_name

from ..analysis import library
from ..analysis.facts import Facts
from ..analysis.scopes import Variable
from ..analysis.specs import SPEC_FUNCTIONS, NotLiteral, Specs, stand_in
from ..compiled import shape_home
from ..syntax import tree


class StubValues:
    """`foreign` may say which fields of the required files are shapes."""

    def __init__(self, facts: Facts, foreign: Set[str]) -> None:
        self._facts, self._scopes, self._foreign = facts, facts.scopes, foreign
        self._specs = Specs(facts.scopes, self._other)
        self._known: dict[tree.Expression | tuple[str, str], Any] = {}
        # For each class that `data` gave: its variable's name, if any; or its module and name.
        self.own: dict[type, str] = {}
        self.imported: dict[type, tuple[str, str]] = {}
        # The required files whose fields were wanted.
        self.borrowed: set[str] = set()

    def data(self, node: tree.Expression) -> Any:
        """Plain data, in which a shape is a class. Raises NotLiteral."""
        try:
            return self._specs.data(node)
        except LeiaError:  # A run or `leiac check` reports it.
            raise NotLiteral from None

    def _other(self, node: tree.Expression) -> Any:
        if node not in self._known:
            self._known[node] = NotLiteral  # Also where a circle of names ends.
            self._known[node] = self._find(node)
        if self._known[node] is NotLiteral:
            raise NotLiteral
        return self._known[node]

    def _find(self, node: tree.Expression) -> Any:
        if library.is_shape(node):
            return self._class(node)
        if type(node) is tree.Index and (field := library.field_name(node.key)):
            return self._borrow(self._required(node.container), field)
        variable = self._scopes.variable_of(node)
        if variable is None or variable.fixed_value is None:
            raise NotLiteral
        value = self.data(variable.fixed_value)
        if isinstance(value, type) and self.own.get(value) == "":
            self.own[value] = variable.name
        if type(value) in (dict, list) and not self._is_unchanged(variable):
            raise NotLiteral
        return value

    def _class(self, node: tree.TaggedBlock) -> type:
        from leia_runtime.tooling import Declared, declared, field_identifiers, make_shape

        assert isinstance(node.body, tree.TableLiteral)
        if (named := library.named_fields(node.body)) is None:
            raise NotLiteral
        fields = {}
        for key, identifier in field_identifiers(named).items():
            try:
                fields[identifier] = declared(identifier, key, self.data(named[key].value))
            except (NotLiteral, LeiaError):
                fields[identifier] = Declared(Any, optional=True)
        self.own[made := make_shape(__name__, "Shape", fields)] = ""
        return made

    def _required(self, node: tree.Expression) -> str:
        """The name of the file that an expression is the value of."""
        variable = self._scopes.variable_of(node)
        if variable and variable.imported and not variable.writes:
            return variable.imported
        match variable.fixed_value if variable else node:
            case tree.Call(callee, [tree.Constant(str(name))]):
                if library.builtin_name(callee, self._scopes) == "require":
                    return name
        raise NotLiteral

    def _borrow(self, file: str, field: str) -> type:
        self.borrowed.add(file)
        name = exported_name(field)
        if (module := shape_home(self._foreign, file, name)) is None:
            raise NotLiteral
        if (module, name) not in self._known:
            self._known[module, name] = stand_in()
            self.imported[self._known[module, name]] = module, name
        kind: type = self._known[module, name]
        return kind

    @cached_property
    def _parents(self) -> dict[tree.Node, tree.Node]:
        nodes = tree.walk(tree.Block(self._facts.leading + self._facts.main))
        return {child: node for node in nodes for child in tree.children(node)}

    def _is_unchanged(self, variable: Variable) -> bool:
        """Whether its table is only ever used to describe something."""
        return all(map(self._only_describes, variable.reads))

    def _only_describes(self, node: tree.Node) -> bool:
        match parent := self._parents[node]:
            case tree.Field(tree.Constant("output" | "params" | "schema")) | tree.TaggedBlock():
                return True
            case tree.Field() | tree.TableLiteral() | tree.Parenthesized():
                return self._only_describes(parent)
            case tree.Call(callee):
                name = library.builtin_name(callee, self._scopes) or ""
                holds_it = name in SPEC_FUNCTIONS and name != "llm.schema"
                return self._only_describes(parent) if holds_it else name.startswith("llm.")
            case tree.Declare([name], [_]):
                holder = self._scopes.variables[name]
                is_acyclic = all(read.start > node.start for read in holder.reads)
                return is_acyclic and self._is_unchanged(holder)
            case tree.Return():
                return parent in self._facts.main
        return False
