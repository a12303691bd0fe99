"""Declarations and assignments, in Leia's order of evaluation."""

from leia_runtime.tooling import MODULES

from ...analysis import idioms, library
from ...analysis.kinds import NIL, STRING
from ...analysis.scopes import Variable
from ...analysis.tables import Form
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context
from ..docstrings import documented
from ..layout import Statement
from ..naming import is_cell
from . import (
    dialect,
    functions,
    growing,
    logic,
    operators,
    protected,
    shapes,
    strings,
    tables,
    values,
)
from .stdlib import discarding, intrinsics, scalars


def _stored(cx: Context, name: tree.Name) -> Variable:
    variable = cx.scopes.variables[name]
    cx.function.stored[variable] = None
    return variable


def declared(cx: Context, names: list[tree.Name]) -> tuple[list[py.Expr], list[Statement]]:
    """The targets that declare the names, and what has to follow to put some of them in cells."""
    variables = [_stored(cx, name) for name in names]
    targets: list[py.Expr] = [py.name(cx.names.of(variable)) for variable in variables]
    cells = [target for target, each in zip(targets, variables, strict=True) if is_cell(each)]
    return targets, [layout.assign(cell, cx.call("Cell", cell)) for cell in cells]


def together(targets: list[py.Expr]) -> py.Expr:
    return targets[0] if len(targets) == 1 else py.tuple_display(targets)


def _values(cx: Context, count: int, nodes: list[tree.Expression]) -> py.Expr:
    if count == 2 and len(nodes) == 1 and type(nodes[0]) is tree.Receive:
        return cx.call("receive_ok", cx.value(nodes[0].channel))
    match nodes, scalars.call_of(cx, nodes[0]):
        case [_], ("table.unpack", [items]) if count > 1 and not cx.kind(items).may_be(NIL):
            if cx.facts.tables.form(items) is Form.LIST:
                return cx.call("take", py.constant(count), cx.builtin("tuple", cx.value(items)))
    return values.exactly(cx, count, nodes)


def _definition(cx: Context, name: tree.Name, value: tree.Expression) -> Statement | None:
    """`name = value` as a `def`, if the value is a function, or a block that is mostly one."""
    variable = _stored(cx, name)
    identifier = cx.names.of(variable)
    if is_cell(variable) or variable.writes:
        cx.hints[value] = f"new_{variable.name}"
        return None
    cx.hints[value] = variable.name
    if type(value) is tree.Function:
        return functions.define(cx, identifier, value)
    return dialect.decorated(cx, identifier, value)


def declare(cx: Context, node: tree.Declare) -> list[Statement]:
    if len(node.names) == len(node.values) == 1:
        variable = _stored(cx, node.names[0])
        if library.is_shape(block := variable.fixed_value) and not is_cell(variable):
            return shapes.named(cx, variable, node, block)
        if (definition := _definition(cx, node.names[0], node.values[0])) is not None:
            return [documented(definition, node)]
        return _declare_one(cx, node.names[0], cx.value(node.values[0]))
    if protected.is_attempt(cx, node):
        targets, cells = declared(cx, node.names)
        return [*protected.attempt(cx, node, together(targets)), *cells]
    value = _values(cx, len(node.names), node.values)
    targets, cells = declared(cx, node.names)
    return [layout.assign(together(targets), value, cx.here), *cells]


def _declare_one(cx: Context, name: tree.Name, value: py.Expr) -> list[Statement]:
    variable = _stored(cx, name)
    value = cx.call("Cell", value) if is_cell(variable) else value
    target = py.name(cx.names.of(variable))
    return [] if value is target else [layout.assign(target, value, cx.here)]


def declare_function(cx: Context, node: tree.DeclareFunction) -> list[Statement]:
    variable = _stored(cx, node.name)
    if not is_cell(variable):
        decorator = cx.helper("public") if variable in cx.facts.interface.decorated else None
        definition = functions.define(cx, cx.names.of(variable), node.function, decorator)
        return [documented(definition, node)]
    name = cx.names.fresh(cx.unexported(f"new_{variable.name}"))
    return [
        layout.assign(py.name(cx.names.of(variable)), cx.call("Cell")),
        functions.define(cx, name, node.function),
        layout.assign(cx.variable(variable), py.name(name)),
    ]


