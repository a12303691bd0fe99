"""Turns tokens into pieces: finds the comments before each, and settles its line and its level."""

from typing import NamedTuple

from ..syntax.tokens import Parsed
from .pieces import NEW_LINE, SAME_LINE, Piece, gap_pieces

_LINKS = {"DOT", "METHOD", "TIGHT_METHOD"}
_TAGGED = {"TAGGING", "STRING_TAGGING", "RAW", "A_RAW"}
_ENDINGS = {"END_PAREN", "END_BRACKET", "A_COLON", "SEMICOLON", "A_SEMICOLON", "STEP"}
_TIGHT_AFTER = {*_LINKS, "PAREN", "A_PAREN", "BRACKET", "PREFIX", "ARROW", "SHELL", "MAKE"}
_TIGHT_BEFORE = _LINKS | _TAGGED | _ENDINGS


class Place(NamedTuple):
    """The indentation of a line: `depth` levels in from the line of `anchor`."""

    anchor: Piece | None
    depth: int


class Writer:
    """Follows the text, whose tokens it must be given in order."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.pieces: list[Piece] = []
        self.last = Piece("")
        # The first token of the statement, field or argument in hand.
        self.head: Piece | None = None
        # If the next token starts one of those: its place, and whether it must start a line.
        self.starting: tuple[Place, bool] | None = None
        self.just_opened = False

    def take(self, node: Parsed, place: Place | None = None) -> list[Piece]:
        """Add a token. Gives the comments before it, and then it."""
        kind, end = node.expr.name, node.match.end()
        token = Piece(self.text[node.start : end], kind=kind)
        token.tight_before, token.tight_after = kind in _TIGHT_BEFORE, kind in _TIGHT_AFTER
        added = gap_pieces(self.text, self.position, node.start, token)
        if self.starting:
            place, must_break = self.starting
            if must_break and not any(piece.breaks for piece in added):
                added[0].breaks = NEW_LINE
            self.head = token
        if self.just_opened:
            drop_blank_lines(added[:1])
        if not place:
            drop_blank_lines(added)
        for piece in added:
            piece.anchor, piece.depth = place or (self.head, 1)
        self.pieces += added
        self.position, self.last, self.starting, self.just_opened = end, token, None, False
        return added

    def separate(self, mark: str, written: int | None = None) -> Piece:
        """Add a separator after the last token, or after its comments if it was `written` there."""
        separator = Piece(mark, tight_before=self.last.kind != "A_COLON")
        if written is None or self.spans_lines(self.position, written):
            self.pieces.append(separator)
        else:
            self.pieces += gap_pieces(self.text, self.position, written, separator)
            self.position = written + 1
        return separator

    def spans_lines(self, start: int, end: int) -> bool:
        return self.text.find("\n", start, end) >= 0

    def open(self, node: Parsed, owner: Piece | None = None, join: bool = False) -> Place:
        """Add an opening bracket, and give the place of what it holds.

        That is indented from the line of its `owner`, if it is the body of a statement, a function
        or a tag. With `join` it moves up to the end of the line before.
        """
        added = self.take(node, Place(owner, 0) if owner else None)
        if owner:
            drop_blank_lines(added)
        if join and len(added) == 1:
            self.last.breaks = SAME_LINE
        self.just_opened = True
        return Place(owner or self.last, 1)

    def close(self, node: Parsed, inside: Place, alone: bool = False) -> None:
        closer = self.take(node, inside)[-1]
        closer.depth -= 1
        closer.breaks = NEW_LINE if alone else min(closer.breaks, NEW_LINE)
        closer.tight_before |= self.pieces[-2].text == "{"


def drop_blank_lines(pieces: list[Piece]) -> None:
    for piece in pieces:
        piece.breaks = min(piece.breaks, NEW_LINE)
