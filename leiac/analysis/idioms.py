"""Recognises common patterns of syntax, such as counted loops, pushes and pops."""

from typing import NamedTuple

from ..syntax import tree
from .jumps import inner_blocks
from .kinds import BOOL, NIL, NUMBER, STRING, TABLE
from .library import builtin_name
from .scopes import Scopes, Variable

_TYPES = {"nil": NIL, "boolean": BOOL, "number": NUMBER, "string": STRING, "table": TABLE}


def is_integer(node: tree.Expression, value: int) -> bool:
    return type(node) is tree.Constant and type(node.value) is int and node.value == value


def bare(node: tree.Expression) -> tree.Expression:
    """An expression without the parentheses that only group it."""
    while type(node) is tree.Parenthesized and not tree.may_expand(node.inner):
        node = node.inner
    return node


def same_place(left: tree.Expression, right: tree.Expression, scopes: Scopes) -> bool:
    """Whether two expressions name the same variable, or the same path from it."""
    if type(left) is tree.Name and type(right) is tree.Name:
        return left in scopes.variables and scopes.variables[left] is scopes.variables.get(right)
    if type(left) is tree.Constant and type(right) is tree.Constant:
        return type(left.value) is type(right.value) and left.value == right.value
    if type(left) is tree.Index and type(right) is tree.Index:
        same_key = same_place(left.key, right.key, scopes)
        return same_key and same_place(left.container, right.container, scopes)
    return False


def measured(node: tree.Expression, scopes: Scopes) -> tree.Expression | None:
    """The `t` of `#t` or `len(t)`."""
    if type(node) is tree.Unary and node.operator == "#":
        return node.operand
    if type(node) is tree.Call and len(node.arguments) == 1:
        is_length = builtin_name(node.callee, scopes) in ("len", "rawlen")
        return node.arguments[0] if is_length and not tree.may_expand(node.arguments[0]) else None
    return None


def sized(node: tree.Expression, scopes: Scopes) -> tree.Expression | None:
    """Likewise, or the `s` of `string.len(s)`."""
    match node:
        case tree.Call(callee, [text]) if builtin_name(callee, scopes) == "string.len":
            return None if tree.may_expand(text) else text
    return measured(node, scopes)


def type_test(node: tree.Expression, scopes: Scopes) -> tuple[tree.Call, int] | None:
    """The call in `type(x) == "string"` or `!=`, and the kinds that the name stands for."""
    match node:
        case tree.Binary(
            "==" | "!=", tree.Call(callee, [tested]) as call, tree.Constant(str(name))
        ):
            is_test = name in _TYPES and builtin_name(callee, scopes) == "type"
            return (call, _TYPES[name]) if is_test and not tree.may_expand(tested) else None
    return None


def is_list_of_varargs(node: tree.TableLiteral) -> bool:
    """`{...}` or `[...]`"""
    return [(each.key, type(each.value)) for each in node.fields] == [(None, tree.Varargs)]


def is_last(node: tree.Index, scopes: Scopes) -> bool:
    """`t[#t]`"""
    return _is_length_of(node.key, node.container, scopes)


def is_swap(node: tree.Assign, scopes: Scopes) -> bool:
    """`t[i], t[j] = t[j], t[i]`"""
    match node:
        case tree.Assign([tree.Index(table) as a, tree.Index(other) as b], [c, d]):
            pairs = ((table, other), (a, d), (b, c))
            return all(same_place(left, right, scopes) for left, right in pairs)
    return False


def _is_length_of(node: tree.Expression, container: tree.Expression, scopes: Scopes) -> bool:
    operand = measured(bare(node), scopes)
    return operand is not None and same_place(operand, container, scopes)


def _less_one(key: tree.Expression) -> tree.Expression | None:
    """The `x` of `x + 1`."""
    if type(key) is tree.Binary and key.operator == "+" and is_integer(key.right, 1):
        return bare(key.left)
    return None


def is_past_end(target: tree.Index, scopes: Scopes) -> bool:
    """`t[#t + 1]`"""
    size = _less_one(target.key)
    return size is not None and _is_length_of(size, target.container, scopes)


def is_pop(node: tree.Statement, scopes: Scopes) -> bool:
    """`t[#t] = nil`"""
    match node:
        case tree.Assign([tree.Index(container, key)], [tree.Constant(None)]):
            return _is_length_of(key, container, scopes)
    return False


