"""The declarations of a file, for its outline and for a search of the workspace."""

from collections.abc import Iterator

from lsprotocol.types import SymbolKind as Kind

from ...analysis.library import defined_by, field_name
from ...check.linked.origins import File
from ...syntax import tree
from ..answers import Heading

_KINDS = {"agent": Kind.Class, "tool": Kind.Method, "shape": Kind.Struct}


def outline(file: File) -> Iterator[Heading]:
    for statement in file.block.statements:
        whole = statement.start, statement.end
        match statement:
            case tree.DeclareFunction(name, function):
                yield _heading(file, name.name, name, function, statement)
            case tree.Import(name, path):
                yield Heading(name.name, Kind.Module, path, (name.start, name.end), whole)
            case tree.Declare(names, values):
                paired = values if len(values) == len(names) else [None] * len(names)
                for name, value in zip(names, paired, strict=True):
                    if name.name != "_":
                        yield _heading(file, name.name, name, value, statement)
            case tree.Assign([tree.Index(_, key) as target], [tree.Function() as function]):
                yield _heading(file, file.text(target), key, function, statement)
            case tree.Evaluate(title):
                named = statement.start, statement.start + len("evaluate")
                yield Heading(title, Kind.Event, "evaluate", named, whole)
            case tree.Perform(tree.TaggedBlock("model", _, body)):
                named = statement.start, statement.start + len("model")
                yield Heading("model", Kind.Namespace, "", named, whole, _keys(file, body))
            case tree.Return([tree.TableLiteral() as table]):
                named = statement.start, statement.start + len("return")
                yield Heading("return", Kind.Namespace, "", named, whole, _keys(file, table))


def _heading(
    file: File, text: str, name: tree.Node, value: tree.Expression | None, whole: tree.Node
) -> Heading:
    made = defined_by(value, file.scopes) or ""
    kind = _KINDS.get(made, Kind.Function if type(value) is tree.Function else Kind.Variable)
    table = value.body if isinstance(value, tree.TaggedBlock) and made == "shape" else value
    keys = _keys(file, table) if isinstance(table, tree.TableLiteral) else ()
    return Heading(text, kind, made, (name.start, name.end), (whole.start, whole.end), keys)


def _keys(file: File, table: tree.Expression) -> tuple[Heading, ...]:
    return tuple(
        Heading(name, Kind.Field, "", (each.key.start, each.key.end), (each.start, each.end))
        for each in file.subject.fields(table).values()
        if each.key and (name := field_name(each.key))
    )
