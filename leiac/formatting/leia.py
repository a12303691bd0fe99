"""Lays out Leia by walking the grammar's parse tree, which has every token as it was spelled.

Line breaks inside an expression stay, since the generated Python follows them. A block that spans
lines gets a line for each statement and for its `}`.
"""

import re
from collections.abc import Callable, Iterable
from itertools import takewhile

from ..source import SourceFile
from ..syntax.grammar import match
from ..syntax.statements import statements_in
from ..syntax.tokens import Parsed, skip_gap
from .pieces import NEW_LINE, SAME_LINE, Piece, gap_pieces, printed
from .separators import continues_statement, continues_value, reads_as_fields, swallows_case
from .writer import Place, Writer, drop_blank_lines


def format_leia(source: SourceFile) -> str:
    """The source must have no syntax error."""
    return printed(_Layout(source.text).file())


class _Layout(Writer):
    """A method named `_on_RULE` lays out that rule. Any other rule is its parts in order."""

    def file(self) -> list[Piece]:
        self.statements(self._top_level(), Place(None, 0), split=True)
        self.pieces += gap_pieces(self.text, self.position, len(self.text), Piece(""))
        return self.pieces

    def _top_level(self) -> Iterable[Parsed]:
        position = 0
        while (start := skip_gap(self.text, position)) < len(self.text):
            position = start + 1
            if self.text[start] != ";":
                statement, _ = match("statement", self.text, start)
                position = statement.end
                yield statement.children[0]

    def walk(self, node: Parsed) -> None:
        if method := _METHODS.get(node.expr.name):
            method(self, node)
        elif node.children:
            for child in node.children:
                self.walk(child)
        elif _is_token(node):
            self.take(node)

    def _on_COMMA(self, node: Parsed) -> None:
        self.separate(",", node.start)

    def _on_ELSE(self, node: Parsed) -> None:
        follows_lone_brace = self.last.breaks
        added = self.take(node, Place(self.head, 0))
        drop_blank_lines(added)
        if follows_lone_brace and len(added) == 1:
            self.last.breaks = SAME_LINE

    _on_ELSEIF = _on_ELSE

    def _on_QUERY(self, node: Parsed) -> None:
        """`q { raw text }`, which is one token."""
        self.take(node)
        self.last.text = re.sub(r"\Aq[ \t]*\{", "q {", self.last.text)

    def item(self, parts: Iterable[Parsed], place: Place, must_break: bool = False) -> None:
        """A statement, field or argument, whose later lines are indented from its first."""
        outer, self.starting = self.head, (place, must_break)
        for part in parts:
            self.walk(part)
        self.head = outer

    def _on_group(self, node: Parsed) -> None:
        opener, inner, closer = node.children
        inside = self.open(opener)
        self.item([inner], inside)
        self.close(closer, inside)

    def _on_computed(self, node: Parsed) -> None:
        is_suffix, opener = not self.starting, node.children[0]
        inside = self.open(opener)
        self.last.tight_before = is_suffix
        self.item(node.children[1:2], inside)
        self.close(node.children[2], inside)

    def _on_channel(self, node: Parsed) -> None:
        make, opener, chan, capacity, closer = node.children
        self.take(make)
        inside = self.open(opener)
        self.item([chan, capacity], inside)
        self.close(closer, inside)

    def _on_arguments(self, node: Parsed) -> None:
        opener, entries, closer = node.children
        inside = self.open(opener)
        self.last.tight_before = True
        for entry in entries.children:
            _, *parts, comma = entry.children
            self.item(parts, inside)
            if parts[1:] and parts[1].children and _is_token(parts[0]):  # `rest...`
                self.last.tight_before = True
            if entry is not entries.children[-1]:
                self.separate(",", comma.start)
        self.close(closer, inside)

    _on_parameters = _on_arguments

    def _on_table(self, node: Parsed, tag: Piece | None = None) -> None:
        """Fields have commas, unless each starts a line and none could continue the one before."""
        opener, entries, closer = node.children
        fields = entries.children
        is_tall = self.spans_lines(opener.start, (fields or [closer])[0].start)
        inside = self.open(opener, tag, join=is_tall and tag is not None)
        self.last.tight_after = not tag
        commas, needs_commas = [], not is_tall
        for field, following in zip(fields, [*fields[1:], None], strict=False):
            _, *parts, written = field.children
            self.item(parts, inside)
            if following:
                needs_commas |= not self.spans_lines(self.position, following.start)
                needs_commas |= continues_value(self.last, self.text, following.start)
                commas.append(self.separate(",", written.start if _is_token(written) else None))
        if not needs_commas:
            for comma in commas:
                comma.text = ""
        self.close(closer, inside, alone=is_tall)
        self.last.tight_before |= not tag

    def _on_list(self, node: Parsed) -> None:
        self._on_table(node.children[0])

    def _on_function(self, node: Parsed) -> None:
        keyword, parameters, block = node.children
        owner = self.take(keyword)[-1]
        self.walk(parameters)
        self.block(block, owner)

    def _on_name(self, node: Parsed) -> None:
        name, tagged = node.children
        tag = self.take(name)[-1]
        if not tagged.children:
            return
        mark, choice = tagged.children[0].children
        body = choice.children[0]
        self.walk(mark)
        if body.expr.name == "fields":
            self._on_table(body, tag)
        elif body.expr.name == "block":
            self.block(body, tag, is_tagged=True)
        else:
            self.take(body)
            if tag.text == "dedent":
                self.last.kind = "dedent"

    _on_head_name = _on_name

    def _on_block(self, node: Parsed) -> None:
        self.block(node, self.head)

    def block(self, node: Parsed, owner: Piece | None, is_tagged: bool = False) -> None:
        opener, entries, closer = node.children
        statements = _statements(entries)
        is_tall = self.spans_lines(opener.start, closer.start)
        inside = self.open(opener, owner, join=is_tall)
        if is_tagged and reads_as_fields(self.text, (statements or [closer])[0].start):
            self.separate(";").tight_before = False
        self.statements(statements, inside, is_tall)
        self.close(closer, inside, alone=is_tall)

    def statements(self, nodes: Iterable[Parsed], place: Place, split: bool) -> None:
        """Each on a line of its own if `split`, and otherwise with semicolons between them."""
        previous = None
        for node in nodes:
            if previous and (
                (not split and previous.expr.name != "label")
                or continues_statement(previous, self.last, self.text, node.start)
            ):
                self.separate(";")
            self.item([node], place, split)
            previous = node

    def _on_import(self, node: Parsed) -> None:
        keyword, choice = node.children
        self.take(keyword)
        if choice.children[0].expr.name == "module":
            self.walk(choice)
            return
        opener, entries, closer = choice.children[0].children
        inside = self.open(opener)
        is_tall = self.spans_lines(opener.start, closer.start)
        self.statements([each.children[1] for each in entries.children], inside, is_tall)
        self.close(closer, inside, alone=is_tall)

    def _on_select(self, node: Parsed) -> None:
        keyword, opener, clauses, closer = node.children
        self.take(keyword)
        starts = [each.start for each in (*clauses.children, closer)]
        is_tall = self.spans_lines(opener.start, closer.start)
        inside = self.open(opener, self.head, join=is_tall)
        for clause, following in zip(clauses.children, starts[1:], strict=True):
            head, colon, entries = clause.children
            self._case_head([head, colon], inside, is_tall)
            statements = _statements(entries)
            if statements:
                split = self.spans_lines(colon.start, _last_token(statements[-1]).match.end())
                self.statements(statements, inside, split)
                is_last = following == closer.start
                if not is_last and swallows_case(statements[-1], self.last, self.text, following):
                    self.separate(";")
        self.close(closer, inside, alone=is_tall)

    def _case_head(self, parts: list[Parsed], body: Place, must_break: bool) -> None:
        """A comment above a `case` is at its level, unless the author had it further in."""
        first = len(self.pieces)
        self.item(parts, body._replace(depth=0))
        comments = [*takewhile(lambda piece: piece.kind == "comment", self.pieces[first:])]
        keyword = self.pieces[first + len(comments)]
        if must_break:
            keyword.breaks = keyword.breaks or NEW_LINE
        for comment in comments:
            comment.depth = int(len(comment.margin or "") > len(keyword.margin or ""))
        self.just_opened = True


_METHODS: dict[str, Callable[[_Layout, Parsed], None]] = {
    name.removeprefix("_on_"): method
    for name, method in vars(_Layout).items()
    if name.startswith("_on_")
}


def _statements(entries: Parsed) -> list[Parsed]:
    return [each.children[0] for each in statements_in(entries)]


def _is_token(node: Parsed) -> bool:
    """Whether it is a token with text. Some only look ahead."""
    return hasattr(node, "match") and node.match.end() > node.start


def _last_token(node: Parsed) -> Parsed:
    if _is_token(node):
        return node
    return next(filter(None, map(_last_token, reversed(node.children))), None)
