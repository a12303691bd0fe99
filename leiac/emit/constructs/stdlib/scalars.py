"""Calls of `string` and `math` functions, as Python's own operations where those are the same."""

import re

from ....analysis import idioms
from ....analysis.kinds import ASCII, FLOAT, INT, NIL, NUMBER, STRING, TEXT
from ....analysis.library import field_name
from ....analysis.narrowing.assumptions import operands_of
from ....analysis.narrowing.intervals import NATURAL, POSITIVE, Interval
from ....syntax import tree
from ... import python as py
from ...context import Context
from .. import operators, strings

AnyCall = tree.Call | tree.MethodCall
Operands = list[tree.Expression]

# The integers that a float holds exactly.
_EXACT = Interval(1 - 2**53, 2**53 - 1)
_MAGIC = re.compile(r"[][^$*+?.()%-]")


def call_of(cx: Context, node: tree.Expression) -> tuple[str, Operands] | None:
    """The library function that a call is of, and its arguments if each gives one value."""
    inference = cx.facts.inference
    if not isinstance(node, AnyCall) or node not in inference.library_calls:
        return None
    operands = operands_of(node)
    if inference.arguments[node].size != len(operands) or any(map(tree.is_spread, operands)):
        return None
    return inference.library_calls[node], operands


def lower(cx: Context, node: AnyCall) -> py.Expr | None:
    # As a statement it stays a call, since a bare string there would be taken for a docstring.
    found = None if node in cx.facts.inference.discarded else call_of(cx, node)
    if found is None or not found[1]:
        return None
    name, operands = found
    module, _, member = name.rpartition(".")
    if module == "math":
        return _of_numbers(cx, node, member, operands)
    if module == "string":
        return _of_text(cx, node, member, operands) or _of_ascii(cx, node, member, operands)
    match name, operands:
        case "len" | "rawlen", [measured]:
            return operators.length(cx, measured, "rawlen")
        case "tostring", [number] if _all_are(cx, INT, operands):
            return cx.builtin("str", cx.value(number))
    return None


def _all_are(cx: Context, bits: int, operands: Operands) -> bool:
    return all(cx.kind(each).only(bits) for each in operands)


def _of_numbers(cx: Context, node: AnyCall, member: str, operands: Operands) -> py.Expr | None:
    ranges = cx.facts.ranges
    match member, operands:
        case "floor" | "ceil", [number] if node in cx.facts.inference.assumptions.made:
            return _rounded(cx, member, number)
        case _ if not _all_are(cx, NUMBER, operands):
            return None
        case "abs", [number]:
            return cx.builtin("abs", cx.value(number))
        case "min" | "max", [_, _, *_]:
            return cx.builtin(member, *map(cx.value, operands))
        case "floor" | "ceil", [number] if _all_are(cx, INT, operands):
            return cx.value(number)
        case "floorDiv", [left, right] if _all_are(cx, INT, operands) and ranges.is_nonzero(right):
            return py.binary(cx.value(left), "//", cx.value(right))
        case "fmod", [left, right] if ranges.is_in(left, NATURAL) and ranges.is_in(right, POSITIVE):
            return py.binary(cx.value(left), "%", cx.value(right))
        case "sqrt", [number] if _is_never_negative(cx, number):
            return cx.call("sqrt", cx.value(number))
    return None


def _rounded(cx: Context, member: str, number: tree.Expression) -> py.Expr:
    match idioms.bare(number):
        case tree.Binary("/", left, right) if member == "floor":
            ranges = cx.facts.ranges
            if ranges.is_in(left, _EXACT, NIL) and ranges.is_in(right, _EXACT, NIL):
                return py.binary(cx.value(left), "//", cx.value(right))
    return cx.call(member, cx.value(number))


def _is_never_negative(cx: Context, node: tree.Expression) -> bool:
    """Whether it is a natural number or a sum of squares. It may be NaN."""
    match node := idioms.bare(node):
        case tree.Constant(float(value)):
            return value >= 0
        case tree.Binary("*", left, right) if idioms.same_place(left, right, cx.scopes):
            return cx.kind(left).only(NUMBER | NIL) and cx.facts.purity.is_inert(left)
        case tree.Binary("**", left, right) if idioms.is_integer(right, 2):
            return cx.kind(node).only(FLOAT)
        case tree.Binary("+", left, right):
            if _is_never_negative(cx, left) and _is_never_negative(cx, right):
                return True
    return cx.facts.ranges.is_in(node, NATURAL)


