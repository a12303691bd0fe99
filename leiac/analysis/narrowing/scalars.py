"""The kinds of results of `string` and `math` functions, where they follow from the arguments."""

from functools import reduce

from ...syntax import tree
from .. import kinds, library
from ..kinds import (
    A_NIL,
    A_STRING,
    AN_ASCII,
    AN_INT,
    ANY,
    ASCII,
    BYTES,
    INT,
    NIL,
    NUMBER,
    STRING,
    Kind,
    Shape,
    fixed,
)

A_PLACE = Kind(INT | NIL)
# These give ASCII, or valid UTF-8, whenever their arguments are.
_KEEP_CHARACTERS = frozenset(
    ["tostring", "json.encode"]
    + [f"string.{name}" for name in ("upper", "lower", "trim", "rep", "format", "replaceAll")]
    + [f"string.{name}" for name in ("trimLeft", "trimRight", "repeat", "title")]
)
# These may cut a character in two.
_KEEP_ASCII = frozenset(f"string.{name}" for name in ("sub", "reverse", "padLeft", "padRight"))


def all_of(arguments: Shape) -> Kind:
    return reduce(Kind.join, arguments.kinds, ANY if arguments.open else kinds.NEVER)


def text_from(given: Kind) -> Kind:
    """The kind of a text that is made of whole values of this kind."""
    if given.bits & (BYTES | kinds.TABLE | kinds.FOREIGN):
        return A_STRING
    return kinds.A_TEXT if given.bits & kinds.WIDE else AN_ASCII


def cut_from(given: Kind) -> Kind:
    """The kind of a text that is made of any bytes of values of this kind."""
    return AN_ASCII if text_from(given) == AN_ASCII else A_STRING


def results_of(name: str, operands: list[tree.Expression], arguments: Shape) -> Shape | None:
    given = all_of(arguments)
    pattern = library.field_name(operands[1]) if len(operands) > 1 else None
    pattern = None if any(map(tree.is_spread, operands)) else pattern
    if name == "string.format" and not _has_plain_verbs(operands):
        return fixed(text_from(given.join(kinds.A_TEXT)))
    if name in _KEEP_CHARACTERS and library.results_of(name).size == 1:
        return fixed(text_from(given))
    if name in _KEEP_ASCII:
        return fixed(cut_from(given))
    match name:
        case "type":
            return fixed(AN_ASCII)
        case "math.min" | "math.max" | "math.abs" | "math.floorDiv" | "math.fmod" | "math.clamp":
            is_whole = not given.bits & (STRING | kinds.FLOAT)
            keeps_kind = name in ("math.min", "math.max", "math.abs") and not given.bits & STRING
            return fixed(Kind(given.bits & NUMBER if is_whole or keeps_kind else NUMBER))
        case "math.random" if arguments.least and not arguments.at(0).may_be(NIL):
            return fixed(AN_INT)
        case "string.byte" if arguments.size == 1 and library.field_name(operands[0]):
            return fixed(AN_INT)
        case "string.byte" if arguments.size in (1, 2):
            return fixed(A_PLACE)
        case "string.gsub" if not given.bits & ~(ASCII | INT | NIL):
            return fixed(AN_ASCII, AN_INT)
        case "string.match" | "string.find":
            captures = _captures(pattern, arguments)
            if name == "string.find":
                is_open = captures is None or "(" in (pattern or "")
                return Shape((A_PLACE, A_PLACE), 1, is_open)
            if captures is None:
                return Shape((Kind(STRING | INT | NIL),), 1, open=True)
            return Shape((captures[0].join(A_NIL), *captures[1:]), 1)
    return None


def _has_plain_verbs(operands: list[tree.Expression]) -> bool:
    """Whether a format is constant, and has no verb such as `%c` that makes other characters."""
    template = library.field_name(operands[0]) if operands else None
    if template is None:
        return False
    verbs = (part.lstrip("+- #0123456789.")[:1] for part in template.split("%")[1:])
    return "c" not in verbs


def _captures(pattern: str | None, arguments: Shape) -> list[Kind] | None:
    """What a match of a constant pattern gives, unless it captures positions or is malformed."""
    count = library.capture_count(pattern) if pattern is not None else None
    if count is None or count > kinds.MAX_RESULTS:
        return None
    return [cut_from(arguments.at(0))] * max(count, 1)
