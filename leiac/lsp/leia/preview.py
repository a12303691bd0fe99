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
from ...check.definitions import agent_of, agents_in, tools_in
from ...check.linked.meanings import Member, Written
from ...check.linked.origins import File
from ...check.subject import argument
from ...syntax import tree
from ..answers import code, fenced, paragraphs
from .program import Program, options_table, place_of

# A request's fields. A text describes a value that only a run can tell.
_Fields = dict[str, Written | str]

# Texts and shapes that each use the one before twice would otherwise take exponential time.
_MOST_STEPS = 2_000
_STEPS_OF_A_SHAPE = 10
_LONGEST_TEXT = 20_000
_ROLES = {
    f"{owner}.{role}": role for owner in ("llm", "msg") for role in ("system", "user", "assistant")
}
# The library's modules and functions that leave a list as it is.
_READERS = ("llm.", "loop.", "json.", "len", "ipairs", "pairs", "print")
_SETTINGS = REQUEST_FIELDS - {"model", "messages", "system", "user", "tools", "output"}


def parameters_of(program: Program, definition: Written) -> list[str]:
    """Those of a function, an agent or a tool, each with its type if it has one."""
    file, node = definition.file, definition.node
    if isinstance(node, tree.Function):
        rest = [f"{node.rest.name if node.rest else ''}..."] * node.variadic
        return [*(each.name for each in node.parameters), *rest]
    if params := program.options(definition).get("params"):
        table = file.origin(params.value)
        typed = program.options(table) if table and is_shape(table.node) else program.members(table)
        listed = file.subject.items(params.value)
        return [
            *(file.subject.text(each) or file.text(each) for each in listed),
            *(f"{name}: {type_of(member)}" for name, member in typed.items()),
        ]
    functions = [each.config or each.flow for each in agents_in(file.subject) if each.node is node]
    function = file.origin(functions[0]) if functions else None
    is_function = function and isinstance(function.node, tree.Function)
    return parameters_of(program, function) if function and is_function else []


def type_of(member: Member) -> str:
    """A field's type, or its example, on one line."""
    return " ".join(member.file.text(member.value).split())[:80]


