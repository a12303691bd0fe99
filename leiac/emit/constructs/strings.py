"""Interpolation, `..` and `string.format`, as f-strings where that is the same."""

from __future__ import annotations

import re
from itertools import groupby
from typing import NamedTuple

from ...analysis import idioms
from ...analysis.kinds import BYTES, INT, NIL, NUMBER, STRING, TABLE, TEXT, has_fragment
from ...analysis.library import builtin_name
from ...syntax import tree
from .. import python as py
from ..context import Context
from ..literals import fstring_literal

# Pieces that the source has on several lines stay so if they are longer than this together.
_SHORT = 50
# black would put the lines of a shorter `dedent` string side by side.
_FITS_ONE_LINE = 64
# libcst prints adjacent literals by recursion, which Python 3.12.1 ends at about 700.
_MOST_ADJACENT = 300
_VERB = re.compile(r"%(?:(-|0)?([1-9][0-9]?))?(?:\.([0-9])(?=f))?(.?)", re.DOTALL)


class Piece(NamedTuple):
    """Plain text, or an expression with the helper and the format that make it text."""

    content: str | tree.Expression
    line: int
    helper: str | None = None
    spec: str = ""
    multiline: bool = False
    places: int | None = None


def constant(cx: Context, node: tree.Constant) -> py.Expr:
    if isinstance(node.value, str) and _is_dedented(cx, node):
        return joined(cx, _line_by_line([_text_piece(cx, node.value, node)]))
    if isinstance(node.value, str):
        return py.constant(node.value, "\n" in node.value and cx.spans_lines(node))
    if type(node.value) is int:
        spelled = cx.source.text[node.start : node.end]
        if re.fullmatch(r"[1-9][0-9_]{3,40}", spelled):
            return py.number(spelled)
        if re.fullmatch(r"0[xX]\w+", spelled):
            return py.number("0x" + spelled[2:].upper().lstrip("_"))
    return py.constant(node.value)


def _text_piece(cx: Context, text: str, node: tree.Expression) -> Piece:
    return Piece(text, cx.source.line_of(node.start), multiline=cx.spans_lines(node))


def _shown(cx: Context, node: tree.Expression, line: int) -> Piece:
    return Piece(node, line, None if cx.kind(node).only(STRING | INT) else "as_text")


def _interpolated(cx: Context, node: tree.Interpolation | tree.TaggedString) -> list[Piece]:
    pieces = [_text_piece(cx, node.texts[0], node)]
    for hole, text in zip(node.holes, node.texts[1:], strict=True):
        pieces += [_shown(cx, hole, pieces[0].line), _text_piece(cx, text, node)]
    return pieces


def _operand_pieces(cx: Context, node: tree.Expression, may_fail: bool) -> list[Piece] | None:
    """One operand of `..`. Formatting a nil fails at once, so that must be allowed here."""
    node, kind = idioms.bare(node), cx.kind(node)
    line = cx.source.line_of(node.start)
    if type(node) is tree.Constant and isinstance(node.value, str):
        return [_text_piece(cx, node.value, node)]
    if type(node) is tree.Interpolation:
        return _interpolated(cx, node)
    if type(node) is tree.Concat and (pieces := pieces_of(cx, node.parts)) is not None:
        return pieces
    if type(node) is tree.Call and builtin_name(node.callee, cx.scopes) == "tostring":
        match node.arguments:
            case [shown] if not (tree.may_expand(shown) or shown in cx.facts.inference.overloads):
                return [_shown(cx, shown, line)]
    if kind.only(STRING | INT):
        return [Piece(node, line)]
    if kind.only(NUMBER):
        return [Piece(node, line, "number_text")]
    if may_fail and (kind.only(STRING | NIL) or kind.only(INT | NIL)):
        return [Piece(node, line, spec="d" if kind.may_be(INT) else "s")]
    return None


def pieces_of(cx: Context, parts: list[tree.Expression]) -> list[Piece] | None:
    found: list[list[Piece]] = []
    rest_is_inert = True
    for part in reversed(parts):
        pieces = _operand_pieces(cx, part, rest_is_inert)
        if pieces is None:
            return None
        found.append(pieces)
        rest_is_inert = rest_is_inert and cx.facts.purity.is_inert(part)
    return [piece for pieces in reversed(found) for piece in pieces]


def _may_be_fragment(cx: Context, piece: Piece) -> bool:
    if isinstance(piece.content, str):
        return has_fragment(piece.content)
    return cx.kind(piece.content).may_be(BYTES | TABLE)


def _is_never_empty(cx: Context, piece: Piece) -> bool:
    if isinstance(piece.content, str):
        return bool(piece.content)
    return not cx.kind(piece.content).may_be(STRING)


def may_start_mid_character(cx: Context, pieces: list[Piece]) -> bool:
    for piece in pieces:
        if _may_be_fragment(cx, piece):
            return True
        if _is_never_empty(cx, piece):
            break
    return False


def _needs_mending(cx: Context, pieces: list[Piece]) -> bool:
    """Whether two parts of one character may meet."""
    open_ended = False
    for piece in pieces:
        if _may_be_fragment(cx, piece):
            if open_ended:
                return True
            open_ended = True
        elif _is_never_empty(cx, piece):
            open_ended = False
    return False