def import_(cx: Context, node: tree.Import) -> list[Statement]:
    if library.standard_module(node.name, cx.scopes):
        return []
    if node.path in MODULES:
        return _declare_one(cx, node.name, cx.helper(node.path))
    return _declare_one(cx, node.name, cx.call("require", py.constant(node.path)))


def assign(cx: Context, node: tree.Assign) -> list[Statement]:
    if len(node.targets) == len(node.values) == 1:
        growing.note(cx, node.targets[0], node.values[0])
        special = _assign_one(cx, node, node.targets[0], node.values[0])
        if special is not None:
            return special
    if (swap := _swap(cx, node)) is not None:
        return [swap]
    value = _values(cx, len(node.targets), node.values)
    if _fits_python_order(cx, node):
        targets = [_target(cx, each) for each in node.targets]
        return [layout.assign(together(targets), value, cx.here)]
    return _assign_in_steps(cx, node, value)


def _swap(cx: Context, node: tree.Assign) -> Statement | None:
    """An exchange of two items of an Array, of which either may be nil."""
    if not idioms.is_swap(node, cx.scopes) or _fits_python_order(cx, node):
        return None
    one, other = (each for each in node.targets if isinstance(each, tree.Index))
    is_array = cx.facts.tables.form(one.container) is Form.ARRAY
    if not (is_array and cx.facts.purity.is_inert(one) and cx.facts.purity.is_inert(other)):
        return None
    table, keys = cx.value(one.container), map(cx.value, (one.key, other.key))
    return layout.perform(py.method(table, "swap", *keys), cx.here)


def _assign_one(
    cx: Context, node: tree.Assign, target: tree.Target, value: tree.Expression
) -> list[Statement] | None:
    if isinstance(target, tree.Name):
        if library.is_shape(value) and cx.scopes.variables[target].fixed_value is value:
            return shapes.named(cx, _stored(cx, target), node, value)
        if idioms.is_self_append(node, cx.scopes) and cx.facts.tables.form(value):
            return [discarding.statement(cx, value)]
        cx.hints[value] = f"new_{target.name}"
        return _accumulation(cx, target, value)
    if (name := library.field_name(target.key)) and tables.is_plain_name(name):
        cx.hints[value] = name
    form = cx.facts.tables.form(target.container)
    is_past_end = form is Form.ARRAY and idioms.is_past_end(target, cx.scopes)
    if (form is Form.LIST or is_past_end) and cx.facts.tables.is_push(node):
        pushed = intrinsics.push(cx, cx.value(target.container), form, value)
        return [layout.perform(pushed, cx.here)]
    if form and idioms.is_pop(node, cx.scopes):
        table = cx.value(target.container)
        if form is Form.LIST and tables.has_holes(cx, target.container):
            return [layout.perform(cx.call("pop_item", table), cx.here)]
        if form is Form.LIST:
            return [layout.if_(table, [layout.perform(py.method(table, "pop"))])]
        size = cx.builtin("len", table)
        return [layout.perform(py.method(table, "put", size, py.NONE), cx.here)]
    if (default := _default(cx, target, value)) is not None:
        return [default]
    operands = (target.container, target.key)
    is_inert = all(map(cx.facts.purity.is_inert, (value, *operands)))
    if is_inert or all(map(cx.facts.purity.is_steady, operands)):
        table, key = map(cx.value, operands)
        return [tables.store(cx, target, table, key, cx.value(value))]
    return None


def _default(cx: Context, target: tree.Index, value: tree.Expression) -> Statement | None:
    """`t[k] = t[k] || {...}`, which makes its table only if it is needed."""
    if cx.facts.layouts.may_inherit(target.container, library.field_name(target.key)):
        return None  # The store gives the table a field of its own.
    match value:
        case tree.Binary("||", old, tree.TableLiteral() as new):
            is_plain = cx.facts.purity.is_inert(old) and cx.facts.purity.is_inert(new)
            is_same = idioms.same_place(target, old, cx.scopes)
            if is_plain and is_same and cx.facts.tables.form(target.container):
                table, key = cx.value(target.container), cx.value(target.key)
                store = tables.store(cx, target, table, key, cx.value(new))
                return layout.if_(logic.not_(cx, old), [store], cx.here)
    return None


