"""What an expression stands for, across files, as far as the sources show without a run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from leia_runtime.tooling import KEYWORDS, MODULES

from ...analysis.jumps import returned_by
from ...analysis.library import defined_by, field_name, is_shape
from ...analysis.scopes import Variable
from ...check.definitions import agents_in, model_tables
from ...check.subject import argument, library_of
from ...syntax import tree
from ..answers import Symbol
from ..workspace import Workspace
from .file import File

_DEEPEST = 60
_LOOPS = ("llm.run_agent", "llm.react", "loop.react", "loop.simple", "loop.plan_execute")
# The fields of the tables that the runtime gives, with the kind of any that is such a table too.
OUTCOMES: dict[str, dict[str, str | None]] = {
    "answer": {
        **dict.fromkeys(["value", "text", "status", "reason", "history"]),
        "result": "reply",
    },
    "reply": {**dict.fromkeys(["text", "status", "reason", "calls"]), "usage": "usage"},
    "usage": dict.fromkeys(["input_tokens", "output_tokens", "cost", "latency_ms"]),
    "error": dict.fromkeys(["kind", "message"]),
}


@dataclass(frozen=True)
class Written:
    """The value of this very expression, such as a table, a function or a block."""

    file: File
    node: tree.Expression


@dataclass(frozen=True)
class Standard:
    """A module or a member of the library, such as "llm" or "llm.turn"."""

    name: str


@dataclass(frozen=True)
class Data:
    """A value that a shape, a schema's spec or an example describes."""

    spec: Written
    is_example: bool = False


@dataclass(frozen=True)
class Outcome:
    """A table of a kind in OUTCOMES. `value` describes its field of that name."""

    kind: str
    value: Data | None = None


Meaning: TypeAlias = Written | Standard | Data | Outcome | None


class Member(NamedTuple):
    """A key that a source writes. It has no `value` if it is given several."""

    file: File
    key: tree.Expression
    value: tree.Expression | None

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.file.path, self.key.start, field_name(self.key) or "")


