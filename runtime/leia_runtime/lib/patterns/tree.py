"""A parsed regular expression, and what can be told from its shape."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from .sets import Ranges, overlap, source_of, union


class Chars(NamedTuple):
    ranges: Ranges


class Assertion(NamedTuple):
    source: str  # In Python's syntax.


class Sequence(NamedTuple):
    parts: list[Node]


class Choice(NamedTuple):
    parts: list[Node]


class Group(NamedTuple):
    body: Node
    number: int


class Repeat(NamedTuple):
    body: Node
    least: int
    most: int | None
    lazy: bool


Node: TypeAlias = Chars | Assertion | Sequence | Choice | Group | Repeat


def python_source(node: Node) -> str:
    match node:
        case Chars(ranges):
            return source_of(ranges)
        case Assertion(source):
            return source
        case Sequence(parts):
            return "".join(map(python_source, parts))
        case Choice(parts):
            return f"(?:{'|'.join(map(python_source, parts))})"
        case Group(body):
            return f"({python_source(body)})"
        case Repeat(body, least, most, lazy):
            item = python_source(body) if isinstance(body, Chars) else f"(?:{python_source(body)})"
            return f"{item}{{{least},{'' if most is None else most}}}{'?' * lazy}"


def may_be_empty(node: Node) -> bool:
    match node:
        case Sequence(parts):
            return all(map(may_be_empty, parts))
        case Choice(parts):
            return any(map(may_be_empty, parts))
        case Group(body):
            return may_be_empty(body)
        case Repeat(body, least):
            return least == 0 or may_be_empty(body)
    return isinstance(node, Assertion)


def leading_run(node: Node, followed: bool = False) -> str | None:
    """The set that the pattern starts by repeating without limit, if more comes after it."""
    match node:
        case Sequence([start, *rest]):
            return leading_run(start, followed or bool(rest))
        case Group(body):
            return leading_run(body, followed)
        case Repeat(Chars(ranges), _, None) if followed:
            return source_of(ranges)
    return None


def may_explode(node: Node) -> bool:
    """Whether plain backtracking could take exponential time, as with `(a+)+b`.

    It cannot if, inside every loop, the next character settles each choice.
    """
    match node:
        case Sequence(parts) | Choice(parts):
            return any(map(may_explode, parts))
        case Group(body) | Repeat(body, 0, 1):
            return may_explode(body)
        case Repeat(body):
            return may_be_empty(body) or _is_ambiguous(body, _starts(body, ()))
    return False


def _starts(node: Node, following: Ranges) -> Ranges:
    """The characters that can come first, where `following` can come after the node."""
    match node:
        case Chars(ranges):
            return ranges
        case Sequence(parts):
            for part in reversed(parts):
                following = _starts(part, following)
        case Choice(parts):
            return union(each for part in parts for each in _starts(part, following))
        case Group(body):
            return _starts(body, following)
        case Repeat(body, least):
            return union(_starts(body, following) + (() if least else following))
    return following


def _is_ambiguous(node: Node, following: Ranges) -> bool:
    match node:
        case Sequence(parts):
            for part in reversed(parts):
                if _is_ambiguous(part, following):
                    return True
                following = _starts(part, following)
        case Choice(parts):
            taken: Ranges = ()
            for part in parts:
                starts = _starts(part, following)
                if overlap(starts, taken) or _is_ambiguous(part, following):
                    return True
                taken = union(taken + starts)
        case Group(body):
            return _is_ambiguous(body, following)
        case Repeat(body, least, most):
            starts = _starts(body, ())
            if may_be_empty(body) or (least != most and overlap(starts, following)):
                return True
            return _is_ambiguous(body, following if most == 1 else union(starts + following))
    return False
