"""Where a line break does not end a statement or a field, so that a separator has to stay."""

import re

from ..syntax.tokens import FIELDS_START, GAP, NAME, Parsed
from .pieces import Piece

# The statements that nothing can continue.
_CLOSED = frozenset(["if", "for", "named_function", "select", "evaluate", "JUMP", "goto"])
_CALL = re.compile(rf"{NAME}{GAP}\(", re.ASCII)
_PLAIN_CASE = re.compile(r"default\b|case[ \t]++[\w<]", re.ASCII)
_FIELDS_START = re.compile(FIELDS_START, re.ASCII)
_ALIAS = re.compile(r"as\b", re.ASCII)


def continues_value(last: Piece, text: str, start: int) -> bool:
    """Whether the text at `start` may read as more of the expression that ends in `last`."""
    return text[start] in "([-^" or (last.kind == "NAME" and text[start] in "{`!")


def continues_statement(statement: Parsed, last: Piece, text: str, start: int) -> bool:
    """The same for a statement, which the next statement follows at `start`."""
    rule = statement.expr.name
    if rule == "label":
        return bool(_CALL.match(text, start))
    if rule in ("import", "module"):
        return bool(_ALIAS.match(text, start))
    if rule in _CLOSED:
        return False
    return (
        last.kind == "RETURN" or text.startswith("<-", start) or continues_value(last, text, start)
    )


def swallows_case(statement: Parsed, last: Piece, text: str, start: int) -> bool:
    """Whether a clause's last statement would take the `case` at `start` for a name."""
    if last.kind == "RETURN":
        return not _PLAIN_CASE.match(text, start)
    return statement.expr.name == "label" and bool(_CALL.match(text, start))


def reads_as_fields(text: str, start: int) -> bool:
    """Whether a tagged block's statements, which begin at `start`, need a `;` before them."""
    return bool(_FIELDS_START.match(text, start))