def _of_text(cx: Context, node: AnyCall, member: str, operands: Operands) -> py.Expr | None:
    match member, operands:
        case "format", _:
            return strings.formatted(cx, operands)
        case "char", [code] if cx.kind(node).only(ASCII) and _all_are(cx, INT, operands):
            return cx.builtin("chr", cx.value(code))
        case "len", [text] if _all_are(cx, STRING, operands):
            return operators.length(cx, text, "length")
        case _ if not _all_are(cx, TEXT, operands):
            return None
        case "hasPrefix" | "hasSuffix", [text, part]:
            test = "startswith" if member == "hasPrefix" else "endswith"
            return py.method(cx.value(text), test, cx.value(part))
        case "contains", [text, part] if cx.facts.purity.is_steady(part):
            return py.compare(cx.value(part), "in", cx.value(text))
        case "count", [text, part] if field_name(part):
            return py.method(cx.value(text), "count", cx.value(part))
        case "replaceAll", [text, tree.Constant(str(old)), tree.Constant(str(new))]:
            if old and len(new) <= len(old):  # A longer result would need its size checked.
                return py.method(cx.value(text), "replace", *map(cx.value, operands[1:]))
    return None


def _of_ascii(cx: Context, node: AnyCall, member: str, operands: Operands) -> py.Expr | None:
    """In ASCII, Python's characters are Leia's bytes."""
    text, *rest = operands
    if not cx.kind(text).only(ASCII) or not _all_are(cx, INT, rest):
        return None
    match member, rest:
        case "upper" | "lower", []:
            return py.method(cx.value(text), member)
        case "reverse", []:
            return py.sliced(cx.value(text), step=py.constant(-1))
        case "byte", [] if len(field_name(text) or "") == 1:
            return cx.builtin("ord", cx.value(text))
        case "byte", [place] if node in cx.facts.inference.assumptions.made:
            return cx.builtin("ord", _character(cx, text, place))
        case "sub", [first]:
            return _substring(cx, text, first, None)
        case "sub", [first, last]:
            is_one = idioms.same_place(first, last, cx.scopes) and cx.facts.purity.is_inert(first)
            if is_one and cx.facts.checks.is_inside(node, first):
                return _character(cx, text, first)
            return _substring(cx, text, first, last)
    return None


def _character(cx: Context, text: tree.Expression, place: tree.Expression) -> py.Expr:
    return py.subscript(cx.value(text), operators.shifted(cx, place, -1))


def _from_end(node: tree.Expression | None) -> int:
    """The `n` of a constant position `-n`, and otherwise 0."""
    match node:
        case tree.Unary("-", tree.Constant(int(count))):
            return count
    return 0


def _substring(
    cx: Context, text: tree.Expression, first: tree.Expression, last: tree.Expression | None
) -> py.Expr | None:
    ranges = cx.facts.ranges
    if not (_from_end(first) or ranges.is_in(first, POSITIVE)):
        return None
    if not (last is None or _from_end(last) or ranges.is_in(last, NATURAL)):
        return None
    whole, start, stop = cx.value(text), None, None
    if not idioms.is_integer(first, 1):
        start = cx.value(first) if _from_end(first) else operators.shifted(cx, first, -1)
    if last is not None and _from_end(last) != 1:
        stop = py.constant(1 - _from_end(last)) if _from_end(last) else cx.value(last)
    return py.sliced(whole, start, stop)


def containment(cx: Context, node: tree.Expression) -> py.Expr | None:
    """Whether `string.find` finds a constant that is plain text, or is to be taken as such."""
    match call_of(cx, node):
        case "string.find", [text, tree.Constant(str(sought)) as part, *rest]:
            match rest:
                case [start, tree.Constant(True)]:
                    is_plain = idioms.is_integer(start, 1)
                case _:
                    is_plain = not rest and not _MAGIC.search(sought)
            if is_plain and cx.kind(text).only(STRING) and cx.kind(part).only(TEXT):
                return py.compare(cx.value(part), "in", cx.value(text))
            if is_plain and rest and type(node) is tree.Call:
                return cx.call("contains", cx.value(text), cx.value(part))
    return None


def split(cx: Context, node: tree.Expression) -> py.Expr | None:
    """`string.split` as a Python list."""
    match call_of(cx, node):
        case "string.split", [text, separator] if field_name(separator):
            if cx.kind(text).only(STRING) and cx.kind(separator).only(TEXT):
                return py.method(cx.value(text), "split", cx.value(separator))
    return None
