"""What can be written at the cursor. The file is parsed again, with a stand-in for that word."""

import os
from collections.abc import Iterator

from lsprotocol.types import CompletionItemKind as Kind

from leia_runtime.tooling import KNOWN_TAGS, MODULES, TYPE_NAMES, UNSUPPORTED, WIRES

from ...analysis.jumps import declared_names
from ...analysis.library import defined_by
from ...check.linked.meanings import (
    OUTCOMES,
    Meaning,
    Outcome,
    Standard,
    Written,
    is_module,
    part_of,
)
from ...check.linked.origins import File
from ...check.subject import library_of
from ...predefined import PREDEFINED
from ...project.sources import is_within, relative, require_root
from ...syntax import tree
from ...syntax.tokens import RESERVED
from .. import manual
from ..answers import Choice, Choices, comment_above, word_around
from . import contexts
from .file import Draft
from .preview import Preview, parameters_of, type_of
from .program import Program
from .recovery import MARK

_TYPES = ["string", "int", "number", "bool", "decimal", "date", "datetime", "any"]
_VALUES = {"protocol": [*WIRES], "reasoning": ["none", "low", "medium", "high"]}
_KEYWORDS = sorted({*RESERVED, "import", "select", "evaluate"} - {"var", "in", "elseif"})
# The fields that most tables of their kind have, which are offered first.
_USUAL = (
    "name params description instructions system user output tools model fn "
    "protocol provider_model api_key type"
)
_BLOCKS = {
    "agent": 'agent {\n\tname: "$1"\n\tparams: {${2:question}: "string"}\n\tinstructions: "$0"\n}',
    "tool": 'tool {\n\tname: "$1"\n\tdescription: "$2"\n\tparams: {${3:query}: "string"}\n'
    "\tfn: func($3) { return $0, nil }\n}",
    "shape": 'shape {\n\t$1: "${0:string}"\n}',
    "turn": 'turn {user: "$0"}',
    "model": 'model {\n\tdefault: {protocol: "$1", provider_model: "$2",'
    ' api_key: os.getenv("$0")}\n}',
}


def completions(program: Program, file: Draft, offset: int) -> Choices | None:
    text = file.source.text
    start, end = word_around(text, offset)
    if text[start : start + 1].isdigit() and not text.endswith(("-", '"'), 0, start):
        return None
    if text[:start].rstrip('"').endswith("import ") and text.endswith('"', 0, start):
        return Choices(start, end, [*_modules(program, file)])
    if not (found := file.with_mark(start, end)):
        return None
    file, mark = found
    if isinstance(mark, tree.Constant) and file.text(mark)[0] in "\"'`":
        first, last = word_around(text, offset, "./-")
        return Choices(max(first, mark.start + 1), last, [*_strings(program, file, mark)])
    unique: dict[str, Choice] = {}
    for choice in _words(program, file, mark, has_colon=text.startswith(":", end)):
        if MARK not in choice.label:
            unique.setdefault(choice.label, choice)
    return Choices(start, end, [*unique.values()])


def _words(program: Program, file: File, mark: tree.Node, has_colon: bool) -> Iterator[Choice]:
    parent = file.parents[mark]
    if isinstance(mark, tree.MethodCall):
        own = [*_members(program, file.meaning(mark.receiver))]
        yield from own or _members(program, Standard("string"))
    elif isinstance(parent, tree.Index) and isinstance(mark, tree.Constant):
        yield from _members(program, file.meaning(parent.container))
    elif isinstance(parent, tree.Field) and parent.key is mark:
        yield from _fields(file, parent, has_colon)
    elif (
        isinstance(parent, tree.Field)
        and not parent.key
        and (fields := [*_fields(file, parent, False)])
    ):
        yield from fields
    elif isinstance(mark, tree.Name) and not _is_declared(file, mark):
        for choice in _strings(program, file, mark):
            yield choice._replace(label=f'"{choice.label}"')
        yield from _variables(program, file, mark)
        yield from _predefined(file, mark)


def _is_declared(file: File, name: tree.Name) -> bool:
    """Whether a new name is being made up here."""
    variable = file.scopes.variables.get(name)
    is_new = variable is not None and variable.declaration is name
    return is_new and not isinstance(file.parents[name], tree.Assign)


def _fields(file: File, field: tree.Field, has_colon: bool) -> Iterator[Choice]:
    table = file.table_of(field)
    options = contexts.options_of(file, table)
    if options is None or (isinstance(table, tree.TableLiteral) and table.is_list):
        return
    lacking = options.allowed - file.subject.fields(table).keys()
    usual = [name for name in _USUAL.split() if name in lacking]
    for name in [*usual, *sorted(lacking.difference(usual))]:
        text = name if has_colon else f"{name}: "
        yield Choice(name, Kind.Property, "", manual.term(options.kind, name), text)


