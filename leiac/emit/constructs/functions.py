"""Function literals, as a `def` ahead of their statement or as a lambda, and `return`."""

import re

import libcst as cst

from ...analysis import idioms, kinds
from ...analysis.kinds import FunctionSite
from ...analysis.library import is_shape
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context, Function
from ..naming import is_bound_by_value, is_cell
from . import blocks, comparators, values
from .stdlib import borrowing

_LONGEST_LAMBDA = 50
# Blanks and separators do not count, so that formatting a source changes no generated code.
_LAYOUT = re.compile(r"[\s,;]+")


def varargs(cx: Context, _: tree.Varargs | None = None) -> py.Expr:
    return py.name(cx.names.shared("args"))


def _signature(cx: Context, site: FunctionSite) -> cst.Parameters:
    node, frame = site.node, site.frame
    positional = []
    for place, name in enumerate(node.parameters):
        variable = cx.scopes.variables[name]
        default = py.NONE if site.escaped or place >= site.fewest_arguments else None
        positional.append(py.Parameter(cx.names.of(variable), default=default))
    rest = None
    if frame.uses_varargs or node.rest:
        rest = cx.names.shared("args")
    elif site.escaped or site.gets_surplus:
        rest = cx.names.ignored(frame)
    bound = [
        cx.names.of(each)
        for each in frame.free
        if is_bound_by_value(each)
        and each.frame is frame.parent
        and not cx.facts.is_standard_import(each)
    ]
    named = [py.Parameter(name, default=py.name(name)) for name in bound]
    return py.parameters(positional, rest, named)


def _enter(cx: Context, site: FunctionSite) -> Function:
    """Start on a function, and give the one to come back to."""
    outer, width = cx.function, site.width
    only_nil = width == 1 and site.results is not None and site.results.at(0).only(kinds.NIL)
    if width == 0 and site.node in cx.unheard:
        width, only_nil = 1, True
    cx.function = Function(site.frame, width, only_nil)
    return outer


def body(
    cx: Context, block: tree.Block, opening: list[layout.Statement]
) -> tuple[list[layout.Statement], py.Comments]:
    """The current function's statements, under its declarations and its `with` for `defer`."""
    function = cx.function
    statements, below = blocks.block(cx, block)
    if function.frame.function and function.width != 1 and not idioms.is_terminal(block, cx.scopes):
        statements.append(layout.return_(_returned(cx, [])))
    elif statements and layout.is_bare_return(statements[-1]) and function.returns_only_nil:
        statements.pop()
    opening += function.opening.values()
    if function.jumps:
        opening.append(layout.assign(py.name(cx.names.shared("jump")), py.NONE))
    if function.frame.defers:
        statements, below = [layout.with_(cx.call("Deferred"), "defer", statements, below)], ()
    stored = [each for each in function.stored if not is_cell(each)]
    shared = [cx.names.of(each) for each in stored if each in cx.facts.globals]
    outer = [
        cx.names.of(each)
        for each in stored
        if each not in cx.facts.globals and each.frame is not function.frame
    ]
    return [*layout.declarations(shared, outer), *opening, *statements], below


def define(
    cx: Context, name: str, node: tree.Function, decorator: py.Expr | None = None
) -> layout.Statement:
    site = cx.facts.inference.functions[node]
    signature = _signature(cx, site)
    outer = _enter(cx, site)
    opening = []
    if node.rest is not None:
        rest = cx.variable(cx.scopes.variables[node.rest])
        opening.append(layout.assign(rest, borrowing.from_items(cx, node.rest, varargs(cx))))
    statements, below = body(cx, node.body, opening)
    cx.function = outer
    decorators = [*filter(None, [decorator]), *comparators.decorators(cx, node)]
    if node in cx.facts.generators.named and outer.is_module:
        decorators.append(cx.helper("yielding"))
    return layout.define(name, signature, statements, cx.here, decorators=decorators, below=below)


def _is_lambda(cx: Context, node: tree.Function) -> bool:
    """Whether it is one short `return` on the line of its statement, where its errors belong."""
    match node:
        case tree.Function(rest=None, body=tree.Block([tree.Return([_, *_]) as only], ())):
            size = len(_LAYOUT.sub("", cx.source.text[only.start : only.end]))
            short = size <= _LONGEST_LAMBDA and not (only.above or only.beside)
            simple = not any(
                type(each) is tree.Function or is_shape(each) for each in tree.walk(only)
            )
            return short and simple and cx.source.line_of(node.end) == cx.line
    return False


def literal(cx: Context, node: tree.Function) -> py.Expr:
    role = "routine" if node in cx.facts.generators.functions else comparators.name_for(cx, node)
    if role or not _is_lambda(cx, node):
        name = cx.names.fresh(cx.unexported(cx.hints.get(node, role or "callback")), node)
        cx.hoisted.append(define(cx, name, node))
        return py.name(name)
    site, only = cx.facts.inference.functions[node], node.body.statements[0]
    assert isinstance(only, tree.Return)
    outer = _enter(cx, site)
    result = _returned(cx, only.values)
    cx.function = outer
    return py.lambda_(_signature(cx, site), result)


def _returned(cx: Context, nodes: list[tree.Expression]) -> py.Expr:
    width = cx.function.width
    return values.exactly(cx, width, nodes) if width else values.all_of(cx, nodes)


def return_(cx: Context, node: tree.Return) -> list[layout.Statement]:
    if cx.function.frame.function is None and not node.values:
        return [layout.return_(None, cx.here)]
    if node.values and type(node.values[0]) is tree.Function:
        cx.hints.setdefault(node.values[0], "closure")
    result = _returned(cx, node.values)
    is_bare = result is py.NONE and cx.function.returns_only_nil
    return [layout.return_(None if is_bare else result, cx.here)]
