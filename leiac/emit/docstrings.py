"""The comments that become docstrings."""

from itertools import takewhile

from ..syntax import tree
from . import layout
from . import python as py
from .layout import Statement


def take_docstring(statement: tree.Statement) -> str:
    """Remove the comment directly above a statement, and give its text."""
    comment = [*takewhile(lambda line: line is not None, reversed(statement.above))]
    statement.above = statement.above[: len(statement.above) - len(comment)]
    return "\n".join(line or "" for line in reversed(comment))


def documented(definition: Statement, statement: tree.Statement) -> Statement:
    """A `def`, with the comment above its statement as its docstring."""
    return layout.with_docstring(definition, take_docstring(statement))


def module_docstring(opening: py.Comments) -> list[Statement]:
    return layout.docstring("\n".join(line or "" for line in opening))
