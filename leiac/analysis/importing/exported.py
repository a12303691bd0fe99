"""A module's Python interface: which names are public, and what each one stands for.

A public name is never specialised for the file's own use of it, and does not depend on how much of
the file an import runs. So an edit elsewhere may remove a name, but cannot change its meaning.
"""

from collections.abc import Set

from leia_runtime.tooling import exported_name

from ...syntax import tree
from .. import library
from ..inference import Inference
from ..kinds import ANY, FOREIGN, TABLE
from ..scopes import Variable
from .leading import definitions
from .pending import Pending


class Interface:
    def __init__(
        self,
        inference: Inference,
        leading: list[tree.Statement],
        main: list[tree.Statement],
        shared: Set[Variable],
    ) -> None:
        self._inference, self._scopes = inference, inference.scopes
        # Every public name, with its value if that is one expression.
        self.names: dict[str, tree.Expression | None] = {}
        # The variables emitted under their public names. Those in `decorated` get `@public`.
        self.bearers: dict[Variable, str] = {}
        self.decorated: set[Variable] = set()
        # The names that stand for a private variable, or for a field of one, behind `public`.
        self.aliases: dict[str, tuple[Variable, str | None]] = {}
        # The returned fields that only `main` can give. If `is_open`, there may be unknown ones.
        self.late: list[str] = []
        self.is_open = False

        last = main[-1] if main else None
        returned = last.values[0] if type(last) is tree.Return and last.values else None
        self._start = main[0].start if main else float("inf")
        self._indexed = {
            self._scopes.variable_of(each.container)
            for each in inference.operations
            if type(each) is tree.Index
        }
        self._defs = {each.function for each in leading if type(each) is tree.DeclareFunction}
        fields = self._fields(returned, [*leading, *main])
        self._pending = Pending(inference, main[:-1] if returned else main, fields)
        for name, value in fields.items():
            self._export_field(name, value, self._scopes.variable_of(returned))
        defined = definitions(leading, self._scopes)
        for variable in self._scopes.top_level.values():
            identifier = exported_name(variable.name)
            is_free = identifier not in self.names and identifier[0] != "_"
            is_free &= not getattr(variable.initial, "is_twin", False)
            is_wanted = variable in defined or not main or self._is_for_python(variable)
            if is_free and is_wanted and variable in shared and self._leads(variable):
                self._export(identifier, variable)
        # The agents and tools that `main` makes and does not return.
        unreachable = {exported_name(each.name) for each in definitions(main, self._scopes)}
        self.unreachable = [] if self.is_open else sorted(unreachable - self.names.keys())

    def _fields(
        self, table: tree.Expression | None, statements: list[tree.Statement]
    ) -> dict[str, tree.Expression | None]:
        """The named fields of the returned table. One that is set twice has no known value."""
        variable = self._scopes.variable_of(table)
        literal = variable.fixed_value if variable else table
        found: list[tuple[tree.Expression | None, tree.Expression | None]] = []
        if type(literal) is tree.TableLiteral:
            found += [(each.key, each.value) for each in literal.fields if each.key]
        elif not isinstance(literal, (tree.Constant, tree.Function)):
            self.is_open = table is not None and self._may_have_fields(table, literal)
        may_change = table and variable and self._may_have_fields(table, literal)
        for statement in statements if may_change else ():
            for node in tree.walk(statement):
                match node:
                    case tree.Assign(targets, values):
                        is_plain = node is statement and len(targets) == 1
                        found += [
                            (each.key, values[0] if is_plain else None)
                            for each in targets
                            if type(each) is tree.Index
                            and self._scopes.variable_of(each.container) is variable
                        ]
                    case tree.Call(tree.Name("setmetatable")):
                        pass
                    case tree.Call(_, given) | tree.Declare(_, given):
                        self.is_open |= variable in map(self._scopes.variable_of, given)
                    case tree.MethodCall(receiver):
                        self.is_open |= self._scopes.variable_of(receiver) is variable
        fields: dict[str, tree.Expression | None] = {}
        for key, value in found:
            self.is_open |= type(key) is not tree.Constant
            if (name := library.field_name(key)) and name.isidentifier() and name[:2] != "__":
                fields[name] = None if name in fields else value
        return fields

    def _may_have_fields(self, node: tree.Expression, value: tree.Expression | None) -> bool:
        is_opaque = library.defined_by(value, self._scopes) in ("agent", "shape")
        return not is_opaque and self._inference.kinds.get(node, ANY).may_be(TABLE)

    def _export_field(
        self, name: str, value: tree.Expression | None, table: Variable | None
    ) -> None:
        identifier, variable = exported_name(name), self._scopes.variable_of(value)
        self.names[identifier] = known = variable.fixed_value if variable else value
        if table and value and value.start < self._start and self._leads(table):
            is_function = type(known) is tree.Function and not self._pending.affects_code(value)
            if is_function or library.is_definition(known, self._scopes):
                self.aliases[identifier] = table, name
                return
        elif (
            not table and variable and self._leads(variable) and not self._pending.affects(variable)
        ):
            self._export(identifier, variable)
            return
        self.late.append(identifier)

    def _export(self, identifier: str, variable: Variable) -> None:
        self.names[identifier] = variable.fixed_value
        if identifier != exported_name(variable.name) or identifier[0] == "_":
            self.aliases[identifier] = variable, None
        elif not self._may_be_function(variable):
            self.bearers[variable] = identifier
        elif (
            not variable.reads
            and identifier == variable.name
            and variable.fixed_value in self._defs
        ):
            self.bearers[variable] = identifier
            self.decorated.add(variable)
        else:
            self.aliases[identifier] = variable, None  # The file's own calls skip the check.

    def _may_be_function(self, variable: Variable) -> bool:
        kind, value = self._inference.slots[variable].kind, variable.fixed_value
        is_data = type(value) is tree.TaggedString or variable in self._indexed
        if is_data or library.is_definition(value, self._scopes):
            return False
        return bool(kind.functions) or kind.may_be(FOREIGN)

    def _leads(self, variable: Variable) -> bool:
        """Whether an import declares it, other than as a name for a standard module."""
        name = variable.declaration
        if name is None or name.start >= self._start or not variable.top_level:
            return False
        return library.standard_module(name, self._scopes) is None

    def _is_for_python(self, variable: Variable) -> bool:
        """Whether it holds no table that the file uses, and no function that the file calls."""
        kind = self._inference.slots[variable].kind
        is_used = variable.reads and (kind.tables or any(f.is_called for f in kind.functions))
        is_general = all(site.escaped for site in kind.sites)
        return (
            is_general and not is_used and not self.is_open and not self._pending.affects(variable)
        )
