"""What the files of a program do to their tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ...analysis.graph import reachable
from ...analysis.library import field_name
from ...syntax import tree
from ..subject import argument, written_fields
from .meanings import Member, Written

if TYPE_CHECKING:
    from .origins import File

# Library functions that give their first argument keys, and those that pass arguments on.
_CHANGE = ("setmetatable", "rawset", "table.merge")
_PASS_ON = (None, "pcall", "xpcall")


class Stores:
    def __init__(self) -> None:
        self._members: dict[Written, dict[str, list[Member]]] = {}
        # The keys that are stored in tables of unknown origin, and those under `+=` and the like.
        self.stray_keys: set[str] = set()
        self._updated_keys: set[str | None] = set()
        # Tables that get a computed key or a metatable. None stands for one of unknown origin.
        self._changed: set[Written | None] = set()
        # Those of them in which any value may be replaced.
        self._overwritten: set[Written | None] = set()
        # Values that go where they cannot be followed.
        self._escaped: list[Written] = []

    def members(self, table: Written) -> dict[str, list[Member]]:
        if table not in self._members:
            found = self._members[table] = defaultdict(list)
            for field in written_fields(table.node):
                key = table.file.subject.value(field.key)
                if key and (name := field_name(key)) is not None:
                    found[name].append(Member(table.file, key, field.value))
                elif field.key and type(field.key) is not tree.Constant:
                    self._changed.add(table)
        return self._members[table]

    def only(self, table: Written, name: str) -> Member | None:
        """The one value that a key can have."""
        given = self.members(table).get(name, [])
        may_change = name in self.stray_keys or name in self._updated_keys
        return None if len(given) != 1 or may_change or table in self._overwritten else given[0]

    def is_closed(self, table: Written) -> bool:
        """Whether it is a table literal with no keys but its members, and perhaps stray ones."""
        self.members(table)
        is_open = table in self._changed or (None in self._changed and table in self._lost)
        return type(table.node) is tree.TableLiteral and not is_open

    def note(self, file: File) -> None:
        subject = file.subject
        for statement in subject.all(tree.Assign):
            is_paired = len(statement.targets) == len(statement.values)
            for place, target in enumerate(statement.targets):
                if type(target) is tree.Index:
                    self._note(file, target, statement.values[place] if is_paired else target)
        for update in subject.all(tree.Update):
            if type(update.target) is tree.Index:
                self._updated_keys.add(subject.text(update.target.key))
        for name, call in subject.calls(*_CHANGE):
            self._changed.add(table := _table(file, argument(call, 0)))
            if name != "setmetatable":
                self._overwritten.add(table)
        self._escaped += [Written(file, each) for each in _escaping(file)]

    def _note(self, file: File, target: tree.Index, value: tree.Expression) -> None:
        table, key = _table(file, target.container), file.subject.value(target.key) or target.key
        if (name := field_name(key)) is None:
            if type(key) is not tree.Constant:
                self._changed.add(table)
                self._overwritten.add(table)
        elif table:
            table.members()[name].append(Member(file, key, value))
        else:
            self.stray_keys.add(name)

    @cached_property
    def _lost(self) -> set[Written]:
        def held_by(table: Written) -> Iterator[Written]:
            members = [each for listed in table.members().values() for each in listed]
            values = [each.file.origin(each.value) for each in members]
            values += map(table.file.origin, table.file.subject.items(table.node))
            return filter(None, values)

        return reachable(filter(None, map(Written.origin, self._escaped)), held_by)


def _table(file: File, node: tree.Expression | None) -> Written | None:
    found = file.origin(node)
    return found if found and type(found.node) is tree.TableLiteral else None


def _escaping(file: File) -> Iterator[tree.Expression]:
    subject = file.subject
    for call in subject.all(tree.Call):
        if subject.builtin(call.callee) in _PASS_ON:
            yield from call.arguments
    for method in subject.all(tree.MethodCall):
        yield from (method.receiver, *method.arguments)
    for statement in subject.all(tree.Return):
        yield from (each for each in statement.values if each is not file.exported)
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
