"""Every name in a file, with its symbol: variables, keys, model aliases, labels and paths."""

import re
from collections.abc import Iterator

from ...analysis.library import field_name
from ...check.linked.meanings import Meaning, Standard, Written, part_of
from ...check.linked.origins import File
from ...syntax import tree
from ...syntax.tokens import skip_gap
from ..answers import Occurrence, Symbol
from . import contexts
from .program import Program, symbol_of

_PATH = re.compile(r"""(["'`]).*?\1""")


def occurrences(program: Program, file: File) -> list[Occurrence]:
    """A typed parameter is a key and several variables at one place, which share their symbol."""
    found = [*_paths(program, file), *_keys(program, file), *_aliases(program, file)]
    found += [*_labels(file), *_variables(file)]
    placed = {each.start: each for each in found if each.start < each.end}
    return [placed[start] for start in sorted(placed)]


def method_span(file: File, call: tree.MethodCall) -> tuple[int, int]:
    start = skip_gap(file.source.text, skip_gap(file.source.text, call.receiver.end) + 1)
    return start, start + len(call.name)


def _variables(file: File) -> Iterator[Occurrence]:
    for name in file.subject.all(tree.Name):
        variable = file.scopes.variables.get(name)
        first = variable and (
            variable.declaration or min(variable.writes + variable.reads, key=_start)
        )
        symbol = Symbol(file.path, first.start, name.name) if first else Symbol("", 0, name.name)
        if name.name.isidentifier():
            yield Occurrence(
                name.start, name.end, symbol, name.start == symbol.start and bool(first)
            )


def _start(node: tree.Node) -> int:
    return node.start


def _keys(program: Program, file: File) -> Iterator[Occurrence]:
    keyed: list[tuple[Meaning, str | None, int, int]] = []
    for index in file.subject.all(tree.Index):
        owner = file.meaning(index.container)
        keyed.append((owner, field_name(index.key), index.key.start, index.key.end))
    for call in file.subject.all(tree.MethodCall):
        keyed.append((file.meaning(call.receiver), call.name, *method_span(file, call)))
    for field in file.subject.all(tree.Field):
        if key := field.key:
            keyed.append((Written(file, file.table_of(field)), field_name(key), key.start, key.end))
    for owner, name, start, end in keyed:
        if name and (member := program.members(owner).get(name)):
            yield Occurrence(
                start, end, symbol_of(member), symbol_of(member)[:2] == (file.path, start)
            )
        elif name and isinstance(standard := part_of(owner, name), Standard):
            yield Occurrence(start, end, Symbol("", 0, standard.name))


def _aliases(program: Program, file: File) -> Iterator[Occurrence]:
    texts = [each for each in file.subject.all(tree.Constant) if field_name(each)]
    named = [each for each in texts if contexts.names_a_model(file, each)]
    aliases = program.aliases(file) if named else {}
    for each in named:
        if member := aliases.get(str(each.value)):
            yield Occurrence(each.start, each.end, symbol_of(member))


def _paths(program: Program, file: File) -> Iterator[Occurrence]:
    named = [
        (field_name(each), each.start, each.end)
        for each in file.subject.all(tree.Constant)
        if contexts.names_a_module(file, each)
    ]
    for each in file.subject.all(tree.Import):
        if quoted := _PATH.search(file.source.text, each.start, each.end):
            # Where the path also makes the variable's name, that has the opening quote.
            named.append((each.path, quoted.start() + 1, quoted.end() - 1))
    for name, start, end in named:
        if name and (path := program.workspace.locate(name, file.path)):
            yield Occurrence(start, end, Symbol(path, 0, ""))


def _labels(file: File) -> Iterator[Occurrence]:
    def function_of(node: tree.Node) -> tree.Node | None:
        return next((each for each in file.ancestors(node) if type(each) is tree.Function), None)

    labels: dict[tuple[tree.Node | None, str], Symbol] = {}
    for label in file.subject.all(tree.Label):
        own = Symbol(file.path, label.start, label.name)
        symbol = labels.setdefault((function_of(label), label.name), own)
        yield Occurrence(label.start, label.start + len(label.name), symbol, True)
    for jump in file.subject.all(tree.Goto):
        if target := labels.get((function_of(jump), jump.label)):
            yield Occurrence(jump.end - len(jump.label), jump.end, target)
