"""Builders of libcst nodes. libcst adds no parentheses, so all of them are decided here."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import libcst as cst

from .literals import comment_text, number_literal, string_literal

Expr: TypeAlias = cst.BaseExpression
Comments: TypeAlias = Sequence[str | None]

# Python's precedence, loosest first.
_WALRUS, _LAMBDA, _TERNARY, _OR, _AND, _NOT, _COMPARE, _BITS, _SUM, _TERM, _UNARY, _ATOM = range(12)

_BINARY: dict[str, tuple[cst.BaseBinaryOp, int]] = {
    "|": (cst.BitOr(), _BITS),
    "+": (cst.Add(), _SUM),
    "-": (cst.Subtract(), _SUM),
    "*": (cst.Multiply(), _TERM),
    "/": (cst.Divide(), _TERM),
    "//": (cst.FloorDivide(), _TERM),
    "%": (cst.Modulo(), _TERM),
    "&": (cst.BitAnd(), _BITS),
    "^": (cst.BitXor(), _BITS),
    "<<": (cst.LeftShift(), _BITS),
    ">>": (cst.RightShift(), _BITS),
}
_COMPARISONS: dict[str, cst.BaseCompOp] = {
    "==": cst.Equal(),
    "!=": cst.NotEqual(),
    "<": cst.LessThan(),
    "<=": cst.LessThanEqual(),
    ">": cst.GreaterThan(),
    ">=": cst.GreaterThanEqual(),
    "is": cst.Is(),
    "is not": cst.IsNot(),
    "in": cst.In(),
    "not in": cst.NotIn(),
}
_OPPOSITES = {
    cst.Equal: "!=",
    cst.NotEqual: "==",
    cst.Is: "is not",
    cst.IsNot: "is",
    cst.In: "not in",
    cst.NotIn: "in",
}
_BINARY_LEVELS = {type(operator): level for operator, level in _BINARY.values()}
_LEVELS: dict[type[Expr], int] = {
    cst.NamedExpr: _WALRUS,
    cst.Tuple: _WALRUS,
    cst.Lambda: _LAMBDA,
    cst.IfExp: _TERNARY,
    cst.Comparison: _COMPARE,
}
_NO_SPACE = cst.SimpleWhitespace("")
_TIGHT_EQUALS = cst.AssignEqual(_NO_SPACE, _NO_SPACE)
_PARENTHESES = {"lpar": [cst.LeftParen()], "rpar": [cst.RightParen()]}
_NO_MODULE = cst.Module([])


def _level(node: Expr) -> int:
    if node.lpar:
        return _ATOM
    if type(node) is cst.BinaryOperation:
        return _BINARY_LEVELS[type(node.operator)]
    if type(node) is cst.BooleanOperation:
        return _AND if type(node.operator) is cst.And else _OR
    if type(node) is cst.UnaryOperation:
        return _NOT if type(node.operator) is cst.Not else _UNARY
    return _LEVELS.get(type(node), _ATOM)


def _operand(node: Expr, level: int) -> Expr:
    return node if _level(node) >= level else node.with_changes(**_PARENTHESES)


def _primary(node: Expr) -> Expr:
    is_number = isinstance(node, (cst.Integer, cst.Float))
    return node.with_changes(**_PARENTHESES) if is_number else _operand(node, _ATOM)


def alone(node: Expr) -> Expr:
    """An expression as a statement's value, where only `:=` needs parentheses."""
    return _operand(node, _LAMBDA) if type(node) is cst.NamedExpr else node


def code(node: Expr) -> str:
    return _NO_MODULE.code_for_node(node)


def hole_code(node: Expr) -> str:
    """An expression as it stands between the braces of an f-string."""
    text = code(_operand(node, _TERNARY))
    return f"({text})" if text.startswith("{") else text


@cache
def name(identifier: str) -> cst.Name:
    return cst.Name(identifier)


NONE, TRUE, FALSE = name("None"), name("True"), name("False")


def constant(value: None | bool | int | float | str, multiline: bool = False) -> Expr:
    if isinstance(value, str):
        return cst.SimpleString(string_literal(value, multiline))
    if value is None or isinstance(value, bool):
        return name(str(value))
    if value < 0:
        return negative(constant(-value))
    return number(number_literal(value))


def number(text: str) -> Expr:
    is_float = "." in text or ("e" in text and "x" not in text)
    return cst.Float(text) if is_float else cst.Integer(text)


def formatted(literal: str) -> Expr:
    """A literal made by `fstring_literal`."""
    quote = literal[1:4] if literal[1:4] == '"""' else literal[1]
    body = cst.FormattedStringText(literal[1 + len(quote) : -len(quote)])
    return cst.FormattedString([body], start=f"f{quote}", end=quote)  # type: ignore[arg-type]


