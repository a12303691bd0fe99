"""The agents that a file exports, loaded as an import would load them."""

from collections import deque
from functools import partial
from typing import Any

from leia_runtime import Agent, Table, first
from leia_runtime.tooling import (
    Definition,
    Library,
    Modules,
    Value,
    definition_of,
    entries_of,
    exported_name,
)

from ...project.programs import LoadedScript
from ..runs import DEFAULT_SECONDS
from .rehearsal import Rehearsal, rehearse

_SECONDS_FOR_A_CALL = 10


class Exports:
    """Those that an import defines or, if `late`, those that only the file's `main` returns."""

    def __init__(self, script: LoadedScript, late: bool) -> None:
        self._script, self._late = script, late
        self.agents: dict[str, Definition] = {}
        # The public names that only `main` can give. It may return unknown ones too.
        self.late_names: set[str] = set()
        self.has_late_part = self._is_stale = False
        self._load()

    def call(self, name: str, arguments: list[Value], **changes: Any) -> Rehearsal:
        """Call an agent, with these changes to its definition."""
        if self._is_stale:
            self._load()
        agent: Agent[..., Any] = Agent(self.agents[name]._replace(**changes))
        path = self._script.source.path
        called = rehearse(path, partial(agent, *arguments), _SECONDS_FOR_A_CALL)
        # What the program kept of a stand-in, or of a task, must not reach the next call.
        stand_ins = tuple(sorted({*self._stand_ins, *called.stand_ins}))
        self._is_stale = bool(stand_ins) or called.started_tasks
        return called._replace(stand_ins=stand_ins)

    def _load(self) -> None:
        loaded = rehearse(self._script.source.path, self._import, DEFAULT_SECONDS)
        self.obstacle = "it calls a model" if loaded.request else loaded.obstacle
        self._stand_ins, self._is_stale = loaded.stand_ins, False

    def _import(self) -> None:
        program = self._script.runnable().program
        namespace = self._script.namespace(program)
        public = [name for name in namespace["__all__"] if name != "main"]
        self.late_names = {name for name in public if name not in namespace}
        self.has_late_part = "__getattr__" in namespace
        seen: set[int] = set()

        def agents_among(named: list[tuple[str, Value]]) -> dict[str, Definition]:
            # A required file's agents have golden files of their own.
            required = program.state(Modules).given.values()
            seen.update(id(each) for each in required if isinstance(each, Table))
            return _agents_in(named, seen)

        self.agents = agents_among([(name, namespace.get(name)) for name in public])
        if self._late:
            self.agents = {}
            returned = first(namespace["main"]())
            is_table = isinstance(returned, Table)
            fields = [(exported_name(key), each) for key, each in _members(returned)]
            self.agents = agents_among(fields if is_table else [("return", returned)])


def _agents_in(named: list[tuple[str, Value]], seen: set[int]) -> dict[str, Definition]:
    """Each agent once, by its shortest name. One within a table is named as `table.field`."""
    agents, pending = {}, deque(named)
    while pending:
        name, value = pending.popleft()
        agent = definition_of(value)
        if (agent or isinstance(value, Table)) and id(value) not in seen:
            seen.add(id(value))
            if agent:
                agents[name] = agent
            pending += [(f"{name}.{key}", member) for key, member in _members(value)]
    return agents


def _members(value: Value) -> list[tuple[str, Value]]:
    if not isinstance(value, Table) or isinstance(value, Library):
        return []
    return [(str(key), each) for key, each in entries_of(value) if type(key) in (str, int)]
