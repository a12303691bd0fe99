"""Truth, `&&`, `||`, `!` and comparisons."""

from leia_runtime import truthy
from leia_runtime.tooling import raw_equal

from ...analysis import idioms
from ...analysis.kinds import BOOL, INT, NIL, NUMBER, OWN_TABLE, STRING, TABLE, TEXT, Kind
from ...analysis.library import field_name
from ...analysis.tables import Form
from ...syntax import tree
from .. import python as py
from ..context import Context
from ..kind_tests import type_test
from .stdlib import scalars

_ORDERINGS = {"<": "less", "<=": "at_most", ">": "greater", ">=": "at_least"}


def _python_agrees(kind: Kind) -> bool:
    """Whether Python's truth test gives the same answer as Leia's for such a value."""
    may_be_native = kind.may_be(OWN_TABLE) and not all(site.escaped for site in kind.tables)
    return not kind.may_be(NUMBER | STRING) and not may_be_native


def _truth(cx: Context, value: py.Expr, kind: Kind) -> py.Expr:
    if kind.only(NIL | BOOL):
        return value
    if not kind.may_be(BOOL) and not py.is_literal(value):
        return py.compare(value, "is not", py.NONE)
    return value if _python_agrees(kind) else cx.call("truthy", value)


def condition(cx: Context, node: tree.Expression) -> py.Expr:
    """An expression of which only the truth matters."""
    match node := idioms.bare(node):
        case tree.Constant(value):
            return py.constant(truthy(value))
        case tree.Binary("&&" | "||" as joint, left, right):
            cx.descend(1)
            test = condition(cx, left)
            cx.descend(-1)
            if test is py.TRUE or test is py.FALSE:
                return condition(cx, right) if (test is py.TRUE) == (joint == "&&") else test
            return (py.both if joint == "&&" else py.either)(test, condition(cx, right))
    found = None if cx.kind(node).may_be(BOOL) else _containment(cx, node)
    return found or _truth(cx, cx.value(node), cx.kind(node))


def _containment(cx: Context, node: tree.Expression) -> py.Expr | None:
    """Whether a search finds anything, or a key is in a dict that holds no None."""
    if type(node) is not tree.Index:
        return scalars.containment(cx, node)
    family, purity = cx.facts.tables.family(node.container), cx.facts.purity
    if family is None or family.form is not Form.DICT or family.values.may_be(NIL):
        return None
    # `in` evaluates the key first.
    may_swap = purity.is_steady(node.container) or purity.is_inert(node.key)
    if may_swap and purity.is_inert(node.container) and not cx.kind(node.container).may_be(NIL):
        return py.compare(cx.value(node.key), "in", cx.value(node.container))
    return None


def not_(cx: Context, operand: tree.Expression) -> py.Expr:
    match idioms.bare(operand):
        case tree.Unary("!", inner):
            return cx.call("truthy", cx.value(inner))
    return py.negation(condition(cx, operand))


def _tested(cx: Context, node: tree.Expression) -> tuple[py.Expr, py.Expr]:
    """The truth of an operand, and its value for use after that."""
    value = cx.value(node)
    if type(idioms.bare(node)) is tree.Name and cx.facts.purity.is_inert(node):
        return _truth(cx, value, cx.kind(node)), value
    kept = cx.temporary("value")
    return _truth(cx, py.walrus(kept, value), cx.kind(node)), py.name(kept)


def _constant(node: tree.Expression) -> tree.Constant | None:
    """The constant that an expression comes to, looking through `&&` and `||`."""
    match node := idioms.bare(node):
        case tree.Binary("&&" | "||" as joint, left, right) if known := _constant(left):
            return _constant(right) if truthy(known.value) == (joint == "&&") else known
    return node if type(node) is tree.Constant else None


def short_circuit(cx: Context, node: tree.Binary) -> py.Expr:
    """The value of `&&` or `||`."""
    is_and = node.operator == "&&"
    if left := _constant(node.left):
        return cx.value(node.right if truthy(left.value) == is_and else left)
    return _and(cx, node) if is_and else _or(cx, node)


def _and(cx: Context, node: tree.Binary) -> py.Expr:
    kind = cx.kind(node.left)
    if _python_agrees(kind):
        return py.both(cx.value(node.left), cx.value(node.right))
    if not kind.may_be(BOOL):
        return py.ternary(condition(cx, node.left), cx.value(node.right), py.NONE)
    test, left = _tested(cx, node.left)
    return py.ternary(test, cx.value(node.right), left)