def adjacent_strings(parts: Sequence[Expr]) -> Expr:
    """String literals that Python joins, each on its own line."""
    joined = parts[-1]
    for part in reversed(parts[:-1]):
        assert isinstance(part, (cst.SimpleString, cst.FormattedString))
        assert isinstance(joined, (cst.SimpleString, cst.FormattedString, cst.ConcatenatedString))
        joined = cst.ConcatenatedString(part, joined, whitespace_between=_line_break(None, ()))
    return joined.with_changes(**_PARENTHESES) if len(parts) > 1 else joined


def is_string(node: Expr) -> bool:
    return isinstance(node, (cst.SimpleString, cst.FormattedString))


def is_literal(node: Expr) -> bool:
    """Whether Python would warn of indexing it, calling it or testing it with `is`."""
    if isinstance(node, cst.UnaryOperation):
        return is_literal(node.expression)
    if isinstance(node, cst.BinaryOperation):
        return is_literal(node.left) and is_literal(node.right)
    literals = (cst.BaseNumber, cst.BaseString, cst.List, cst.Dict, cst.Lambda)
    return isinstance(node, literals) or node is NONE or node is TRUE or node is FALSE


def attribute(value: Expr, field: str) -> cst.Attribute:
    return cst.Attribute(_primary(value), name(field))


def subscript(value: Expr, key: Expr) -> cst.Subscript:
    return cst.Subscript(_primary(value), [cst.SubscriptElement(cst.Index(alone(key)))])


def sliced(
    value: Expr, start: Expr | None = None, stop: Expr | None = None, step: Expr | None = None
) -> Expr:
    """A slice, with the spaces that black puts around the colon between compound ends."""
    ends = [each and _operand(each, _OR) for each in (start, stop)]
    is_spaced = any(each and not _is_simple(each) for each in ends)
    before, after = (cst.SimpleWhitespace(" " * bool(is_spaced and each)) for each in ends)
    part = cst.Slice(ends[0], ends[1], step, cst.Colon(before, after))
    return cst.Subscript(_primary(value), [cst.SubscriptElement(part)])


def _is_simple(node: Expr) -> bool:
    if isinstance(node, cst.UnaryOperation):
        return _is_simple(node.expression)
    return isinstance(node, (cst.Name, cst.BaseNumber))


def binary(left: Expr, operator: str, right: Expr) -> Expr:
    symbol, level = _BINARY[operator]
    # Few readers know how bit operators rank, so their operands get parentheses.
    is_chain = type(left) is cst.BinaryOperation and left.operator is symbol
    least = _UNARY if level == _BITS else level + 1
    first = _operand(left, level if is_chain or level != _BITS else least)
    return cst.BinaryOperation(first, symbol, _operand(right, least))


def compare(left: Expr, operator: str, right: Expr) -> Expr:
    target = cst.ComparisonTarget(_COMPARISONS[operator], _operand(right, _BITS))
    return cst.Comparison(_operand(left, _BITS), [target])


def both(first: Expr, *others: Expr) -> Expr:
    for other in others:
        first = cst.BooleanOperation(_operand(first, _AND), cst.And(), _operand(other, _AND))
    return first


def either(left: Expr, right: Expr) -> Expr:
    return cst.BooleanOperation(_operand(left, _OR), cst.Or(), _operand(right, _OR))


def negative(value: Expr) -> Expr:
    return cst.UnaryOperation(cst.Minus(), _operand(value, _ATOM))


def negation(test: Expr) -> Expr:
    """`not test`, in its plainest form."""
    if test is TRUE or test is FALSE:
        return FALSE if test is TRUE else TRUE
    if type(test) is cst.Comparison and type(test.comparisons[0].operator) in _OPPOSITES:
        target = test.comparisons[0]
        return compare(test.left, _OPPOSITES[type(target.operator)], target.comparator)
    return cst.UnaryOperation(cst.Not(), _operand(test, _NOT))


def opposite(test: Expr) -> Expr:
    """`negation`, where what stands under a `not` is a boolean, or only its truth matters."""
    if type(test) is cst.UnaryOperation and type(test.operator) is cst.Not:
        return test.expression
    return negation(test)


def ternary(test: Expr, chosen: Expr, otherwise: Expr) -> Expr:
    return cst.IfExp(_operand(test, _OR), _operand(chosen, _OR), _operand(otherwise, _TERNARY))


def yield_(value: Expr) -> Expr:
    """In parentheses, which only a statement of its own can do without."""
    return cst.Yield(alone(value)).with_changes(**_PARENTHESES)


def walrus(target: str, value: Expr) -> Expr:
    return cst.NamedExpr(name(target), _operand(value, _LAMBDA))


class Part(NamedTuple):
    """An argument or an element. `key` is a keyword in a call, and an expression in a dict."""

    value: Expr
    key: str | Expr | None = None
    star: str = ""
    above: Comments = ()
    beside: str | None = None