class Preview:
    def __init__(self, program: Program) -> None:
        self._program, self._steps, self._has_shape = program, 0, False

    def agent(self, agent: Written) -> str:
        file = agent.file
        if (found := agent_of(file.subject, agent.node)) is None:
            return ""
        defaults, notes = self._defaults(file)
        if found.flow:
            notes.append("Its `flow` makes the requests, which inherit these fields.")
        if found.config:
            tables = [each for each in file.configs(found) if each and each.members()]
            requests = [self._request(file, _merged(defaults, _fields(each))) for each in tables]
            unseen = f"Its request is what {code(file.text(found.config)[:80])} returns."
            return paragraphs(*notes, "\n\n---\n\nOr:\n\n".join(requests) or unseen)
        own = _fields(options_table(agent))
        if "instructions" in own:
            own.setdefault("system", own["instructions"])
        if "messages" not in own:
            first = next(iter(parameters_of(self._program, agent)), "its first argument")
            own.setdefault("user", first.partition(":")[0])
        return paragraphs(*notes, self._request(file, _merged(defaults, own)))

    def turn(self, turn: Written) -> str:
        return self._request(turn.file, _fields(options_table(turn)))

    def _defaults(self, file: File) -> tuple[_Fields, list[str]]:
        """The fields of the program's one `llm.agent_defaults`, and a note of where they are."""
        calls = [
            (each, call)
            for each in self._program.related(file)
            for _, call in each.subject.calls("llm.agent_defaults")
        ]
        tables = [each.origin(argument(call, 0)) for each, call in calls]
        places = " or ".join(place_of(*each) for each in calls)
        if len(tables) == 1 and (fields := _fields(tables[0])):
            return fields, [f"With the defaults of {places}."] * (calls[0][0] is not file)
        return {}, [f"The defaults of {places} may add fields."] * bool(calls)

    def text(self, file: File, node: tree.Expression) -> str:
        """An expression as text, with `${source}` for each part that only a run can tell."""
        self._steps += 1
        found = file.origin(node) if self._steps < _MOST_STEPS else None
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
            found = file.origin(inner) if self._steps < _MOST_STEPS else None
            if found and is_shape(found.node):
                return self._shape(found)
            if found is None or found.node is inner:
                raise NotLiteral
            return self._data(found.file, found.node)

        return Specs(file.scopes, other).data(node)

    def _shape(self, shape: Written) -> type:
        self._has_shape = True
        self._steps += _STEPS_OF_A_SHAPE
        members = self._program.options(shape)
        fields = {}
        for key, identifier in field_identifiers(members).items():
            spec = self._data(shape.file, members[key].value)
            fields[identifier] = declared(identifier, key, spec)
        return make_shape(__name__, "Shape", fields)

    def _request(self, file: File, fields: _Fields) -> str:
        known = {name: each for name, each in fields.items() if isinstance(each, Written)}

        def text(name: str) -> str:
            return self.text(*known[name]) if name in known else f"${{{fields[name]}}}"

        settings = [
            f"{name}: {known[name].file.text(known[name].node) if name in known else text(name)}"
            for name in fields
            if name in _SETTINGS
        ]
        model = self.route(file, text("model") if "model" in fields else "default")
        parts = [" · ".join([f"**model** {model}", *map(code, settings)])]
        roles: list[str] = ["messages"] if "messages" in fields else ["system", "user"]
        messages = [(role, text(role)) for role in roles if role in fields]
        if "messages" in known:
            messages = [*self._messages(*known["messages"])]
        parts += [f"**{role}**\n{fenced(said)}" for role, said in messages]
        if "tools" in fields:
            tools = self._tools(*known["tools"]) if "tools" in known else [code(text("tools"))]
            parts.append("\n".join(["**tools**", *(f"- {each}" for each in tools)]))
        if "output" in fields:
            output = self.schema(*known["output"]) if "output" in known else code(text("output"))
            parts.append(f"**output**\n{output}")
        return paragraphs(*parts)

    def route(self, file: File, name: str) -> str:
        """A model's name, and the aliases that it leads through to the provider's own."""
        aliases, route = self._program.aliases(file), [name]
        while entry := aliases.pop(route[-1], None):
            fields = self._program.members(entry.file.meaning(entry.value))
            last = fields.get("provider_model") or fields.get("model")
            if items := entry.file.subject.items(entry.value):
                route.append(", then ".join(self.text(entry.file, each) for each in items))
            elif last:
                route.append(self.text(last.file, last.value))
                break
            elif not fields:
                route.append(self.text(entry.file, entry.value))
        return " → ".join(map(code, route))

    def _items(self, file: File, node: tree.Expression) -> list[tuple[File, tree.Expression]]:
        """Those of a list that is written out and stays so, or else the expression itself."""
        found = file.origin(node)
        if found is None or type(found.node) is not tree.TableLiteral:
            return [(file, node)]
        if found.node is not node and any(_may_change(at, found) for at in {file, found.file}):
            return [(file, node)]
        return [(found.file, each) for each in found.file.subject.items(found.node)]

    def _messages(self, file: File, node: tree.Expression) -> Iterator[tuple[str, str]]:
        for home, item in self._items(file, node):
            role, text = "messages", self.text(home, item)
            match home.meaning(item):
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
            tool = home.origin(item)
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
        about = self._program.options(definition).get("description")
        description = self.text(about.file, about.value) if about else ""
        return f"{name}({', '.join(parameters_of(self._program, definition))})", description


def _fields(table: Written | None) -> _Fields:
    if table is None:
        return {}
    fields: _Fields = {}
    for name, (first, *others) in table.members().items():
        file, key, value = first
        # A store may be skipped, unless it stands in the same block as the table.
        is_inside = file is table.file and table.node.start <= key.start < table.node.end
        if others or not (is_inside or _block_of(file, key) is _block_of(*table)):
            places = ", ".join(place_of(each.file, each.key) for each in [first, *others])
            fields[name] = f"what may be stored at {places}"
        elif not tree.is_nil(value):
            fields[name] = Written(file, value)
    return fields


def _merged(defaults: _Fields, own: _Fields) -> _Fields:
    """As in the runtime, an agent's own `user` also beats default `messages`."""
    beaten = "messages" if "user" in own else None
    return {name: each for name, each in defaults.items() if name != beaten} | own


def _block_of(file: File, node: tree.Node) -> tree.Node:
    return next(each for each in file.ancestors(node) if type(each) is tree.Block)


def _may_change(file: File, listed: Written) -> bool:
    """Whether a file stores into a list, or gives it to a function that may."""
    subject = file.subject
    targets = [each.container for each in subject.stores]
    for call in subject.all(tree.Call):
        if not (subject.builtin(call.callee) or "").startswith(_READERS):
            targets += call.arguments
    return listed in map(file.origin, targets)
