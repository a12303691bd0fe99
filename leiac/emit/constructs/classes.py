"""Metatables as Python classes: their definitions, their instances and their attributes."""

from collections.abc import Callable
from typing import Any

from leia_runtime.tooling import python_name

from ...analysis import library
from ...analysis.kinds import TableSite
from ...analysis.objects.classes import METAMETHODS, Class
from ...analysis.tables import Family
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context
from ..layout import Statement
from . import functions, tables, values

_Rule = Callable[[Context, Any], list[Statement]]

_REFLECTED = {
    **{
        name: f"__r{METAMETHODS[name][2:]}"
        for name in ("__add", "__sub", "__mul", "__div", "__mod")
    },
    "__lt": "__gt__",
    "__le": "__ge__",
}


def _definition(cx: Context, made: Class) -> Statement:
    layouts = cx.facts.layouts
    body = [
        layout.assign(py.name(python_name(name)), py.NONE)
        for name in sorted(layouts.defaults(made))
    ]
    hierarchy = layouts.hierarchies[made.root]
    sites = layouts.born_in[made]
    methods = [_initializer(cx, sites, hierarchy.shared)] if sites else []
    outer = cx.line
    for name, (value, source) in made.members.items():
        cx.line = cx.source.line_of(source.start)
        identifier = METAMETHODS.get(name) or python_name(name)
        if type(value) is tree.Function:
            static = (
                None if name in hierarchy.methods else py.name(cx.names.builtin("staticmethod"))
            )
            member, group = functions.define(cx, identifier, value, static), methods
        else:
            member, group = layout.assign(py.name(identifier), cx.value(value), cx.here), body
        group.append(layout.with_comments(member, source.above, source.beside))
        if _is_reflected(cx, made, name):
            methods.append(_reflection(cx, name))
    cx.line = outer
    bases = [cx.variable(made.base.variable)] if made.base else []
    cx.function.stored[made.variable] = None
    return layout.plain_class(cx.names.of(made.variable), bases, body + methods, cx.here)


def unless_of_class(rule: _Rule) -> _Rule:
    """A statement's rule, but that the first statement of a class stands for all the others."""

    def lower(cx: Context, node: tree.Statement) -> list[Statement]:
        classes = cx.facts.inference.classes
        if made := classes.of_statement.get(node):
            return [_definition(cx, made)] if node is made.statements[0] else []
        match node:
            case tree.Perform(tree.Call(_, [tree.Name(), _]) as call) if call in classes.births:
                return []
        return rule(cx, node)

    return lower


def of_records(cx: Context) -> list[Statement]:
    return [
        layout.plain_class(name, [], [_initializer(cx, _in_order(family), set())], layout.NOWHERE)
        for family, name in cx.records.items()
    ]


def _in_order(family: Family) -> list[TableSite]:
    return sorted(family.sites, key=lambda site: site.node.start)


def _is_reflected(cx: Context, made: Class, name: str) -> bool:
    return name in _REFLECTED and (made, name, True) in cx.facts.inference.overloads.values()


def _reflection(cx: Context, name: str) -> Statement:
    """The method that Python calls when only the right operand is an instance."""
    own, other = py.name("self"), py.name("other")
    call = py.method(cx.builtin("type", own), METAMETHODS[name], other, own)
    signature = py.parameters([py.Parameter("self"), py.Parameter("other")])
    return layout.define(_REFLECTED[name], signature, [layout.return_(call, cx.here)], cx.here)


def _given(literal: tree.Expression) -> dict[str, tree.Field]:
    assert isinstance(literal, tree.TableLiteral)
    return library.named_fields(literal) or {}


def _parameters(sites: list[TableSite]) -> list[str]:
    return list(dict.fromkeys(name for site in sites for name in _given(site.node)))


def _initializer(cx: Context, sites: list[TableSite], shared: set[str]) -> Statement:
    """An `__init__` that sets every field that is ever used, but for those that the class has."""
    given, origin = _parameters(sites), cx.origin(sites[0].node)
    own = "self"
    while own in given:
        own += "_"
    parameters, body, is_optional = [py.Parameter(own)], [], False
    for name in dict.fromkeys([*given, *sorted(name for site in sites for name in site.fields)]):
        value, may_lack = py.name(python_name(name)), any(name not in at.given for at in sites)
        store = layout.assign(
            attribute(py.name(own), name), value if name in given else py.NONE, origin
        )
        if name in given:
            is_optional |= may_lack
            parameters.append(py.Parameter(value.value, default=py.NONE if is_optional else None))
        if name not in shared or not may_lack:
            body.append(store)
        elif name in given:
            body.append(layout.if_(py.compare(value, "is not", py.NONE), [store], origin))
    return layout.define("__init__", py.parameters(parameters), body, origin._replace(above=[None]))


def instance(cx: Context, node: tree.TableLiteral) -> py.Expr:
    family = cx.facts.tables.family(node)
    if family in cx.records:
        return _construction(cx, node, py.name(cx.records[family]), family)
    made = cx.facts.inference.classes.born[node]
    parameter = cx.facts.inference.classes.open_births.get(node)
    if parameter is None:
        return _construction(cx, node, cx.variable(made.variable), made)
    if not any(
        at.base and at.root is made and sites for at, sites in cx.facts.layouts.born_in.items()
    ):
        return _construction(cx, node, cx.value(parameter), made)
    # A subclass has an `__init__` of its own.
    plain = _construction(cx, node, cx.variable(made.variable), made)
    return cx.call("recast", plain, cx.value(parameter))


def _construction(
    cx: Context, node: tree.TableLiteral, maker: py.Expr, owner: Class | Family
) -> py.Expr:
    if owner not in cx.initializers:
        sites = cx.facts.layouts.born_in[owner] if isinstance(owner, Class) else _in_order(owner)
        cx.initializers[owner] = _parameters(sites)
    fields, exploded = _given(node), tables.is_exploded(cx, node)
    in_order = list(fields) == cx.initializers[owner][: len(fields)]
    # Positions are quicker, and keywords say what a constant is for.
    by_position = in_order and not any(type(at.value) is tree.Constant for at in fields.values())
    parts = [
        tables.commented(
            py.Part(tables.field_value(cx, each), None if by_position else python_name(name)), each
        )
        for name, each in fields.items()
    ]
    return py.call(maker, parts, exploded, node.below)


def attribute(table: py.Expr, name: str | None) -> py.Expr:
    assert name is not None
    return py.attribute(table, python_name(name))


def read(cx: Context, container: tree.Expression, table: py.Expr, name: str | None) -> py.Expr:
    found = attribute(table, name)
    return py.attribute(found, "__func__") if cx.facts.layouts.is_bound(container, name) else found


def call(cx: Context, node: tree.Call | tree.MethodCall) -> py.Expr | None:
    """A call of a method, or of the library on an instance, if this is one."""
    inference = cx.facts.inference
    if type(node) is tree.MethodCall:
        if not cx.facts.layouts.is_bound(node.receiver, node.name):
            return None
        method = attribute(cx.value(node.receiver), node.name)
        return py.call(method, values.parts(cx, node.arguments))
    assert isinstance(node, tree.Call)
    if node in inference.classes.births:
        return cx.value(node.arguments[0])
    if made := inference.classes.recasts.get(node):
        return cx.call("recast", cx.value(node.arguments[0]), cx.variable(made.variable))
    if node.arguments and node.arguments[0] in inference.overloads:
        return cx.builtin("str", cx.value(node.arguments[0]))
    return None
