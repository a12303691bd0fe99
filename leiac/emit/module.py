"""A whole Leia file as a Python module: its leading run, and the rest as `main()`."""

from leia_runtime import INTERFACE

from ..analysis import library
from ..analysis.facts import Facts
from ..analysis.twins.nodes import KindTest, Narrowed
from ..analysis.twins.planning import with_twins
from ..compiled import Compiled, externs_in
from ..source import SourceFile
from ..syntax import tree
from . import kind_tests, layout
from . import python as py
from .constructs import (
    assignments,
    blocks,
    calls,
    classes,
    dialect,
    functions,
    growing,
    loops,
    operators,
    statements,
    strings,
    tables,
)
from .context import Context, Function, Rules
from .docstrings import module_docstring
from .layout import AFTER_BLANK, Statement

_EXPRESSIONS: Rules = {
    tree.Constant: strings.constant,
    tree.Interpolation: strings.interpolation,
    tree.Concat: growing.concat,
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
    KindTest: kind_tests.kind_test,
    Narrowed: lambda cx, node: cx.value(node.name),
}

_STATEMENTS: Rules = {
    tree.Declare: classes.unless_of_class(assignments.declare),
    tree.DeclareFunction: assignments.declare_function,
    tree.Import: assignments.import_,
    tree.Assign: classes.unless_of_class(assignments.assign),
    tree.Update: assignments.update,
    tree.Perform: classes.unless_of_class(statements.perform),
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


def emit_module(
    block: tree.Block, source: SourceFile, runtime: str, foreign: frozenset[str] = frozenset()
) -> Compiled:
    opening = _take_opening_comment(block)
    facts = with_twins(block, lambda whole: Facts(whole, source, foreign))
    cx = Context(facts, source, _EXPRESSIONS, _STATEMENTS)
    predefined = [
        layout.assign(cx.variable(each), calls.predefined(cx, each.name))
        for each in facts.scopes.top_level.values()
        if each.starts_predefined and library.has_value(each.name)
    ]
    leading, below = blocks.sequence(cx, facts.leading)
    body, below = [*classes.of_records(cx), *predefined, *leading, *_aliases(cx)], [
        *below,
        *block.below,
    ]
    if facts.main:
        cx.function = Function(facts.scopes.root)
        body += _main(cx, tree.Block(facts.main, tuple(below)))
        below = []
    if not facts.main:
        body.append(_if_script(cx.call("run")))
    body[0] = layout.with_comments(body[0], [None], None)
    options = [py.Part(py.constant(INTERFACE), "interface")]
    options += [py.Part(py.TRUE, "may_yield")] * facts.generators.may_yield_deeply
    marker = cx.call("Source", py.constant(source.path), *options)
    head = [*_imports(cx, runtime), layout.assign(py.name("__leia__"), marker)]
    head.append(layout.assign(py.name("__all__"), _texts(_public_names(facts))))
    head[:0] = module_docstring(opening)
    head[0] = layout.with_comments(head[0], [None], None)
    python, source_lines = layout.render(source, [*head, *body], below)
    actors = facts.effects.actors(facts.leading + facts.main)
    trusted = frozenset(facts.effects.trusted)
    compiled = Compiled(python, source_lines, None, facts.requires, actors, trusted)
    return _with_stub(compiled, facts, source, runtime, foreign)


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
    if options := _late_exports(cx.facts):
        getter = cx.call("exports_of", main, *options)
        lowered.append(layout.assign(py.name("__getattr__"), getter))
    for name in cx.facts.interface.late:  # For editors and linters, which do not run `__getattr__`.
        lowered.append(layout.declare(name, py.name(cx.names.standard("typing", "Any"))))
    return [*lowered, _if_script(cx.call("run", main))]


def _if_script(call: py.Expr) -> Statement:
    is_script = py.compare(py.name("__name__"), "==", py.constant("__main__"))
    return layout.if_(is_script, [layout.perform(call)], AFTER_BLANK)


def _public_names(facts: Facts) -> list[str]:
    return sorted([*facts.interface.names, *["main"] * bool(facts.main)], key=layout.name_order)


def _texts(texts: list[str]) -> py.Expr:
    return py.list_display([py.constant(text) for text in texts])


def _aliases(cx: Context) -> list[Statement]:
    """The public names that stand for private ones."""
    lowered: list[Statement] = []
    for name, (variable, field) in cx.facts.interface.aliases.items():
        value = cx.variable(variable)
        value = py.subscript(value, py.constant(field)) if field else value
        origin = layout.NOWHERE if lowered else AFTER_BLANK
        lowered.append(layout.assign(py.name(name), cx.call("public", value), origin))
    return lowered


def _late_exports(facts: Facts) -> list[py.Part]:
    """The arguments of `exports_of`, if there are names that only `main` defines."""
    interface = facts.interface
    if not (interface.late or interface.is_open or interface.unreachable):
        return []
    # A `main` that does more than return may act, so importing a function does not run it.
    late = interface.late if len(facts.main) > 1 else []
    functions = [name for name in late if type(interface.names[name]) is tree.Function]
    others = [name for name in interface.late if name not in functions]
    lists = {"functions": functions, "unreachable": interface.unreachable}
    only = py.Part(py.NONE if interface.is_open else _texts(others), "only")
    return [only, *(py.Part(_texts(names), key) for key, names in lists.items() if names)]


def _imports(cx: Context, runtime: str) -> list[Statement]:
    modules = sorted(cx.names.standard_imports.items())
    standard = [line for module, names in modules for line in layout.imports_from(module, names)]
    origin = AFTER_BLANK if standard else layout.NOWHERE
    return standard + layout.imports_from(runtime, cx.names.imports, origin)


def _with_stub(
    compiled: Compiled, facts: Facts, source: SourceFile, runtime: str, foreign: frozenset[str]
) -> Compiled:
    names = facts.interface.names
    kinds = {name: library.defined_by(value, facts.scopes) for name, value in names.items()}
    if {"agent", "shape"}.isdisjoint(kinds.values()) and not library.externs_of(facts.scopes):
        return compiled
    from .stub_values import StubValues
    from .stubs import emit_stub

    values = StubValues(facts, foreign)
    exported = {name: names.get(name) for name in _public_names(facts)}
    stub, externs = emit_stub(exported, facts, values, source, runtime, externs_in(foreign))
    return compiled._replace(
        stub=stub,
        externs=frozenset((each.keyword, each.protocol) for each in externs),
        shapes=frozenset(name for name in kinds if kinds[name] == "shape"),
        borrowed=frozenset(values.borrowed),
        agents=frozenset(name for name in kinds if kinds[name] == "agent"),
    )