def _accumulation(cx: Context, name: tree.Name, value: tree.Expression) -> list[Statement] | None:
    """`text = text .. more` as `+=`, which Python does in place rather than by copying."""
    variable = cx.scopes.variables[name]
    if type(value) is not tree.Concat or not idioms.same_place(name, value.parts[0], cx.scopes):
        return None
    if is_cell(variable) or value in cx.growing:
        return None
    text, rest = cx.variable(_stored(cx, name)), value.parts[1:]
    pieces = strings.pieces_of(cx, rest)
    is_text = cx.kind(value.parts[0]).only(STRING)
    if is_text and pieces is not None and not strings.may_start_mid_character(cx, pieces):
        return [layout.update(text, "+", strings.joined(cx, pieces), cx.here)]
    if not cx.function.loops:
        return None
    return [layout.update(text, "+", cx.call("suffix", text, strings.tail(cx, rest)), cx.here)]


def _fits_python_order(cx: Context, node: tree.Assign) -> bool:
    """Whether one Python assignment will do, though it evaluates each target only as it stores."""
    assigned: set[Variable | None] = set()
    for place, target in enumerate(node.targets):
        if isinstance(target, tree.Name):
            assigned.add(cx.scopes.variables[target])
            continue
        settled = not place or all(_is_settled(cx, o, assigned) for o in tree.children(target))
        if not settled or not tables.has_bare_target(cx, target):
            return False
    return True


def _is_settled(cx: Context, operand: tree.Node, assigned: set[Variable | None]) -> bool:
    """Whether an operand of a target is the same before and after the stores."""
    assert isinstance(operand, tree.Expression)
    names = [each for each in tree.walk(operand) if isinstance(each, tree.Name)]
    untouched = not any(cx.scopes.variables.get(name) in assigned for name in names)
    return untouched and cx.facts.purity.is_steady(operand)


def _target(cx: Context, target: tree.Target) -> py.Expr:
    if isinstance(target, tree.Name):
        return cx.variable(_stored(cx, target))
    table, key = tables.container_of(cx, target), cx.value(target.key)
    return tables.target(cx, target, table, key)


def _operands(
    cx: Context, target: tree.Index, assigned: set[Variable | None], steps: list[Statement]
) -> list[py.Expr]:
    """A target's table and key, each put in a temporary by `steps` unless it stays the same."""
    operands = []
    for wanted, operand in (("container", target.container), ("key", target.key)):
        value = cx.value(operand)
        if not _is_settled(cx, operand, assigned):
            kept = py.name(cx.temporary(wanted))
            steps.append(layout.assign(kept, value, cx.here))
            value = kept
        operands.append(value)
    return operands


def _assign_in_steps(cx: Context, node: tree.Assign, value: py.Expr) -> list[Statement]:
    kept: list[py.Expr] = [py.name(cx.temporary("value")) for _ in node.targets]
    steps, stores = [layout.assign(together(kept), value, cx.here)], []
    names = [target for target in node.targets if isinstance(target, tree.Name)]
    assigned: set[Variable | None] = {cx.scopes.variables[name] for name in names}
    for target, each in zip(node.targets, kept, strict=True):
        if isinstance(target, tree.Name):
            stores.append(layout.assign(_target(cx, target), each, cx.here))
        else:
            table, key = _operands(cx, target, assigned, steps)
            stores.append(tables.store(cx, target, table, key, each))
    return steps + stores


def update(cx: Context, node: tree.Update) -> list[Statement]:
    target = node.target
    if operators.is_bare(cx, node.operator, target, node.value) and (
        isinstance(target, tree.Name) or tables.reads_as_it_stores(cx, target)
    ):
        return [layout.update(_target(cx, target), node.operator, cx.value(node.value), cx.here)]
    if isinstance(target, tree.Name):
        result = operators.apply(cx, node.operator, cx.value(target), target, node.value)
        return [layout.assign(_target(cx, target), result, cx.here)]
    steps: list[Statement] = []
    table, key = _operands(cx, target, set(), steps)
    old = tables.lookup(cx, target.container, table, key, library.field_name(target.key))
    result = operators.apply(cx, node.operator, old, target, node.value)
    return [*steps, tables.store(cx, target, table, key, result)]
