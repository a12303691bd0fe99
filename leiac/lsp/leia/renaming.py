"""Whether all that depends on a name can be seen, without which renaming it is not safe."""

import os
from collections.abc import Iterator

from ...analysis.library import field_name, is_shape
from ...check.definitions import AGENT_AS_TOOL, agents_in, model_tables, tool_lists
from ...check.linked.meanings import Outcome, Standard, Written, part_of
from ...check.linked.origins import File
from ...check.subject import argument
from ...syntax import tree
from ..answers import Refusal, Symbol
from . import contexts
from .file import Draft
from .occurrences import occurrences
from .program import Program, place_of, symbol_of

_READS = (tree.Name, tree.Index, tree.Call, tree.Parenthesized)


def check_renamable(program: Program, symbol: Symbol) -> None:
    file = program.file(symbol.path)
    _need_whole(file)
    for agent in agents_in(file.subject):
        # An agent without `params` takes the names of its config function's parameters.
        config = file.subject.value(agent.config)
        own = config.parameters if isinstance(config, tree.Function) else []
        is_named = file.subject.field(agent.options, "params") is None
        if is_named and any(each.start == symbol.start for each in own):
            _check_parameter(program, Written(file, agent.node), symbol.name)
    for table in file.subject.all(tree.TableLiteral):
        member = program.members(Written(file, table)).get(symbol.name)
        if member and symbol_of(member) == symbol:
            return _check_key(program, Written(file, table), symbol)


def _need_whole(file: Draft) -> None:
    if not file.recovered.is_whole:
        raise Refusal(f"{os.path.basename(file.path)} has a syntax error, which may hide a use")


def _check_key(program: Program, table: Written, symbol: Symbol) -> None:
    (file, node), name = table, symbol.name
    holder = file.parents[node]
    if node in map(file.subject.value, model_tables(file.subject).values()):
        entry = program.members(file.meaning(program.members(table)[name].value))
        if name == "default" or (entry and entry.keys().isdisjoint(["provider_model", "model"])):
            raise Refusal(f"the name `{name}` itself decides which model is asked")
        return _check_all_seen(program, symbol, is_field=False)
    is_example = isinstance(holder, tree.Field) and field_name(holder.key) == "output"
    if is_shape(holder) or (is_example and contexts.options_of(file, file.table_of(holder))):
        return _check_all_seen(program, symbol, is_field=True)
    if isinstance(holder, tree.Field) and field_name(holder.key) == "params":
        agent = file.parents.get(file.table_of(holder))
        if isinstance(agent, tree.TaggedBlock) and agent.tag == "agent":
            return _check_parameter(program, Written(file, agent), name)
    if options := contexts.options_of(file, node):
        raise Refusal(f"leiac reads the fields of this {options.kind} by their names")
    _check_followed(program, table)


def _check_all_seen(program: Program, symbol: Symbol, is_field: bool) -> None:
    """An answer or a model's name can be passed anywhere, so each text spelt so must be known."""
    sharing = program.related(program.file(symbol.path))
    for path in sorted({each.path for file in sharing for each in program.related(file)}):
        _need_whole(file := program.file(path))
        known = {each.start for each in occurrences(program, file) if each.symbol == symbol}
        for text in file.subject.all(tree.Constant):
            is_doubtful = text.value == symbol.name and text.start not in known
            if is_doubtful and not _is_another(file, text, is_field):
                where = place_of(file, text)
                raise Refusal(f"at {where}, `{symbol.name}` may or may not be the same thing")


def _is_another(file: File, text: tree.Constant, is_field: bool) -> bool:
    """Whether a key is plainly not a field of an answer, or not the name of a model."""
    match file.parents[text]:
        case tree.Index(container, key) if key is text:
            return not is_field or isinstance(file.meaning(container), (Standard, Outcome))
        case tree.Field(key) as field if key is text:
            table = file.table_of(field)
            if is_field:
                return contexts.options_of(file, table) is not None
            return table not in map(file.subject.value, model_tables(file.subject).values())
    return False


def _check_parameter(program: Program, agent: Written, name: str) -> None:
    for file in map(program.file, program.workspace.with_importers([agent.file.path])):
        tools = [each for tools in tool_lists(file.subject) for each in file.subject.items(tools)]
        wrapped = [argument(call, 0) for _, call in file.subject.calls(*AGENT_AS_TOOL)]
        if any(file.meaning(each) == agent for each in [*tools, *wrapped]):
            raise Refusal(f"this agent is a tool too, so a model sees the name `{name}`")


def _check_followed(program: Program, table: Written) -> None:
    """The table, and each that holds it, must go only where its keys are read by their names."""
    files = [*map(program.file, program.workspace.with_importers([table.file.path]))]
    tables = [table]
    for held in tables:
        for file, use in _uses(program, files, held):
            if use is file.exported:
                _check_loads(program, files, file)
            elif holder := _holder(program, file, use, held):
                tables += [holder] * (holder not in tables)
            elif not _is_harmless(file, use):
                reason = "is used as a whole, and what reads its keys there cannot be seen"
                raise Refusal(f"at {place_of(file, use)} the table {reason}")


def _uses(program: Program, files: list[Draft], table: Written) -> Iterator[tuple[File, tree.Node]]:
    yield table.file, table.node
    for file in files:
        for node in file.parents:
            if isinstance(node, _READS) and file.meaning(node) == table:
                yield file, node


def _holder(program: Program, file: File, use: tree.Node, table: Written) -> Written | None:
    """The table in which this use stores another, under a name that has no other value."""
    match file.parents.get(use):
        case tree.Field(key, value) as field if value is use:
            holder: Written | None = Written(file, file.table_of(field))
        case tree.Assign([tree.Index(container, key)], [value]) if value is use:
            holder = file.origin(container)
        case _:
            return None
    return holder if part_of(holder, field_name(key) or "") == table else None


def _is_harmless(file: File, use: tree.Node) -> bool:
    match file.parents.get(use):
        case tree.Index(container, tree.Constant()):
            return container is use
        case tree.Declare(targets, values) | tree.Assign(targets, values):
            variables = filter(None, map(file.scopes.variable_of, targets))
            return use not in values or any(each.fixed_value is use for each in variables)
        case tree.Binary(operator):
            return operator in ("==", "!=")
        case tree.Parenthesized() | tree.Import() | tree.Perform() | tree.Branch():
            return True
    return False


def _check_loads(program: Program, files: list[Draft], exporter: File) -> None:
    """Each file that names the exporter must load it in a way that is followed."""
    for file in files:
        _need_whole(file)
        loads: list[tuple[str | None, tree.Node, bool]] = [
            (each.path, each, not file.scopes.variables[each.name].writes)
            for each in file.subject.all(tree.Import)
        ]
        for text in file.subject.all(tree.Constant):
            parent = file.parents[text]
            if not (isinstance(parent, (tree.Index, tree.Field)) and parent.key is text):
                loads.append((field_name(text), text, contexts.names_a_module(file, text)))
        is_indirect = any(_is_indirect(file, each) for each in file.subject.all(tree.Name))
        for name, node, is_followed in loads:
            is_doubtful = not is_followed and (is_indirect or type(node) is tree.Import)
            if name and is_doubtful and program.workspace.locate(name, file.path) == exporter.path:
                raise Refusal(
                    f"at {place_of(file, node)} the file is loaded in a way that hides its uses"
                )


def _is_indirect(file: File, name: tree.Name) -> bool:
    """Whether this is `require`, other than called with a path that is written out."""
    match file.parents.get(name):
        case tree.Call(callee, [tree.Constant()]) if callee is name:
            return False
    return name.name == "require"
