"""Attaches every comment and blank line to a statement or a field."""

import re
from collections import deque
from typing import TypeAlias

from .tokens import COMMENT
from .tree import Commented

Lines: TypeAlias = tuple[str | None, ...]

_COMMENT = re.compile(COMMENT)
_COMMENT_OR_BREAK = re.compile(rf"{COMMENT}|\n[ \t]*+(?=\n)|(?P<break>\n)")
_MARGIN = re.compile(r"^\s*(?:\*+(?: |$))?")


def _lines_of(comment: str) -> list[str]:
    if comment[1] == "/":
        return [comment[2:].removeprefix(" ").rstrip()]
    lines = [_MARGIN.sub("", line).rstrip() for line in comment[2:-2].split("\n")]
    return "\n".join(lines).strip("\n").split("\n")


class Comments:
    """Follows the builder through the text, which it must visit in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        # The spans between tokens that hold comments not yet attached.
        self.gaps: deque[tuple[int, int]] = deque()
        # Comments inside the expressions of the statement being built.
        self.inner: list[str | None] = []

    def pass_over(self, place: int) -> None:
        """Count all unclaimed comments before this place as inner ones."""
        while self.gaps and self.gaps[0][0] < place:
            for comment in _COMMENT.findall(self._text, *self.gaps.popleft()):
                self.inner += _lines_of(comment)

    def between(self, previous: Commented | None, start: int, end: int, last: bool) -> Lines:
        """The lines from `start`, where a sibling or an opening bracket ends, up to `end`.

        A comment that ends the previous sibling's line is put beside it instead.
        """
        self.pass_over(start)
        while self.gaps and self.gaps[0][0] < end:
            self.gaps.popleft()
        gap = self._text[start:end]
        if "/" not in gap and gap.count("\n") < 2:
            return ()
        lines: list[str | None] = []
        owner = previous
        for found in _COMMENT_OR_BREAK.finditer(gap + "\n" if last else gap):
            piece = found[0]
            if piece[0] == "/":
                lines += _lines_of(piece)
                owner = None if "\n" in piece else owner
                continue
            if owner and lines:
                if owner.beside:  # The last of a group of imports has one inside the brackets.
                    owner.above += (owner.beside,)
                owner.beside = " ".join(filter(None, lines))
                lines = []
            owner = None
            if not found["break"] and (lines[-1] is not None if lines else previous):
                lines.append(None)
        if last and lines and lines[-1] is None:
            lines.pop()
        return tuple(lines)
