"""A whole Leia file as a Python module: its leading run, and the rest as `main()`."""

from __future__ import annotations

from leia_runtime import INTERFACE
from leia_runtime.values.names import python_name

from ..analysis import library
from ..analysis.facts import Facts
from ..compiled import Compiled
from ..source import SourceFile
from ..syntax import tree
from . import layout
from . import python as py
from .constructs import (
    assignments,
    blocks,
    calls,
    dialect,
    functions,
    loops,
    operators,
    statements,
    strings,
    tables,
)
from .context import Context, Function, Rules
from .layout import Origin, Statement

_EXPRESSIONS: Rules = {
    tree.Constant: strings.constant,
    tree.Interpolation: strings.interpolation,
    tree.Concat: strings.concat,
    tree.Name: calls.name,
    tree.Varargs: functions.varargs,
    tree.Parenthesized: lambda cx, node: cx.value(node.inner),
    tree.Unary: operators.unary,
    tree.Binary: operators.binary,
    tree.Index: tables.read,
    tree.TableLiteral: tables.literal,
    tree.Call: calls.call,
    tree.MethodCall: calls.method_call,
    tree.Function: functions.literal,
    tree.TaggedString: dialect.tagged_string,
    tree.TaggedBlock: dialect.tagged_block,
    tree.MakeChannel: statements.make_channel,
    tree.Receive: statements.receive,
}

_STATEMENTS: Rules = {
    tree.Declare: assignments.declare,
    tree.DeclareFunction: assignments.declare_function,
    tree.Import: assignments.import_,
    tree.Assign: assignments.assign,
    tree.Update: assignments.update,
    tree.Perform: statements.perform,
    tree.Send: statements.send,
    tree.If: statements.if_,
    tree.Select: statements.select,
    tree.For: loops.for_,
    tree.ForRange: loops.for_range,
    tree.Return: functions.return_,
    **dict.fromkeys((tree.Defer, tree.Go), statements.later),
    **dict.fromkeys((tree.Break, tree.Continue, tree.Goto), blocks.jump),
    **dict.fromkeys((tree.Label, tree.Evaluate), lambda cx, node: []),
}

_AFTER_BLANK = Origin(above=[None])


def emit_module(block: tree.Block, source: SourceFile, runtime: str) -> Compiled:
    facts = Facts(block, source)
    cx = Context(facts, source, _EXPRESSIONS, _STATEMENTS)
    opening = _take_opening_comment(block)
    predefined = [
        layout.assign(cx.variable(each), calls.predefined(cx, each.name))
        for each in facts.scopes.top_level.values()
        if each.starts_predefined and library.has_value(each.name)
    ]
    leading, below = blocks.sequence(cx, facts.leading)
    body, below = [*predefined, *leading], [*below, *block.below]
    if facts.main:
        cx.function = Function(facts.scopes.root)
        body += _main(cx, tree.Block(facts.main, tuple(below)))
        below = []
    if body:
        body[0] = layout.with_comments(body[0], [None], None)
    marker = cx.call(
        "Source", py.constant(source.path), py.Part(py.constant(INTERFACE), "interface")
    )
    head = [*_imports(cx, runtime), layout.assign(py.name("__leia__"), marker)]
    head[0] = layout.with_comments(head[0], [None, *opening, None], None)
    python, source_lines = layout.render(source, [*head, *body], below)
    return Compiled(python, source_lines, _stub(cx, facts, source, runtime), facts.requires)


def _take_opening_comment(block: tree.Block) -> py.Comments:
    """A comment that a blank line parts from the first statement is about the whole file."""
    above = block.statements[0].above if block.statements else ()
    if None not in above:
        return ()
    end = len(above) - above[::-1].index(None)
    block.statements[0].above = above[end:]
    return above[:end]


def _main(cx: Context, block: tree.Block) -> list[Statement]:
    body, below = functions.body(cx, block, [])
    main = py.name("main")
    lowered = [layout.define("main", py.parameters(), body, below=below)]
    if _has_lazy_exports(cx, block.statements):
        lowered.append(layout.assign(py.name("__getattr__"), cx.call("exports_of", main)))
    is_script = py.compare(py.name("__name__"), "==", py.constant("__main__"))
    return [*lowered, layout.if_(is_script, [layout.perform(cx.call("run", main))], _AFTER_BLANK)]


def _has_lazy_exports(cx: Context, main: list[tree.Statement]) -> bool:
    """Whether the file is a library whose fields are not all globals of the same name already."""
    match main:
        case [tree.Return([tree.TableLiteral(fields)])]:
            return not all(
                (name := library.field_name(each.key)) and name == _identifier_of(cx, each.value)
                for each in fields
            )
        case [*_, tree.Return([tree.TableLiteral() | tree.Name()])]:
            return True
    return False


def _identifier_of(cx: Context, node: tree.Expression) -> str | None:
    variable = cx.scopes.variable_of(node)
    if variable is None or cx.facts.is_standard_import(variable):
        return None
    return cx.names.of(variable)


def _imports(cx: Context, runtime: str) -> list[Statement]:
    modules = sorted(cx.names.standard_imports.items())
    standard = [line for module, names in modules for line in layout.imports_from(module, names)]
    origin = _AFTER_BLANK if standard else layout.NOWHERE
    return standard + layout.imports_from(runtime, cx.names.imports, origin)


def _stub(cx: Context, facts: Facts, source: SourceFile, runtime: str) -> str | None:
    if "agent" not in source.text:
        return None
    from .stubs import emit_stub

    exported = {
        cx.names.of(each): each.fixed_value
        for each in facts.scopes.root.variables
        if each.top_level and each in facts.globals and not facts.is_standard_import(each)
    }
    if facts.main:
        exported["main"] = None
        match facts.main[-1]:
            case tree.Return([tree.TableLiteral() as returned]):
                for name, field in (library.named_fields(returned) or {}).items():
                    value: tree.Expression | None = field.value
                    if type(value) is tree.Name and value in cx.scopes.variables:
                        value = cx.scopes.variables[value].fixed_value
                    if name.isidentifier():
                        exported.setdefault(python_name(name), value)
    return emit_stub(exported, cx.scopes, source, runtime, _has_lazy_exports(cx, facts.main))
