"""Names, calls and method calls."""

from leia_runtime.tooling import MODULES, UNSUPPORTED

from ...analysis import library
from ...analysis.kinds import STRING, TABLE
from ...predefined import ALIASES, FUNCTIONS, RUN_GLOBALS
from ...syntax import tree
from .. import callbacks
from .. import python as py
from ..context import Context
from . import classes, keywords, tables, values
from .stdlib import borrowing, intrinsics, scalars


def predefined(cx: Context, name: str) -> py.Expr:
    """The value of a global that the file has not declared."""
    if name in MODULES or name in FUNCTIONS:
        return cx.helper(FUNCTIONS.get(name, name))
    if name in ALIASES:
        module, member = ALIASES[name]
        return cx.helper(name) if module == "table" else py.attribute(cx.helper(module), member)
    if name in RUN_GLOBALS:
        return cx.call("run_global", py.constant(name))
    return cx.call("unsupported" if name in UNSUPPORTED else "undefined", py.constant(name))


def name(cx: Context, node: tree.Name) -> py.Expr:
    if (module := library.standard_module(node, cx.scopes)) is not None:
        return cx.helper(module)
    variable = cx.scopes.variables.get(node)
    return predefined(cx, node.name) if variable is None else cx.variable(variable)


def _split(cx: Context, node: tree.Expression) -> py.Expr | None:
    pieces = scalars.split(cx, node) if cx.facts.tables.form(node) else None
    return pieces and borrowing.from_list(cx, node, pieces)


def call(cx: Context, node: tree.Call) -> py.Expr:
    if node in cx.facts.generators.yields:
        return py.yield_(values.all_of(cx, node.arguments))
    callbacks.name_arguments(cx, node)
    callbacks.note_unheard(cx, node)
    direct = classes.call(cx, node) or intrinsics.lower(cx, node) or keywords.lower(cx, node)
    if direct is not None:
        return direct
    return _split(cx, node) or borrowing.from_table(cx, node, py.call(*operands(cx, node)))


def method_call(cx: Context, node: tree.MethodCall) -> py.Expr:
    if (
        direct := classes.call(cx, node) or scalars.lower(cx, node) or _split(cx, node)
    ) is not None:
        return direct
    purity = cx.facts.purity
    if _needs_lookup(cx, node) and all(map(purity.is_inert, node.arguments)):
        receiver, arguments = cx.value(node.receiver), values.parts(cx, node.arguments)
        lowered = cx.call("call_method", receiver, py.constant(node.name), *arguments)
    else:
        lowered = py.call(*operands(cx, node))
    return borrowing.from_table(cx, node, lowered)


def _is_string_function(cx: Context, node: tree.MethodCall) -> bool:
    return cx.kind(node.receiver).only(STRING) and library.has_member("string", node.name)


def _needs_lookup(cx: Context, node: tree.MethodCall) -> bool:
    kind = cx.kind(node.receiver)
    return not _is_string_function(cx, node) and (kind.may_be(STRING) or not kind.may_be(TABLE))


def operands(cx: Context, node: tree.Call | tree.MethodCall) -> tuple[py.Expr, list[py.Part]]:
    """The function that a call calls, and its arguments."""
    if isinstance(node, tree.Call):
        callee = cx.value(node.callee)
        if py.is_literal(callee) or type(node.callee) is tree.Constant:
            callee = cx.call("first", callee)  # Python warns of a call of a literal.
        return callee, values.parts(cx, node.arguments)
    receiver = again = cx.value(node.receiver)
    key = py.constant(node.name)
    if _is_string_function(cx, node):
        function: py.Expr = py.attribute(cx.helper("string"), node.name)
    else:
        if type(node.receiver) is not tree.Name or not cx.facts.purity.is_steady(node.receiver):
            kept = cx.temporary("receiver")
            receiver, again = py.walrus(kept, receiver), py.name(kept)
        if _needs_lookup(cx, node):
            function = cx.call("method", receiver, key)
        else:
            function = tables.lookup(cx, node.receiver, receiver, key, node.name)
    return function, [py.Part(again), *values.parts(cx, node.arguments)]
