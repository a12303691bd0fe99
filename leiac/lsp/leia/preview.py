"""The request that an agent or a turn sends, with each computed part as its source."""

import json
from collections.abc import Iterator
from typing import Any

from leia_runtime import LeiaError, as_text, from_python, to_python
from leia_runtime.tooling import (
    REQUEST_FIELDS,
    declared,
    field_identifiers,
    is_output_spec,
    make_shape,
)

from ...analysis.library import builtin, defined_by, is_shape
from ...analysis.specs import NotLiteral, Specs
from ...check.definitions import agents_in, tools_in
from ...check.subject import argument
from ...syntax import tree
from ..answers import code, fenced, paragraphs
from .file import File
from .meanings import Meanings, Member, Written

Fields = dict[str, Member]

# Texts and shapes that each use the one before twice would otherwise take exponential time.
_MOST_STEPS = 2_000
_STEPS_OF_A_SHAPE = 10
_LONGEST_TEXT = 20_000
_ROLES = {
    f"{owner}.{role}": role for owner in ("llm", "msg") for role in ("system", "user", "assistant")
}
_SETTINGS = REQUEST_FIELDS - {"model", "messages", "system", "user", "tools", "output"}


def parameters_of(meanings: Meanings, definition: Written) -> list[str]:
    """Those of a function, an agent or a tool, each with its type if it has one."""
    file, node = definition.file, definition.node
    if isinstance(node, tree.Function):
        rest = [f"{node.rest.name if node.rest else ''}..."] * node.variadic
        return [*(each.name for each in node.parameters), *rest]
    if params := meanings.options(definition).get("params"):
        table = meanings.written(file, params.value)
        typed = (
            meanings.options(table) if table and is_shape(table.node) else meanings.members(table)
        )
        listed = file.subject.items(params.value)
        return [
            *(file.subject.text(each) or file.text(each) for each in listed),
            *(f"{name}: {type_of(member)}" for name, member in typed.items()),
        ]
    functions = [each.config or each.flow for each in agents_in(file.subject) if each.node is node]
    function = meanings.written(file, functions[0]) if functions else None
    is_function = function and isinstance(function.node, tree.Function)
    return parameters_of(meanings, function) if function and is_function else []


def type_of(member: Member) -> str:
    """A field's type, or its example, on one line."""
    return " ".join(member.file.text(member.value).split())[:80] if member.value else ""


