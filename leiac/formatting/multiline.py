"""The two tokens whose inner lines follow their first: block comments and `dedent` strings."""

import re
import textwrap

from ..source import SourceFile
from .lines import INDENT
from .outlines import leia_outline

_TEXT_BLOCK = re.compile(r"(```|`)[ \t]*\n(.*)\n[ \t]*\1", re.DOTALL)


def moved_comment(comment: str, old: str | None, new: str) -> str:
    """With the margin `new` in place of `old`, if it starts a line and all its lines have that."""
    first, *rest = (line.rstrip() for line in comment.split("\n"))
    if old is not None and all(line.startswith(old) for line in rest if line):
        rest = [line and new + line.removeprefix(old) for line in rest]
    return "\n".join([first, *rest])


def moved_dedent(literal: str, margin: str) -> str:
    """With its text one level in from `margin`, if its quotes are on lines of their own."""
    block = _TEXT_BLOCK.fullmatch(literal)
    if not block:
        return literal
    quotes, text = block[1], textwrap.dedent(block[2])
    lines = (line and margin + INDENT + line for line in text.split("\n"))
    moved = "\n".join([quotes, *lines, margin + quotes])
    # A hole may hold a raw string, whose margin counts.
    return moved if moved == literal or _value(moved) == _value(literal) else literal


def _value(literal: str) -> list[object]:
    return list(leia_outline(SourceFile("", f"_ = dedent{literal}")))