def _or(cx: Context, node: tree.Binary) -> py.Expr:
    left, right, kind = idioms.bare(node.left), node.right, cx.kind(node.left)
    match left:
        case tree.Binary("&&", test, chosen) if not cx.kind(chosen).may_be(NIL | BOOL):
            return py.ternary(condition(cx, test), cx.value(chosen), cx.value(right))
    if _python_agrees(kind) or _falls_to_same(kind, right):
        return py.either(cx.value(left), cx.value(right))
    is_costly = type(right) is tree.Function or bool(getattr(right, "fields", None))
    if cx.facts.purity.is_inert(right) and not is_costly:
        if type(left) is tree.Index and _lacks_only_absent_keys(cx, left):
            return py.method(cx.value(left.container), "get", cx.value(left.key), cx.value(right))
        if type(left) is not tree.Name or kind.may_be(BOOL):
            return cx.call("or_", cx.value(left), cx.value(right))
    truth, kept = _tested(cx, left)
    return py.ternary(truth, kept, cx.value(right))


def _falls_to_same(kind: Kind, fallback: tree.Expression) -> bool:
    """`count || 0` and `text || ""`: the only value that Python wrongly skips is the fallback."""
    if idioms.is_integer(fallback, 0):
        return kind.only(INT | NIL | BOOL)
    is_empty_text = type(fallback) is tree.Constant and fallback.value == ""
    return is_empty_text and kind.only(STRING | NIL | BOOL)


def _lacks_only_absent_keys(cx: Context, node: tree.Index) -> bool:
    family = cx.facts.tables.family(node.container)
    return family is not None and family.form is Form.DICT and not family.values.may_be(NIL | BOOL)


def comparison(cx: Context, node: tree.Binary) -> py.Expr:
    if node.operator in _ORDERINGS:
        return _ordering(cx, node)
    if test := idioms.type_test(node, cx.scopes):
        same = type_test(cx, test[0].arguments[0], test[1])
    elif node.right in cx.facts.inference.overloads:
        same = cx.call("equal_objects", cx.value(node.left), cx.value(node.right))
    elif node.right in cx.facts.inference.identities:
        same = _identity(cx, cx.value(node.left), cx.value(node.right))
    else:
        same = _equality(cx, idioms.bare(node.left), idioms.bare(node.right))
    return same if node.operator == "==" else py.opposite(same)


def _identity(cx: Context, first: py.Expr, second: py.Expr) -> py.Expr:
    if py.is_literal(first) or py.is_literal(second):
        return py.call(py.name(cx.names.standard("operator", "is_")), [first, second])
    return py.compare(first, "is", second)


def _ordering(cx: Context, node: tree.Binary) -> py.Expr:
    kind = cx.kind(node.left).join(cx.kind(node.right))
    first, second = cx.value(node.left), cx.value(node.right)
    # Python too refuses to order nil, or a number and a string. Its error is reworded later.
    texts = [text for text in map(field_name, (node.left, node.right)) if text is not None]
    has_ascii = any(map(str.isascii, texts))
    direct = kind.only(NUMBER | TEXT | NIL) or (kind.only(STRING | NIL) and has_ascii)
    if node.right in cx.facts.inference.overloads or direct and not _looks_mistaken(first, second):
        return py.compare(first, node.operator, second)
    return cx.call(_ORDERINGS[node.operator], first, second)


def _looks_mistaken(first: py.Expr, second: py.Expr) -> bool:
    """Linters object to comparing two literals, or a name with itself."""
    return first is second or (py.is_literal(first) and py.is_literal(second))


def _equality(cx: Context, left: tree.Expression, right: tree.Expression) -> py.Expr:
    if type(left) is tree.Constant and type(right) is tree.Constant:
        return py.constant(raw_equal(left.value, right.value))
    if type(left) is tree.Constant:
        left, right = right, left
    if type(right) is tree.Constant and right.value is None and (found := _containment(cx, left)):
        return py.negation(found)
    first, second = cx.value(left), cx.value(right)
    if type(right) is tree.Constant and not cx.kind(right).may_be(NUMBER | STRING):
        if not py.is_literal(first):
            return py.compare(first, "is", second)
    elif not _looks_mistaken(first, second) and not _may_differ(cx, left, right):
        return py.compare(first, "==", second)
    return cx.call("equal", first, second)


def _may_differ(cx: Context, left: tree.Expression, right: tree.Expression) -> bool:
    """Whether Python's `==` may be wrong: it takes true for 1, and knows no `__eq`."""
    a, b = cx.kind(left), cx.kind(right)
    if type(right) is tree.Constant and right.value not in (0, 1):
        return False
    mixed = a.may_be(BOOL) and b.may_be(NUMBER) or a.may_be(NUMBER) and b.may_be(BOOL)
    return mixed or a.may_be(TABLE) and b.may_be(TABLE)