class Preview:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings, self._steps, self._has_shape = meanings, 0, False

    def agent(self, agent: Written) -> str:
        file, own = agent.file, self._meanings.options(agent)
        found = next((each for each in agents_in(file.subject) if each.node is agent.node), None)
        if found is None:
            return ""
        defaults: Fields = {}
        for _, call in file.subject.calls("llm.agent_defaults"):
            defaults = self._meanings.members(self._meanings.of(file, argument(call, 0)))
        note = "Its `flow` makes the requests, which inherit these fields." if found.flow else ""
        if found.config:
            tables = [*map(self._meanings.members, self._meanings.configs(agent))]
            requests = [self._request(file, defaults | each) for each in tables]
            unseen = f"Its request is what {code(file.text(found.config)[:80])} returns."
            return paragraphs(note, "\n\n---\n\nOr:\n\n".join(requests) or unseen)
        instructions = {"system": own["instructions"]} if "instructions" in own else {}
        fields = defaults | instructions | own
        first = next(iter(parameters_of(self._meanings, agent)), "its first argument")
        is_implied = "user" not in own and "messages" not in own
        implied = f"${{{first.partition(':')[0]}}}" if is_implied else None
        return paragraphs(note, self._request(file, fields, implied))

    def turn(self, turn: Written) -> str:
        return self._request(turn.file, self._meanings.options(turn))

    def text(self, file: File, node: tree.Expression) -> str:
        """An expression as text, with `${source}` for each part that only a run can tell."""
        self._steps += 1
        found = self._meanings.written(file, node) if self._steps < _MOST_STEPS else None
        match found:
            case Written(_, tree.Constant(value)) if value is not None:
                return as_text(value)[:_LONGEST_TEXT]
            case Written(home, tree.Concat(parts)):
                return "".join(self.text(home, each) for each in parts)[:_LONGEST_TEXT]
            case Written(
                home,
                tree.Interpolation(texts, holes) | tree.TaggedString("prompt", _, texts, holes),
            ):
                filled = [*(self.text(home, each) for each in holes), ""]
                return "".join(map(str.__add__, texts, filled))[:_LONGEST_TEXT]
        return f"${{{file.text(node)}}}"

    def schema(self, file: File, node: tree.Expression) -> str:
        """An `output` or a shape: its JSON Schema, its example, or else its source."""
        try:
            self._has_shape = False
            data = self._data(file, node)
            if self._has_shape or is_output_spec(data):
                data = to_python(builtin("llm.schema")(from_python(data)))
            return fenced(json.dumps(data, indent=2, ensure_ascii=False)[:_LONGEST_TEXT], "json")
        except (NotLiteral, LeiaError, TypeError):
            return fenced(file.text(node), "leia")

    def _data(self, file: File, node: tree.Expression) -> Any:
        def other(inner: tree.Expression) -> Any:
            self._steps += 1
            found = self._meanings.written(file, inner) if self._steps < _MOST_STEPS else None
            if found and is_shape(found.node):
                return self._shape(found)
            if found is None or found.node is inner:
                raise NotLiteral
            return self._data(found.file, found.node)

        return Specs(file.scopes, other).data(node)

    def _shape(self, shape: Written) -> type:
        self._has_shape = True
        self._steps += _STEPS_OF_A_SHAPE
        members = self._meanings.options(shape)
        fields = {}
        for key, identifier in field_identifiers(members).items():
            spec = self._data(shape.file, members[key].value or members[key].key)
            fields[identifier] = declared(identifier, key, spec)
        return make_shape(__name__, "Shape", fields)

    def _request(self, file: File, fields: Fields, user: str | None = None) -> str:
        given = {name: (at.file, at.value) for name, at in fields.items() if at.value}
        settings = [
            f"{name}: {at.text(value)}" for name, (at, value) in given.items() if name in _SETTINGS
        ]
        parts = [" · ".join([self._model(file, given.get("model")), *map(code, settings)])]
        messages: list[tuple[str, str]] = [
            (role, self.text(*given[role])) for role in ("system", "user") if role in given
        ]
        if "messages" in given:
            messages = [*self._messages(*given["messages"])]
        elif user:
            messages = [*(each for each in messages if each[0] != "user"), ("user", user)]
        parts += [f"**{role}**\n{fenced(text)}" for role, text in messages]
        if "tools" in given:
            parts.append(
                "\n".join(["**tools**", *(f"- {at}" for at in self._tools(*given["tools"]))])
            )
        if "output" in given:
            parts.append(f"**output**\n{self.schema(*given['output'])}")
        return paragraphs(*parts)

    def _model(self, file: File, given: tuple[File, tree.Expression] | None) -> str:
        name = self.text(*given) if given else "default"
        return f"**model** {self.route(file, name)}"

    def route(self, file: File, name: str) -> str:
        """A model's name, and the aliases that it leads through to the provider's own."""
        aliases, route = self._meanings.aliases(file), [name]
        while (entry := aliases.pop(route[-1], None)) and entry.value:
            fields = self._meanings.members(self._meanings.of(entry.file, entry.value))
            last = fields.get("provider_model") or fields.get("model")
            if items := entry.file.subject.items(entry.value):
                route.append(", then ".join(self.text(entry.file, each) for each in items))
            elif last and last.value:
                route.append(self.text(last.file, last.value))
                break
            elif not fields:
                route.append(self.text(entry.file, entry.value))
        return " → ".join(map(code, route))

    def _items(self, file: File, node: tree.Expression) -> list[tuple[File, tree.Expression]]:
        """Those of a list that is written out, or else the expression itself."""
        match self._meanings.of(file, node):
            case Written(home, tree.TableLiteral(fields)):
                return [(home, each.value) for each in fields if each.key is None]
        return [(file, node)]

    def _messages(self, file: File, node: tree.Expression) -> Iterator[tuple[str, str]]:
        for home, item in self._items(file, node):
            role, text = "messages", self.text(home, item)
            match self._meanings.of(home, item):
                case Written(at, tree.Call(callee, [given])) if (
                    at.subject.builtin(callee) in _ROLES
                ):
                    role, text = _ROLES[at.subject.builtin(callee) or ""], self.text(at, given)
                case Written(at, tree.TableLiteral() as body) | Written(
                    at, tree.TaggedBlock("prompt", _, body)
                ):
                    named, said = (at.subject.field(body, name) for name in ("role", "text"))
                    if said:
                        role, text = at.subject.text(named) or "message", self.text(at, said)
                case Written(_, tree.TaggedString("prompt")):
                    role = "user"
            yield role, text

    def _tools(self, file: File, node: tree.Expression) -> Iterator[str]:
        for home, item in self._items(file, node):
            tool = self._meanings.written(home, item)
            if tool and defined_by(tool.node, tool.file.scopes) in ("tool", "agent"):
                heading, description = self.heading(tool)
                yield ": ".join(filter(None, [code(heading), " ".join(description.split())]))
            else:
                yield code(home.text(item)[:80])

    def heading(self, definition: Written) -> tuple[str, str]:
        """How a model sees a tool or an agent: as `name(parameters)`, and its description."""
        file, subject = definition.file, definition.file.subject
        names = {each.node: each.name for each in tools_in(subject)}
        names |= {each.node: each.name for each in agents_in(subject)}
        name = self.text(file, given) if (given := names.get(definition.node)) else ""
        about = self._meanings.options(definition).get("description")
        description = self.text(about.file, about.value) if about and about.value else ""
        return f"{name}({', '.join(parameters_of(self._meanings, definition))})", description
