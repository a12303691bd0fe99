"""The edits behind a replay's mismatches, as text."""

from collections.abc import Iterator
from textwrap import indent

from ..drift.edits import Edit, asker
from ..drift.words import Piece
from .wording import capped, inline

_MOST_EDITS = 20
_MOST_NAMES = 3
_LONGEST_CHANGE = 600


def edit_lines(edits: list[Edit]) -> Iterator[str]:
    if edits:
        yield "drift ([-recorded-], {+sent+}):"
        yield from capped([*map(_edit, edits[:_MOST_EDITS])], len(edits), "  ")


def _edit(edit: Edit) -> str:
    findings, change = edit.findings, edit.example
    names = list(dict.fromkeys(map(asker, findings)))
    listed = ", ".join(names[:_MOST_NAMES]) + ", ..." * (len(names) > _MOST_NAMES)
    heading = inline(f"  {change.path}, in {len(findings):,} request(s): {listed}")
    return f"{heading}\n{indent(''.join(map(_marked, change.pieces)), '    ')}".rstrip("\n")


def _marked(piece: Piece) -> str:
    if piece.old == piece.new:
        return piece.old
    old, new = (text[:_LONGEST_CHANGE] + "…" * (len(text) > _LONGEST_CHANGE) for text in piece)
    return f"[-{old}-]" * bool(old) + f"{{+{new}+}}" * bool(new)