def _members(program: Program, owner: Meaning) -> Iterator[Choice]:
    if isinstance(owner, Standard) and is_module(owner.name):
        names = sorted(library_of(owner.name)._fields())
        # `llm` spells most names in two ways, and the manual uses the one with underscores.
        snakes = {name.replace("_", "") for name in names if "_" in name}
        for name in names:
            if name.islower() or name.lower() not in snakes:
                yield _standard(name, f"{owner.name}.{name}")
    elif isinstance(owner, Outcome):
        for name in OUTCOMES[owner.kind]:
            yield Choice(name, Kind.Field, "", manual.term(owner.kind, name))
    for name, member in program.members(owner).items():
        if name.isidentifier():
            about = comment_above(member.file.source, member.key.start)
            choice = _choice(program, name, part_of(owner, name), Kind.Field)
            yield choice._replace(detail=choice.detail or type_of(member), documentation=about)


def _standard(label: str, name: str) -> Choice:
    if is_module(name):
        return Choice(label, Kind.Module, "module")
    signatures, text = manual.function(name) or ([], "")
    return Choice(
        label, Kind.Constant if label.isupper() else Kind.Function, "".join(signatures[:1]), text
    )


def _choice(program: Program, name: str, meaning: Meaning, otherwise: Kind) -> Choice:
    if isinstance(meaning, Standard):
        return _standard(name, meaning.name)
    if isinstance(meaning, Written):
        kind = defined_by(meaning.node, meaning.file.scopes)
        if kind == "shape":
            return Choice(name, Kind.Struct, kind)
        if kind or isinstance(meaning.node, tree.Function):
            detail = f"{kind or 'func'}({', '.join(parameters_of(program, meaning))})"
            return Choice(name, Kind.Function, detail)
    return Choice(name, otherwise)


def _strings(program: Program, file: File, mark: tree.Node) -> Iterator[Choice]:
    """The texts that mean something in this place."""
    if contexts.names_a_module(file, mark):
        yield from _modules(program, file)
    elif contexts.is_spec(file, mark):
        holders = (each for each in file.ancestors(mark) if isinstance(each, tree.TaggedBlock))
        files = ["file"] * (getattr(next(holders, None), "tag", "") == "agent")
        for name in dict.fromkeys([*_TYPES, *files, *filter(None, TYPE_NAMES)]):
            yield Choice(name, Kind.TypeParameter, "type", manual.term("type", name))
    elif contexts.names_a_model(file, mark):
        for name in program.aliases(file).keys() - {contexts.key_for(file, mark)}:
            yield Choice(name, Kind.EnumMember, "model", Preview(program).route(file, name))
    else:
        for name in _VALUES.get(contexts.key_for(file, mark) or "", ()):
            yield Choice(name, Kind.EnumMember)


def _modules(program: Program, file: File) -> Iterator[Choice]:
    root = require_root(file.path)
    for path in program.workspace.files():
        if path.endswith(".leia") and is_within(path, root) and path != file.path:
            name = relative(path, root).removesuffix(".leia")
            name = f"./{name}" if "." in name else name.replace("/", ".")
            yield Choice(name, Kind.File, os.path.basename(path))
    yield from (Choice(name, Kind.Module, "module") for name in sorted(MODULES))


def _variables(program: Program, file: File, mark: tree.Name) -> Iterator[Choice]:
    """Those in scope, the nearest first."""
    names: list[tree.Name] = []
    inner: tree.Node = mark
    runs_later = False
    for node in file.ancestors(mark):
        match node:
            case tree.Block(statements):
                sees_all = node is file.block and runs_later
                earlier = [each for each in statements if sees_all or each.end <= mark.start]
                names += [name for each in reversed(earlier) for name in _declared_by(file, each)]
            case tree.Function(parameters, _, rest):
                names += [*parameters, *filter(None, [rest])]
            case tree.DeclareFunction(name):
                names.append(name)
            case tree.For(init) if init and init is not inner:
                names += declared_names(init)
            case tree.ForRange(key, value, _, body) if body is inner:
                names += filter(None, [key, value])
            case tree.SelectCase(_, _, received, body) if body is inner:
                names += received
        runs_later |= isinstance(node, (tree.Function, tree.Evaluate))
        inner = node
    for name in names:
        if name.name != "_" and not name.name.startswith("_argument_"):
            choice = _choice(program, name.name, file.meaning(name), Kind.Variable)
            yield choice._replace(documentation=comment_above(file.source, name.start))


def _declared_by(file: File, statement: tree.Statement) -> list[tree.Name]:
    if isinstance(statement, tree.Assign) and file.parents[statement] is file.block:
        return [each for each in statement.targets if isinstance(each, tree.Name)]
    return declared_names(statement)


def _predefined(file: File, mark: tree.Name) -> Iterator[Choice]:
    for tag, snippet in _BLOCKS.items():
        yield Choice(tag, Kind.Snippet, "block", manual.tag(tag), snippet=snippet)
    in_case = any(isinstance(each, tree.Evaluate) for each in file.ancestors(mark))
    for name in sorted(PREDEFINED - UNSUPPORTED - (set() if in_case else {"eval"})):
        yield _standard(name, name)
    yield from (Choice(word, Kind.Keyword) for word in _KEYWORDS)
    yield from (Choice(tag, Kind.Keyword, "tag", manual.tag(tag)) for tag in sorted(KNOWN_TAGS))
