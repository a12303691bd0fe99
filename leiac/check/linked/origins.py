"""What an expression stands for, past variables, keys, calls and `require`, without a run.

The checks and the language server both ask here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from leia_runtime.tooling import MODULES

from ...analysis.jumps import nested_statements, returned_by
from ...analysis.scopes import Variable
from ...syntax import tree
from ...syntax.typed_agents import each_call_fields
from ..definitions import Agent, agent_of
from ..subject import Subject, argument
from .bindings import Binding, Role, bindings_in
from .meanings import Data, Item, Meaning, Outcome, Standard, Written, part_of
from .reaching import Reaching
from .stores import Stores

_LOOPS = ("llm.run_agent", "llm.react", "loop.react", "loop.simple", "loop.plan_execute")


class File:
    """A file of a program. `require` gives the file that a name certainly loads."""

    def __init__(self, subject: Subject, require: Callable[[str], File | None], stores: Stores):
        self.subject, self.stores, self._require = subject, stores, require
        self.source, self.scopes, self.block = subject.source, subject.scopes, subject.block
        self.path = subject.source.path
        self._meanings: dict[tuple[tree.Expression, int], Meaning] = {}
        self._reaching = Reaching(subject)
        self._has_noted = False

    def note_stores(self) -> None:
        """Add this file's to the program's. No answer is sound until every file has."""
        if not self._has_noted:
            self._has_noted = True
            self.stores.note(self)
            self._meanings.clear()  # They were found before all the stores were known.

    def meaning(self, node: tree.Expression | None, result: int = 0) -> Meaning:
        """That of one of an expression's results."""
        if node is None:
            return None
        if (key := (node, result)) not in self._meanings:
            self._meanings[key] = None  # Ends the recursion if values refer to each other.
            self._meanings[key] = self._find(node, result)
        return self._meanings[key]

    def origin(self, node: tree.Expression | None) -> Written | None:
        """The literal, block or call that gives an expression its value."""
        found = self.meaning(node)
        return found if type(found) is Written else None

    def configs(self, agent: Agent) -> list[Written | None]:
        """What an agent's `config` function returns, other than nil."""
        function = self.origin(agent.config)
        if function is None:
            return []
        results = returned_by(function.node)
        return [function.file.origin(each) for each in results if not tree.is_nil(each)]

    @cached_property
    def exported(self) -> tree.Expression | None:
        """What `require` gives for this file, if it has one `return`."""
        statements = nested_statements(self.subject.statements)
        match [each for each in statements if type(each) is tree.Return]:
            case [tree.Return([value, *_])]:
                return value
        return None

    def text(self, node: tree.Node) -> str:
        return self.source.text[node.start : node.end]

    @property
    def parents(self) -> dict[tree.Node, tree.Node]:
        return self.subject.parents

    def ancestors(self, node: tree.Node) -> Iterator[tree.Node]:
        while node in self.parents:
            yield (node := self.parents[node])

    def table_of(self, field: tree.Node) -> tree.Expression:
        """The table that a field is written in, even if the parser moved it to `each_call`."""
        table = self.parents[field]
        assert isinstance(table, tree.TableLiteral)
        return self._moved.get(table, table)

    @cached_property
    def _moved(self) -> dict[tree.Node, tree.TableLiteral]:
        return {
            self.parents[moved[0]]: body
            for _, body in self.subject.blocks("agent")
            for moved in filter(None, map(each_call_fields, body.fields))
        }

    @cached_property
    def _bindings(self) -> dict[tree.Node | None, Binding]:
        return bindings_in(self.subject)

    def _find(self, node: tree.Expression, result: int) -> Meaning:
        match node:
            case tree.Call():
                return self._called(node, result)
            case tree.TaggedBlock("turn"):
                return Outcome("error" if result else "reply")
            case _ if result:
                return None
            case tree.Name():
                if variable := self.scopes.variables.get(node):
                    return self._held(variable, node)
                standard = self.subject.module(node) or self.subject.builtin(node)
                return Standard(standard) if standard else None
            case tree.Index(container, key):
                name = self.subject.text(key)
                return part_of(self.meaning(container), Item.INDEXED if name is None else name)
            case tree.Parenthesized(inner):
                return self.meaning(inner)
        return Written(self, node)

    def _held(self, variable: Variable, name: tree.Name) -> Meaning:
        if variable.imported:
            return None if variable.writes else self._load(variable.imported)
        if variable.fixed_value:
            return self.meaning(variable.fixed_value)
        return self._bound(self._reaching.store_for(variable, name))

    def _bound(self, name: tree.Name | None) -> Data | Outcome | None:
        """What a declaration or an assignment gives this name, if that is a kind of value."""
        found: Meaning = None
        match self._bindings.get(name):
            case Binding(Role.RESULT, source, place):
                found = self.meaning(source, place)
            case Binding(Role.ITEM, source):
                found = part_of(self.meaning(source), Item.LOOPED)
            case Binding(Role.ANSWER, source):
                found = Data(Written(self, source), True)
            case Binding(Role.ARGUMENT, source, place) if params := self.origin(source):
                names = [*params.body().members()][place : place + 1]
                found = Data(params, False, (*names,)) if names else None
        return found if isinstance(found, (Data, Outcome)) else None

    def _called(self, call: tree.Call, result: int) -> Meaning:
        requests: list[Written | None]
        match self.meaning(call.callee):
            case Standard("require"):
                return None if result else self._load(self.subject.text(argument(call, 0)))
            case Standard("llm.turn" | "eval.judge"):
                return Outcome("error" if result else "reply")
            case Standard(name) if name in _LOOPS:
                requests = [self.origin(argument(call, 0))]
            case Written(home, node) if agent := agent_of(home.subject, node):
                if agent.flow and not result:
                    return None  # It gives whatever its flow returns.
                requests = home.configs(agent) if agent.config else [home.origin(agent.options)]
            case _:
                return None if result else Written(self, call)
        return Outcome("error") if result else Outcome("answer", _shared_output(requests))

    def _load(self, name: str | None) -> Meaning:
        if name in MODULES:
            return Standard(name)
        if (file := self._require(name) if name else None) is None:
            return None
        file.note_stores()
        return file.meaning(file.exported)


def _shared_output(requests: list[Written | None]) -> Data | None:
    """The answer to any of these requests, if they all have the same `output`."""
    listed = [each.members().get("output", []) if each else [] for each in requests]
    outputs = {each[0].file.origin(each[0].value) if len(each) == 1 else None for each in listed}
    output = outputs.pop() if len(outputs) == 1 else None
    return Data(output, True) if output else None