def joined(cx: Context, pieces: list[Piece]) -> py.Expr:
    pieces = [piece for piece in pieces if piece.content != ""]
    size = sum(len(each.content) if isinstance(each.content, str) else 8 for each in pieces)
    lines = groupby(pieces, lambda piece: piece.line if size > _SHORT else 0)
    parts = [part for _, line in lines for part in _literals(cx, list(line), len(pieces) == 1)]
    if len(parts) > (_MOST_ADJACENT if all(map(py.is_string, parts)) else 1):
        return cx.call("concat", *parts)
    text = py.adjacent_strings(parts) if parts else py.constant("")
    return cx.call("mend", text) if _needs_mending(cx, pieces) else text


def _literals(cx: Context, pieces: list[Piece], alone: bool) -> list[py.Expr]:
    """One string literal, or the operands of `concat` if no f-string can hold the pieces."""
    multiline = any(piece.multiline for piece in pieces)
    texts, holes = [""], []
    for piece in pieces:
        if isinstance(piece.content, str):
            texts[-1] += piece.content
            continue
        value = cx.value(piece.content)
        places = [] if piece.places is None else [py.constant(piece.places)]
        holes.append((cx.call(piece.helper, value, *places) if piece.helper else value, piece))
        texts.append("")
    if not holes:
        return [py.constant(texts[0], multiline)]
    hole, piece = holes[0]
    if alone and not piece.spec and isinstance(piece.content, tree.Expression):
        is_text = piece.helper or cx.kind(piece.content).only(STRING)
        return [hole if is_text else cx.builtin("str", hole)]
    codes = [py.hole_code(hole) + (each.spec and f":{each.spec}") for hole, each in holes]
    literal = fstring_literal(texts, codes, multiline)
    if literal is not None:
        return [py.formatted(literal)]
    parts = [py.constant(texts[0], multiline)]
    for (hole, piece), text in zip(holes, texts[1:], strict=True):
        padded = cx.builtin("format", hole, py.constant(piece.spec)) if piece.spec else hole
        parts += [padded, py.constant(text, multiline)] if text else [padded]
    return parts


def interpolation(cx: Context, node: tree.Interpolation | tree.TaggedString) -> py.Expr:
    pieces = _interpolated(cx, node)
    return joined(cx, _line_by_line(pieces) if _is_dedented(cx, node) else pieces)


def _is_dedented(cx: Context, node: tree.Expression) -> bool:
    return cx.source.text.startswith("dedent", node.start) and cx.spans_lines(node)


def _line_by_line(pieces: list[Piece]) -> list[Piece]:
    """Each line as a literal of its own, which can be indented as the code around it is."""
    texts = [each.content for each in pieces if isinstance(each.content, str)]
    if sum(text.count("\n") for text in texts) >= _MOST_ADJACENT:
        return pieces
    if sum(map(len, texts)) <= _FITS_ONE_LINE:
        return [each._replace(multiline=False) for each in pieces]
    found, line = [], 0
    for piece in pieces:
        text = piece.content
        for part in re.findall(r".*\n|.+", text) if isinstance(text, str) else [text]:
            found.append(piece._replace(content=part, line=line, multiline=False))
            line += isinstance(part, str) and part.endswith("\n")
    return found


def concat(cx: Context, node: tree.Concat) -> py.Expr:
    pieces = pieces_of(cx, node.parts)
    return cx.call("concat", *map(cx.value, node.parts)) if pieces is None else joined(cx, pieces)


def tail(cx: Context, parts: list[tree.Expression]) -> py.Expr:
    """All operands of a `..` but the first, as one."""
    if len(parts) == 1:
        return cx.value(parts[0])
    pieces = pieces_of(cx, parts)
    return joined(cx, pieces) if pieces else cx.call("concat", *map(cx.value, parts))


def _converted(
    cx: Context, operand: tree.Expression, flag: str, width: str, places: str, verb: str
) -> list[Piece] | None:
    """The pieces for one verb of a format, if nothing about it can fail."""
    kind = cx.kind(operand)
    if verb in ("x", "X") and kind.only(INT):
        align = {"-": "<", "0": "0", "": ""}[flag]
        return [Piece(operand, 0, spec=align + width + verb)]
    if width:
        fits = kind.only(INT) if verb == "d" else verb == "s" and flag != "0" and kind.only(TEXT)
        align = {"-": "<", "0": "0", "": ">"}[flag]
        return [Piece(operand, 0, spec=align + width)] if fits else None
    if places and kind.only(NUMBER):
        return [Piece(operand, 0, "decimals", places=int(places))]
    if kind.only({"d": INT, "s": STRING | INT}.get(verb, 0)):
        return _operand_pieces(cx, operand, may_fail=False)
    return [Piece(operand, 0, "plain_text")] if verb == "s" else None


def formatted(cx: Context, arguments: list[tree.Expression]) -> py.Expr | None:
    """`string.format` with a constant format, for operands of the right kinds."""
    template, operands = arguments[0], iter(arguments[1:])
    if type(template) is not tree.Constant or not isinstance(template.value, str):
        return None
    line, pieces, done = cx.source.line_of(template.start), [], 0
    for found in _VERB.finditer(template.value):
        pieces.append(_text_piece(cx, template.value[done : found.start()], template))
        done = found.end()
        if found[0] == "%%":
            pieces.append(Piece("%", line))
            continue
        operand = next(operands, None)
        inner = operand and _converted(cx, operand, *found.groups(""))
        if not inner:
            return None
        pieces += [piece._replace(line=line) for piece in inner]
    if next(operands, None) is not None:
        return None
    return joined(cx, [*pieces, _text_piece(cx, template.value[done:], template)])