Parts: TypeAlias = Sequence[Expr | Part]


def _comment(text: str | None) -> cst.Comment | None:
    return None if text is None else cst.Comment(comment_text(text))


def comment_lines(comments: Comments) -> list[cst.EmptyLine]:
    """Comment lines, and a blank line for each None."""
    return [cst.EmptyLine(text is not None, comment=_comment(text)) for text in comments]


def _line_break(beside: str | None, above: Comments) -> cst.ParenthesizedWhitespace:
    ending = cst.TrailingWhitespace(comment=_comment(beside or None))
    lines = comment_lines([text for text in above if text is not None])
    return cst.ParenthesizedWhitespace(ending, lines)


_Listed: TypeAlias = list[tuple[Part, cst.Comma | cst.MaybeSentinel]]


def _listing(
    given: Parts, exploded: bool = False, below: Comments = ()
) -> tuple[cst.BaseParenthesizableWhitespace, _Listed]:
    """The space after an opening bracket, and each part with its comma.

    If `exploded`, the last part has a comma too, which makes black give each a line.
    """
    parts = [part if isinstance(part, Part) else Part(part) for part in given]
    if not exploded:
        return _NO_SPACE, [(part, cst.MaybeSentinel.DEFAULT) for part in parts]
    aboves = [*(part.above for part in parts), below]
    return _line_break(None, aboves[0]), [
        (part, cst.Comma(whitespace_after=_line_break(part.beside, above)))
        for part, above in zip(parts, aboves[1:], strict=True)
    ]


def _element(part: Part, comma: cst.Comma | cst.MaybeSentinel) -> cst.BaseElement:
    if part.star:
        return cst.StarredElement(_operand(part.value, _BITS), comma)
    return cst.Element(_operand(part.value, _LAMBDA), comma)


def _argument(part: Part, comma: cst.Comma | cst.MaybeSentinel) -> cst.Arg:
    if isinstance(part.key, str):
        return cst.Arg(_operand(part.value, _LAMBDA), name(part.key), _TIGHT_EQUALS, comma)
    if part.star:
        return cst.Arg(_operand(part.value, _BITS), comma=comma, star=part.star)  # type: ignore[arg-type]
    is_tuple = type(part.value) is cst.Tuple
    return cst.Arg(_operand(part.value, _ATOM) if is_tuple else part.value, comma=comma)


def call(function: Expr, parts: Parts = (), exploded: bool = False, below: Comments = ()) -> Expr:
    opening, listing = _listing(parts, exploded, below)
    arguments = [_argument(part, comma) for part, comma in listing]
    return cst.Call(_primary(function), arguments, whitespace_before_args=opening)


def method(receiver: Expr, field: str, *arguments: Expr | Part) -> Expr:
    return call(attribute(receiver, field), arguments)


def list_display(parts: Parts, exploded: bool = False, below: Comments = ()) -> Expr:
    opening, listing = _listing(parts, exploded, below)
    return cst.List([_element(*each) for each in listing], cst.LeftSquareBracket(opening))


def dict_display(parts: Parts, exploded: bool = False, below: Comments = ()) -> Expr:
    opening, listing = _listing(parts, exploded, below)
    elements = [
        cst.DictElement(_operand(part.key, _OR), _operand(part.value, _LAMBDA), comma)
        for part, comma in listing
        if isinstance(part.key, cst.BaseExpression)
    ]
    return cst.Dict(elements, cst.LeftCurlyBrace(opening))


def tuple_display(parts: Parts) -> Expr:
    """A tuple, with parentheses only where it is used as an operand or would be unclear."""
    elements = [_element(*each) for each in _listing(parts)[1]]
    return cst.Tuple(elements) if len(parts) < 2 else cst.Tuple(elements, lpar=(), rpar=())


class Parameter(NamedTuple):
    name: str
    annotation: Expr | None = None
    default: Expr | None = None


def parameters(
    positional: Sequence[Parameter] = (), rest: str | None = None, named: Sequence[Parameter] = ()
) -> cst.Parameters:
    def build(parameter: Parameter) -> cst.Param:
        hint = cst.Annotation(parameter.annotation) if parameter.annotation else None
        tight = parameter.default is not None and hint is None
        equal = _TIGHT_EQUALS if tight else cst.MaybeSentinel.DEFAULT
        return cst.Param(name(parameter.name), hint, equal, parameter.default)

    star = cst.Param(name(rest)) if rest else cst.MaybeSentinel.DEFAULT
    return cst.Parameters([*map(build, positional)], star, [*map(build, named)])


def lambda_(signature: cst.Parameters, body: Expr) -> Expr:
    return cst.Lambda(signature, _operand(body, _LAMBDA))
