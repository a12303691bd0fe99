"""The expressions whose value a schema describes: typed parameters, answers, and their parts."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...analysis.jumps import returned_by
from ...analysis.library import field_name
from ...syntax import tree
from ...syntax.typed_agents import EACH_CALL
from ..definitions import agent_of, agents_in, tools_in
from ..subject import argument
from .origins import File, Written
from .reaching import Reaching
from .schemas import Schema, Schemas

_LOOPS = ("llm.run_agent", "llm.react", "loop.react", "loop.simple")
_OPENING = ("additionalProperties", "patternProperties", "allOf", "$ref", "if")


class Typed(NamedTuple):
    """A value that fits one of the `choices`, none of which is null."""

    choices: list[Schema]
    may_be_nil: bool
    # It is what an agent returns, and not the answer in it.
    is_result: bool = False

    def is_a(self, *kinds: str) -> bool:
        return all(_kind(each) in kinds for each in self.choices)

    def field_names(self) -> list[str] | None:
        """All that it can have, if it is a record that names them."""
        for each in self.choices:
            if not each.get("properties") or any(map(each.get, _OPENING)) or self.is_result:
                return None
        return [*dict.fromkeys(name for each in self.choices for name in each["properties"])]

    def field(self, name: str) -> "Typed | None":
        """Which choice holds is not known, so one that lacks the field does not make it nil."""
        owners = [each for each in self.choices if name in (each.get("properties") or ())]
        optional = all(name not in (each.get("required") or ()) for each in owners)
        return _typed([each["properties"][name] for each in owners], optional)

    def item(self) -> "Typed | None":
        is_list = self.is_a("array") and not any("prefixItems" in each for each in self.choices)
        return _typed([each.get("items", {}) for each in self.choices]) if is_list else None


def _kind(schema: Schema) -> object:
    kind = schema.get("type")
    kinds = [each for each in kind if each != "null"] if type(kind) is list else [kind]
    return kinds[0] if len(kinds) == 1 else None


def _typed(schemas: list[Schema], may_be_nil: bool = False) -> Typed | None:
    choices = []
    for schema in schemas:
        schema = schema if type(schema) is dict else {}
        if inner := "type" not in schema and (schema.get("anyOf") or schema.get("oneOf")):
            schemas += inner
            continue
        kind = schema.get("type")
        may_be_nil |= schema.get("nullable") is True or (type(kind) is list and "null" in kind)
        may_be_nil |= kind == "null"
        choices += [] if kind == "null" else [schema]
    return Typed(choices, may_be_nil) if choices else None


class Types:
    def __init__(self, file: File) -> None:
        self.file, self.subject, self._schemas = file, file.subject, Schemas()
        self._known: dict[tree.Expression, Typed | None] = {}
        # By the name that declares or assigns a variable. A schema is worked out only if needed.
        self._bound: dict[tree.Expression | None, Callable[[], Typed | None]] = {}
        self._stored = {field_name(each.key) for each in self.subject.stores}
        self._reaching = Reaching(self.subject)
        self._bind_variables()
        self._bind_parameters()

    def of(self, node: tree.Expression) -> Typed | None:
        value = self.subject.value(node) or node
        if variable := self.subject.scopes.variable_of(value):
            value = self._reaching.store_for(variable, value) or value
        if value not in self._known:
            self._known[value] = None
            self._known[value] = self._find(value)
        return self._known[value]

    def _find(self, value: tree.Expression) -> Typed | None:
        match value:
            case tree.Name() if value in self._bound:
                return self._bound[value]()
            case tree.Index(container, key) if owner := self.of(container):
                if (name := self.subject.text(key)) is None:
                    return owner.item()
                return None if name in self._stored else owner.field(name)
            case tree.Call():
                return self._result_of(value)
        return None

    def _result_of(self, call: tree.Call) -> Typed | None:
        file, request = self.file, argument(call, 0)
        if self.subject.builtin(call.callee) not in _LOOPS:
            called = file.origin(call.callee)
            agent = called and agent_of(called.file.subject, called.node)
            if called is None or agent is None or agent.flow:
                return None
            file, request = called.file, agent.options
            if agent.config:
                tables = returned_by(file.subject.value(agent.config))
                request = tables[0] if len(tables) == 1 else None
        table = file.origin(request)
        outputs = table.members().get("output", []) if table else []
        value = self._schemas.of_output(*outputs[0]) if len(outputs) == 1 else {}
        schema = {"type": "object", "properties": {"value": value}, "required": ["value"]}
        return Typed([schema], False, is_result=True)

    def _bind_variables(self) -> None:
        for statement in self.subject.all(tree.Declare):
            self._bound[statement.names[0]] = partial(self.of, statement.values[0])
        for assignment in self.subject.all(tree.Assign):
            self._bound[assignment.targets[0]] = partial(self.of, assignment.values[0])
        for loop in self.subject.all(tree.ForRange):
            self._bound[loop.value] = partial(self._item_of, loop.source)

    def _item_of(self, source: tree.Expression) -> Typed | None:
        match source:
            case tree.Call(callee, [walked]) if self.subject.builtin(callee) in ("ipairs", "pairs"):
                source = walked
        listed = self.of(source)
        item = listed and listed.item()
        return item and item._replace(may_be_nil=False)  # A loop skips the nulls.

    def _bind_parameters(self) -> None:
        subject = self.subject
        for tool in tools_in(subject):
            self._bind_arguments(tool.function, subject.field(tool.options, "params"))
        for agent in agents_in(subject):
            listed = agent.options.fields if type(agent.options) is tree.TableLiteral else []
            each_call = [each.value for each in listed if field_name(each.key) == EACH_CALL]
            for function in (agent.config, agent.flow, *each_call):
                self._bind_arguments(function, subject.field(agent.options, "params"))
        for table in subject.all(tree.TableLiteral):
            if output := subject.field(table, "output"):
                for name in self._parameters_of(subject.field(table, "validate"))[:1]:
                    self._bound[name] = partial(self._answer, output)

    def _answer(self, output: tree.Expression) -> Typed | None:
        return _typed([self._schemas.of_output(self.file, output)])

    def _parameters_of(self, node: tree.Expression | None) -> list[tree.Name]:
        """Those of a function that nothing else calls."""
        variable, function = self.subject.scopes.variable_of(node), self.subject.value(node)
        is_shared = variable and len(variable.reads) > 1
        return function.parameters if type(function) is tree.Function and not is_shared else []

    def _bind_arguments(
        self, function: tree.Expression | None, params: tree.Expression | None
    ) -> None:
        for place, name in enumerate(self._parameters_of(function) if params else ()):
            self._bound[name] = partial(self._argument, self.file.origin(params), place)
        # The compiler wraps a function that uses the parameters under names of its own.
        for result in returned_by(function) if params else ():
            if type(result) is tree.Call and function and result.start == function.start:
                self._bind_arguments(result.callee, params)

    def _argument(self, params: Written | None, place: int) -> Typed | None:
        schema = self._schemas.of_parameters(params)
        names = [*schema.get("properties", ())]
        return Typed([schema], False).field(names[place]) if place < len(names) else None