def is_self_append(node: tree.Statement, scopes: Scopes) -> bool:
    """`t = append(t, v)`, whose assignment changes nothing."""
    match node:
        case tree.Assign([tree.Name() as target], [tree.Call(callee, [table, _])]):
            if builtin_name(callee, scopes) == "table.append" and same_place(target, table, scopes):
                return not scopes.variables[target].captured
    return False


def _constant_size(variable: Variable) -> int:
    """The length of a list literal that nothing can change, and otherwise 0."""
    literal = variable.fixed_value
    if type(literal) is not tree.TableLiteral or variable.lookups < len(variable.reads):
        return 0
    plain = all(each.key is None and not tree.may_expand(each.value) for each in literal.fields)
    return len(literal.fields) if plain else 0


def wrapped_place(node: tree.Index, scopes: Scopes) -> tree.Binary | None:
    """The `n % size` of `t[n % size + 1]`, where `t` certainly has that many places."""
    place = _less_one(node.key)
    if type(place) is not tree.Binary or place.operator != "%":
        return None
    variable = scopes.variable_of(node.container)
    if variable is None or (variable.writes and variable.captured):
        return None
    if type(place.right) is tree.Constant and type(size := place.right.value) is int:
        return place if 0 < size <= _constant_size(variable) else None
    return place if _is_length_of(place.right, node.container, scopes) else None


class Counter(NamedTuple):
    """`for variable := start; variable OPERATOR bound; variable += step`, or `-=` if `falls`."""

    variable: Variable
    start: tree.Expression
    operator: str
    bound: tree.Expression
    step: tree.Expression
    falls: bool


def counter_of(loop: tree.For, scopes: Scopes) -> Counter | None:
    """The loop's counter, if only its last clause changes it and no closure keeps it."""
    match loop.post:
        case tree.Update(target, "+" | "-" as sign, step):
            previous: tree.Expression = target
        case tree.Assign([target], [tree.Binary("+" | "-" as sign, previous, step)]):
            pass
        case _:
            return None
    match loop:
        case tree.For(tree.Declare([name], [start]), tree.Binary(operator, tested, bound)):
            variable = scopes.variables[name]
            is_own = (variable.lent or not variable.captured) and variable.writes == [target]
            counts = all(same_place(each, name, scopes) for each in (previous, tested))
            if is_own and counts and operator in (("<", "<=") if sign == "+" else (">", ">=")):
                return Counter(variable, start, operator, bare(bound), step, sign == "-")
    return None


def walked_list(counter: Counter, scopes: Scopes) -> tree.Name | None:
    """The `t` of a loop that counts up from a positive constant and stops by `#t`."""
    start, step, walked = counter.start, counter.step, measured(counter.bound, scopes)
    if counter.falls or type(walked) is not tree.Name or not is_integer(step, 1):
        return None
    if type(start) is not tree.Constant or type(start.value) is not int or start.value < 1:
        return None
    variable = scopes.variables.get(walked)
    return walked if variable is not None and not variable.writes else None


def walk_of(loop: tree.ForRange, scopes: Scopes) -> tuple[str, tree.Expression]:
    """How a `range` loop walks ("pairs", "ipairs" or "range"), and over what."""
    match loop.source:
        case tree.Call(callee, [table]) if not tree.is_spread(table):
            name = builtin_name(callee, scopes)
            if name in ("pairs", "ipairs"):
                return name, table
    return "range", loop.source


def is_terminal(block: tree.Block | None, scopes: Scopes) -> bool:
    """Whether control never runs off the end of a block."""
    match block.statements[-1] if block and block.statements else None:
        case tree.Return() | tree.Goto() | tree.Break() | tree.Continue():
            return True
        case tree.Perform(tree.Call(callee)):
            return builtin_name(callee, scopes) == "error"
        case tree.If(branches, otherwise):
            blocks = [*(branch.body for branch in branches), otherwise]
            return all(is_terminal(each, scopes) for each in blocks)
        case tree.For(condition=None, body=body):
            return not _breaks(body)
    return False


def _breaks(block: tree.Block) -> bool:
    return any(
        isinstance(statement, tree.Break)
        or not isinstance(statement, (tree.For, tree.ForRange))
        and any(map(_breaks, inner_blocks(statement)))
        for statement in block.statements
    )