class Meanings:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._files: dict[str, File] = {}
        self._known: dict[tuple[tree.Expression, int], Meaning] = {}
        self._members: dict[Written, dict[str, Member]] = {}
        self._depth = 0

    def file(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = self.workspace.derived(path, File)
        return self._files[path]

    def of(self, file: File, node: tree.Expression | None, result: int = 0) -> Meaning:
        """The meaning of one of an expression's results."""
        if node is None or self._depth > _DEEPEST:
            return None
        if (node, result) not in self._known:
            self._known[node, result] = None  # Ends the recursion if names refer to each other.
            self._depth += 1
            self._known[node, result] = self._work_out(file, node, result)
            self._depth -= 1
        return self._known[node, result]

    def written(self, file: File, node: tree.Expression | None) -> Written | None:
        meaning = self.of(file, node)
        return meaning if isinstance(meaning, Written) else None

    def required(self, file: File, name: str | None) -> Meaning:
        if name in MODULES:
            return Standard(name)
        path = self.workspace.locate(name, file.path) if name else None
        return self.of(self.file(path), self.file(path).exported) if path else None

    def members(self, meaning: Meaning) -> dict[str, Member]:
        """The keys of a table or of described data, as a source writes them."""
        if isinstance(meaning, Data):
            return self._literal_members(self._record_of(meaning))
        return self._literal_members(meaning) if isinstance(meaning, Written) else {}

    def member(self, meaning: Meaning, name: str) -> Meaning:
        match meaning:
            case Standard(module) if is_module(module) and library_of(module)._has(name):
                return Standard(f"{module}.{name}")
            case Outcome(kind, value):
                inner = OUTCOMES[kind].get(name)
                return value if name == "value" else Outcome(inner) if inner else None
        if not (found := self.members(meaning).get(name)):
            return None
        if isinstance(meaning, Data):
            return self._data(found.file, found.value, meaning.is_example)
        return self.of(found.file, found.value)

    def aliases(self, file: File) -> dict[str, Member]:
        """The models of a file, and of the files that it requires or is required by."""
        names = [each.path for each in file.subject.all(tree.Import)]
        names += filter(
            None,
            (file.subject.text(argument(call, 0)) for _, call in file.subject.calls("require")),
        )
        paths = [self.workspace.locate(name, file.path) for name in names]
        paths += self.workspace.with_importers([file.path])
        others = [self.file(path) for path in paths if path and path != file.path]
        return {
            name: member
            for each in [*others, file]
            for table in model_tables(each.subject).values()
            for name, member in self.members(self.of(each, table)).items()
        }

    def options(self, definition: Written) -> dict[str, Member]:
        """The fields of a block, or of the table of options that a call is given last."""
        file, node = definition.file, definition.node
        if isinstance(node, tree.TaggedBlock):
            return self._literal_members(Written(file, node.body))
        last = node.arguments[-1] if isinstance(node, tree.Call) and node.arguments else None
        return self.members(self.of(file, last))

    def configs(self, agent: Written) -> list[Written]:
        """The tables that an agent's `config` function returns."""
        found = next((at for at in agents_in(agent.file.subject) if at.node is agent.node), None)
        function = self.written(agent.file, found and found.config)
        if function is None:
            return []
        tables = (self.written(function.file, each) for each in returned_by(function.node))
        return [each for each in tables if each and type(each.node) is tree.TableLiteral]

    def _work_out(self, file: File, node: tree.Expression, result: int) -> Meaning:
        if isinstance(node, tree.Call):
            return self._called(file, node, result)
        if isinstance(node, tree.TaggedBlock) and node.tag == "turn":
            return Outcome("error" if result else "reply")
        if result:
            return None
        match node:
            case tree.Parenthesized(inner):
                return self.of(file, inner)
            case tree.Name():
                return self._named(file, node)
            case tree.Index(container, key):
                owner, name = self.of(file, container), field_name(key)
                return self._item_of(owner) if name is None else self.member(owner, name)
        return Written(file, node)

    def _named(self, file: File, name: tree.Name) -> Meaning:
        variable = file.scopes.variables.get(name)
        if variable is None:
            standard = file.subject.module(name) or file.subject.builtin(name)
            return Standard(standard) if standard else None
        if variable.imported:
            return None if variable.writes else self.required(file, variable.imported)
        if variable.fixed_value:
            return self.of(file, variable.fixed_value)
        # Of a variable that changes, only the kind of its latest value is worth a guess.
        stores = file.variable_stores.get(variable, [])
        earlier = [at for at in stores if at.value.end <= name.start or at.target is name]
        if not earlier:
            return self._received(file, variable)
        latest = self.of(file, earlier[-1].value, earlier[-1].result)
        return latest if isinstance(latest, (Data, Outcome)) else None

    def _received(self, file: File, variable: Variable) -> Meaning:
        """What a loop's variable holds, or a parameter of a function in an agent or a tool."""
        name = variable.declaration
        owner = file.parents.get(name) if name else None
        if isinstance(owner, tree.ForRange) and name is owner.value:
            source = owner.source
            if isinstance(source, tree.Call) and file.subject.builtin(source.callee) == "ipairs":
                return self._item_of(self.of(file, argument(source, 0)))
            return self._item_of(self.of(file, source))
        if name is None or not isinstance(owner, tree.Function):
            return None
        field = next((each for each in file.ancestors(owner) if type(each) is tree.Field), None)
        if field is None:
            return None
        fields = self._literal_members(Written(file, file.table_of(field)))
        if field.value is owner and field_name(field.key) == "validate":
            return self._output(fields)
        params = fields.get("params")
        declared = self.members(self.of(file, params and params.value)).get(name.name)
        return self._data(declared.file, declared.value, False) if declared else None

    def _called(self, file: File, call: tree.Call, result: int) -> Meaning:
        callee = self.of(file, call.callee)
        match callee:
            case Standard("require"):
                return None if result else self.required(file, file.subject.text(argument(call, 0)))
            case Standard("llm.turn" | "eval.judge"):
                return Outcome("error" if result else "reply")
            case Standard(name) if name in _LOOPS:
                output = self._output(self.options(Written(file, call)))
                return Outcome("error") if result else Outcome("answer", output)
            case Written(home, node) if defined_by(node, home.scopes) == "agent":
                return Outcome("error") if result else self._answer(callee)
            case Written(home, tree.Function() as function):
                returned = [each for each in returned_by(function) if not tree.is_nil(each)]
                if len(returned) == 1:
                    given = self.of(home, returned[0], result)
                    is_table = isinstance(given, Written) and type(given.node) is tree.TableLiteral
                    if is_table or not isinstance(given, Written):
                        return given
        return None if result else Written(file, call)

    def _answer(self, agent: Written) -> Meaning:
        if any(at.node is agent.node and at.flow for at in agents_in(agent.file.subject)):
            return None  # It gives whatever its flow returns.
        tables = [*map(self.members, self.configs(agent)), self.options(agent)]
        return Outcome("answer", next(filter(None, map(self._output, tables)), None))

    def _output(self, fields: dict[str, Member]) -> Data | None:
        output = fields.get("output")
        return self._data(output.file, output.value, True) if output else None

    def _data(self, file: File, spec: tree.Expression | None, is_example: bool) -> Data | None:
        """What a spec describes, past the calls and the tables of keywords that only wrap one."""
        found = self.written(file, spec)
        for _ in range(_DEEPEST):
            if found is None:
                return None
            file, node, inner = found.file, found.node, None
            fields = file.subject.fields(node)
            if isinstance(node, tree.Call):
                if file.subject.builtin(node.callee) in ("llm.schema", "llm.optional"):
                    inner, is_example = argument(node, 0), False
            elif "type" in fields and not is_example and fields.keys() <= {*KEYWORDS, "optional"}:
                inner = fields.get("properties", fields["type"]).value
            if inner is None:
                return Data(found, is_example and not is_shape(node))
            found = self.written(file, inner)
        return None

    def _record_of(self, data: Data) -> Written:
        file, node = data.spec.file, data.spec.node
        return Written(file, node.body) if is_shape(node) else data.spec

    def _item_of(self, meaning: Meaning) -> Data | None:
        if not isinstance(meaning, Data):
            return None
        items = meaning.spec.file.subject.items(meaning.spec.node)
        return self._data(meaning.spec.file, items[0], meaning.is_example) if items else None

    def _literal_members(self, table: Written) -> dict[str, Member]:
        if table not in self._members:
            file, members = table.file, {}
            for name, field in file.subject.fields(table.node).items():
                members[name] = Member(file, field.key or field.value, field.value)
            is_table = type(table.node) is tree.TableLiteral
            for key, store in file.field_stores.get(table.node, []) if is_table else ():
                first = members.get(name := str(key.value))
                value = None if first or store.result else store.value
                members[name] = Member(file, first.key if first else key, value)
            self._members[table] = members
        return self._members[table]


def is_module(name: str) -> bool:
    return name in MODULES or name in ("eval", "llm.config")
