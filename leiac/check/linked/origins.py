"""Where a value is written, past variables, table keys and `require`, and what is stored in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from ...analysis.graph import reachable
from ...analysis.jumps import nested_statements
from ...analysis.library import field_name
from ...syntax import tree
from ..subject import Subject, argument

# Library functions that give their first argument keys, and those that pass arguments on.
_CHANGE = ("setmetatable", "rawset", "table.merge")
_PASS_ON = (None, "pcall", "xpcall")


class Written(NamedTuple):
    """An expression and its file."""

    file: File
    node: tree.Expression

    def origin(self) -> Written | None:
        return self.file.origin(self.node)

    def members(self) -> dict[str, list[Written]]:
        """For a table literal: every value that it is written or stored with, by key."""
        return self.file.stores.members(self)


class Stores:
    """What the files of a program do to their tables."""

    def __init__(self) -> None:
        self._members: dict[Written, dict[str, list[Written]]] = {}
        # The keys that are stored in tables of unknown origin.
        self.stray_keys: set[str] = set()
        # Tables that get a computed key or a metatable. None stands for one of unknown origin.
        self.changed: set[Written | None] = set()
        # Values that go where they cannot be followed.
        self.escaped: list[Written] = []

    def members(self, table: Written) -> dict[str, list[Written]]:
        if table not in self._members:
            found = self._members[table] = defaultdict(list)
            for field in table.node.fields if type(table.node) is tree.TableLiteral else ():
                if (name := table.file.subject.text(field.key)) is not None:
                    found[name].append(Written(table.file, field.value))
                elif field.key and type(field.key) is not tree.Constant:
                    self.changed.add(table)
        return self._members[table]

    def is_closed(self, table: Written) -> bool:
        """Whether it is a table literal with no keys but its members, and perhaps stray ones."""
        self.members(table)
        is_open = table in self.changed or (None in self.changed and table in self._lost)
        return type(table.node) is tree.TableLiteral and not is_open

    @cached_property
    def _lost(self) -> set[Written]:
        def held_by(table: Written) -> Iterator[Written]:
            values = [each for listed in table.members().values() for each in listed]
            values += [Written(table.file, each) for each in table.file.subject.items(table.node)]
            return filter(None, map(Written.origin, values))

        return reachable(filter(None, map(Written.origin, self.escaped)), held_by)


class File:
    """`require` gives the file that a name certainly loads."""

    def __init__(self, subject: Subject, require: Callable[[str], File | None], stores: Stores):
        self.subject, self.stores, self._require = subject, stores, require
        self._origins: dict[tree.Expression, Written | None] = {}
        self._has_noted = False

    def origin(self, node: tree.Expression | None) -> Written | None:
        """The literal, block or call that gives an expression its value."""
        if (value := self.subject.value(node)) is None:
            return None
        if value not in self._origins:
            self._origins[value] = None  # Ends the recursion if values refer to each other.
            self._origins[value] = self._find(value)
        return self._origins[value]

    def _find(self, value: tree.Expression) -> Written | None:
        match value:
            case tree.Name():
                variable = self.subject.scopes.variable_of(value)
                return self._load(variable.imported) if variable and not variable.writes else None
            case tree.Index(container, key):
                owner, name = self.origin(container), self.subject.text(key)
                values = owner.members().get(name, []) if owner and name else []
                is_certain = len(values) == 1 and name not in self.stores.stray_keys
                return values[0].origin() if is_certain else None
            case tree.Call(callee) if self.subject.builtin(callee) == "require":
                return self._load(self.subject.text(argument(value, 0)))
        return Written(self, value)

    def _load(self, name: str | None) -> Written | None:
        if (file := self._require(name) if name else None) is None:
            return None
        file.note_stores()
        return file.origin(file._returned)

    @cached_property
    def _returned(self) -> tree.Expression | None:
        statements = nested_statements(self.subject.statements)
        match [each for each in statements if type(each) is tree.Return]:
            case [tree.Return([value, *_])]:
                return value
        return None

    def note_stores(self) -> None:
        """Add this file's to the program's. No finding is sound until every file has."""
        if self._has_noted:
            return
        self._has_noted = True
        for statement in self.subject.all(tree.Assign):
            for place, target in enumerate(statement.targets):
                is_paired = len(statement.targets) == len(statement.values)
                self._note(target, statement.values[place] if is_paired else target)
        for _, call in self.subject.calls(*_CHANGE):
            self.stores.changed.add(self._table(argument(call, 0)))
        self.stores.escaped += [Written(self, each) for each in self._escaping()]
        self._origins.clear()  # They were found before all the stores were known.

    def _table(self, node: tree.Expression | None) -> Written | None:
        found = self.origin(node)
        return found if found and type(found.node) is tree.TableLiteral else None

    def _note(self, target: tree.Target, value: tree.Expression) -> None:
        if type(target) is not tree.Index:
            return
        table, key = self._table(target.container), self.subject.value(target.key)
        if (name := field_name(key)) is None:
            if type(key) is not tree.Constant:
                self.stores.changed.add(table)
        elif table:
            table.members()[name].append(Written(self, value))
        else:
            self.stores.stray_keys.add(name)

    def _escaping(self) -> Iterator[tree.Expression]:
        subject = self.subject
        for call in subject.all(tree.Call):
            if subject.builtin(call.callee) in _PASS_ON:
                yield from call.arguments
        for method in subject.all(tree.MethodCall):
            yield from (method.receiver, *method.arguments)
        for statement in subject.all(tree.Return):
            yield from (each for each in statement.values if each is not self._returned)
        for assignment in subject.all(tree.Assign):
            if tree.Name in map(type, assignment.targets):
                yield from assignment.values
        for variable in dict.fromkeys(subject.scopes.variables.values()):
            if variable.writes and variable.initial:
                yield variable.initial
        for choice in subject.all(tree.Binary):
            if choice.operator in ("&&", "||"):
                yield from (choice.left, choice.right)
        yield from (loop.source for loop in subject.all(tree.ForRange))
