"""What the features of either language give. Places are offsets, which the server converts."""

import re
from typing import NamedTuple, Protocol

from lsprotocol.types import CompletionItemKind, SymbolKind

from ..source import SourceFile


class Symbol(NamedTuple):
    """Something with a name, by where that first stands. One of the library has no `path`."""

    path: str
    start: int
    name: str


class Occurrence(NamedTuple):
    start: int
    end: int
    symbol: Symbol
    defines: bool = False


class Choice(NamedTuple):
    """One completion. It inserts `text`, or else its label. `snippet` has the same with stops."""

    label: str
    kind: CompletionItemKind
    detail: str = ""
    documentation: str = ""
    text: str = ""
    snippet: str = ""


class Choices(NamedTuple):
    """The completions for what stands from `start` to `end`, the likeliest first."""

    start: int
    end: int
    choices: list[Choice]


class Hover(NamedTuple):
    start: int
    end: int
    markdown: str


class Signature(NamedTuple):
    """`parameters` are spans of the label, and `active` is the place of the one at the cursor."""

    label: str
    parameters: list[tuple[int, int]]
    documentation: str = ""
    active: int = 0


class Heading(NamedTuple):
    """A line of a file's outline: the span of its name, and that of all of it."""

    name: str
    kind: SymbolKind
    detail: str
    named: tuple[int, int]
    whole: tuple[int, int]
    children: tuple["Heading", ...] = ()


class Refusal(Exception):
    """A request that cannot be met, with the reason for the user."""


class Language(Protocol):
    """One language's features over a workspace, for one request."""

    def completions(self, path: str, offset: int) -> Choices | None: ...

    def hover(self, path: str, offset: int) -> Hover | None: ...

    def signature(self, path: str, offset: int) -> Signature | None: ...

    def outline(self, path: str) -> list[Heading]: ...

    def occurrences(self, path: str) -> list[Occurrence]:
        """In order, and one for each place."""

    def reach(self, symbol: Symbol) -> list[str]:
        """The files that may mention a symbol."""

    def check_renamable(self, symbol: Symbol) -> None:
        """Raise Refusal unless its occurrences are certainly all that depends on its name."""

    def is_name(self, text: str) -> bool: ...

    def respelt(self, path: str, occurrence: Occurrence, new: str) -> str:
        """The text of an occurrence, under a new name."""


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def code(text: str) -> str:
    """A span of Markdown that shows any text as it is, on one line."""
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", text))])
    margin = " " * (len(ticks) > 1)
    return f"{ticks}{margin}{' '.join(text.split())}{margin}{ticks}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def comment_above(source: SourceFile, offset: int) -> str:
    """The comment lines directly above a place, without their markers."""
    marker = "#" if source.is_lmai else "//"
    first = last = source.line_of(offset) - 1
    while first and source.lines[first - 1].lstrip().startswith(marker):
        first -= 1
    return "\n".join(line.strip().removeprefix(marker).strip() for line in source.lines[first:last])


def word_around(text: str, offset: int, others: str = "") -> tuple[int, int]:
    """The span of letters, digits, underscores and `others` that touches a place."""
    start = end = offset
    while start and (text[start - 1].isalnum() or text[start - 1] in f"_{others}"):
        start -= 1
    while end < len(text) and (text[end].isalnum() or text[end] in f"_{others}"):
        end += 1
    return start, end
