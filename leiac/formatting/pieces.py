"""The tokens and comments of a Leia file in order, each with its layout, and their text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..syntax.tokens import COMMENT
from .lines import INDENT, Line, joined
from .multiline import moved_comment, moved_dedent

SAME_LINE, NEW_LINE, BLANK_LINE = range(3)

# Anything else between two pieces is a blank, or a separator that is written anew if it is needed.
_IN_GAP = re.compile(rf"(?P<comment>{COMMENT})|(?P<blank>\n[ \t]*+(?=\n))|\n")


@dataclass(slots=True, eq=False)
class Piece:
    """A token or a comment. If it starts a line, that is `depth` levels in from `anchor`'s line."""

    text: str
    breaks: int = SAME_LINE
    anchor: "Piece | None" = None
    depth: int = 0
    tight_before: bool = False
    tight_after: bool = False
    # The grammar's name for a token, or "comment".
    kind: str = ""
    # The blanks before it in the source, if it starts a line there.
    margin: str | None = None
    # The level of its line, once that is printed.
    level: int = 0


def gap_pieces(text: str, start: int, end: int, token: Piece) -> list[Piece]:
    """The comments from `start` up to a token at `end`, then the token, with their line breaks."""
    pieces, breaks, line_start = [], SAME_LINE, None if start else 0

    def add(piece: Piece, place: int) -> None:
        piece.breaks = breaks
        piece.margin = None if line_start is None else text[line_start:place]
        pieces.append(piece)

    for found in _IN_GAP.finditer(text, start, end):
        if comment := found["comment"]:
            add(Piece(comment.rstrip(), kind="comment"), found.start())
            breaks, line_start = SAME_LINE, None
        else:
            breaks = max(breaks, BLANK_LINE if found["blank"] else NEW_LINE)
            line_start = found.end()
    add(token, end)
    return pieces


def printed(pieces: list[Piece]) -> str:
    return joined(_lines([piece for piece in pieces if piece.text]))


def _lines(pieces: list[Piece]) -> Iterator[Line]:
    words: list[str] = []
    comment, level = "", 0
    for before, piece in zip([None, *pieces], pieces, strict=False):
        if before and piece.breaks:
            yield Line("".join(words), comment, level)
            if piece.breaks == BLANK_LINE:
                yield Line()
            words, comment = [], ""
        if not words:
            level = piece.depth + (piece.anchor.level if piece.anchor else 0)
        piece.level = level
        if words and piece.text.startswith("//"):
            comment = piece.text
            continue
        if before and words and _is_spaced(before, piece):
            words.append(" ")
        words.append(_text(piece))
    if words:
        yield Line("".join(words), comment, level)


def _is_spaced(left: Piece, right: Piece) -> bool:
    """Tight tokens touch, unless they would then read as others, as in `- -x` and `1 .x`."""
    if left.kind in ("NUMBER", "ELLIPSIS") and right.text == ".":
        return True
    return left.text == right.text == "-" or not (left.tight_after or right.tight_before)


def _text(piece: Piece) -> str:
    if "\n" not in piece.text:
        return piece.text
    if piece.kind == "comment":
        return moved_comment(piece.text, piece.margin, INDENT * piece.level)
    return moved_dedent(piece.text, INDENT * piece.level) if piece.kind == "dedent" else piece.text
