"""`shape` blocks, as classes under `@shape`."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Any, NamedTuple

import libcst as cst

from leia_runtime import LeiaError

from ...analysis import library
from ...analysis.scopes import Variable
from ...analysis.specs import NotLiteral, Specs
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context
from ..docstrings import take_docstring
from ..layout import Statement
from ..type_text import TypeText, class_name

if TYPE_CHECKING:
    from leia_runtime.tooling import Declared


class _Member(NamedTuple):
    """`declared` is None if the field is computed. `shapes` has what each stand-in stands for."""

    key: str
    identifier: str
    field: tree.Field
    declared: Declared | None
    shapes: dict[type, tree.Expression]


def named(
    cx: Context, variable: Variable, statement: tree.Statement, node: tree.TaggedBlock
) -> list[Statement]:
    """`Name := shape {...}`. The comment above it becomes its docstring."""
    name, members = cx.names.of(variable), _members(cx, node)
    if members is None or cx.function.loops:
        return [layout.assign(py.name(name), _call(cx, node, name), cx.here)]
    lowered = _class(cx, name, node, members, take_docstring(statement))
    cx.classes.add(variable)
    return lowered


def literal(cx: Context, node: tree.TaggedBlock) -> py.Expr:
    """A shape with no name. Its class goes ahead of its statement, if making it runs no code."""
    title = class_name(cx.hints.get(node, "")) or "Shape"
    name = cx.names.fresh(cx.unexported(title), node)
    if (members := _plain_members(cx, node)) is None:
        return _call(cx, node, name)
    cx.hoisted.extend(_class(cx, name, node, members))
    return py.name(name)


def _call(cx: Context, node: tree.TaggedBlock, name: str) -> py.Expr:
    """A block that runs once for each copy of its file gives all the copies one class."""
    runs_once = cx.function.frame.function is None and not cx.function.loops
    module = [py.name("__name__")] * runs_once
    return cx.call("define_shape", cx.value(node.body), py.constant(name), *module)


def _plain_members(cx: Context, node: tree.TaggedBlock) -> list[_Member] | None:
    members = None if cx.function.loops else _members(cx, node)
    return members if members is not None and all(each.declared for each in members) else None


def _members(cx: Context, node: tree.TaggedBlock) -> list[_Member] | None:
    """None if only a run can know the fields' names."""
    from leia_runtime.tooling import field_identifiers

    assert isinstance(node.body, tree.TableLiteral)
    if (fields := library.named_fields(node.body)) is None:
        return None
    identifiers = field_identifiers(fields)
    hidden = set(identifiers.values())
    return [_member(cx, key, identifiers[key], fields[key], hidden) for key in fields]


def _member(cx: Context, key: str, identifier: str, field: tree.Field, hidden: set[str]) -> _Member:
    from leia_runtime.tooling import declared

    shapes: dict[type, tree.Expression] = {}

    def stand_in(node: tree.Expression) -> Any:
        if variable := cx.scopes.variable_of(node):
            is_class = variable in cx.classes and cx.names.of(variable) not in hidden
        else:
            is_class = library.is_shape(node) and _plain_members(cx, node) is not None
        if not is_class:
            raise NotLiteral
        shapes[kind := type("Shape", (), {})] = node
        return kind

    try:
        spec = Specs(cx.scopes, stand_in, exact=True).data(field.value)
        return _Member(key, identifier, field, declared(identifier, key, spec), shapes)
    except (NotLiteral, LeiaError, TypeError):  # The last, if a keyword needs a stand-in's schema.
        return _Member(key, identifier, field, None, {})


def _class(
    cx: Context, name: str, node: tree.TaggedBlock, members: list[_Member], doc: str = ""
) -> list[Statement]:
    """The class, after any values that its body could not compute."""
    assert isinstance(node.body, tree.TableLiteral)
    for each in members:
        for inner in tree.walk(each.field.value):
            if library.is_shape(inner):
                cx.hints[inner] = f"{name}_{each.identifier}"
    specs = {each.key: cx.value(each.field.value) for each in members if not each.declared}
    # In a class body a field hides whatever else has its name, and `:=` would add a field.
    words = {word for spec in specs.values() for word in _words(spec)}
    ahead = []
    if not words.isdisjoint([":=", "__", *(each.identifier for each in members)]):
        for each in (each for each in members if each.key in specs):
            kept = py.name(cx.names.fresh(f"_{each.identifier}_type"))
            ahead.append(layout.assign(kept, specs[each.key], cx.here))
            specs[each.key] = kept
    body = [_field(cx, each, specs.get(each.key)) for each in members]
    return [*ahead, layout.class_(name, cx.helper("shape"), doc, body, cx.here, node.body.below)]


def _words(value: py.Expr) -> set[str]:
    """Its identifiers and any `:=`, with a `__` for a name that a class body would mangle."""
    nodes = [*ast.walk(ast.parse(f"({py.code(value)})"))]
    names = {each.id for each in nodes if isinstance(each, ast.Name)}
    binds = any(isinstance(each, ast.NamedExpr) for each in nodes)
    return {*names, *(name[:2] for name in names if name[:2] == "__"), *[":="] * binds}


def _field(cx: Context, member: _Member, spec: py.Expr | None) -> Statement:
    key, identifier, field, declared, shapes = member
    default: py.Expr | None
    if declared:
        types = TypeText(
            cx.names.standard,
            lambda kind: py.code(cx.value(shapes[kind])),
            lambda: cx.names.helper("Field"),
        )
        annotation = cst.parse_expression(types.of(declared.annotation))
        default = py.NONE if declared.optional else None
    else:
        assert spec is not None
        annotation = py.name(cx.names.standard("typing", "Any"))
        alias = [py.Part(py.constant(key), "alias")] * (key != identifier)
        default = cx.call("computed", spec, *alias)
    origin = cx.origin(field)._replace(above=field.above, beside=field.beside)
    return layout.declare(identifier, annotation, default, origin)
