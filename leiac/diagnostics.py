"""One record for everything that the compiler has to say about a source, and its rendering."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from leia_runtime.tooling import excerpt

from .source import SourceFile


class Fix(NamedTuple):
    """The edit that a hint describes: `text` in place of what stands between two offsets."""

    start: int
    end: int
    text: str


class Diagnostic(NamedTuple):
    """`code` is a stable name such as "undefined-name". `start` and `end` are offsets."""

    code: str
    message: str
    source: SourceFile
    start: int
    end: int
    hint: str | None = None
    severity: Literal["error", "warning"] = "error"
    fix: Fix | None = None

    def replacing(self, old: str, new: str) -> "Diagnostic":
        """With a fix that puts `new` for the last `old` in its span, if one is spelt so there."""
        start = self.source.text.rfind(old, self.start, self.end)
        return self._replace(fix=Fix(start, start + len(old), new)) if start >= 0 else self

    def suggesting(self, name: str, meant: str | None) -> "Diagnostic":
        """With the hint and the fix for a misspelt name. With no `meant` it stays as it is."""
        return self._replace(hint=_question(meant)).replacing(name, meant) if meant else self

    @property
    def line(self) -> int:
        return self.source.line_of(self.start)

    @property
    def column(self) -> int:
        return self.source.column_of(self.start)

    def render(self) -> str:
        place = f"{self.source.path}:{self.line}:{self.column}"
        text = self.source.lines[self.line - 1]
        lines = [
            f"{place}: {self.severity}[{self.code}]: {self.message}",
            excerpt(self.line, text, self.column, self.end - self.start),
        ]
        return "\n".join([*lines, f"  hint: {self.hint}"] if self.hint else lines)


def concealed(
    diagnostics: Iterable[Diagnostic], known: Iterable[tuple[int, int]] = ()
) -> list[Diagnostic]:
    """The same, with stars for whatever may be a key in their words and in their source."""
    from .keys import Mask

    masks: dict[SourceFile, tuple[Mask, SourceFile]] = {}
    safe = []
    for each in diagnostics:
        if each.source not in masks:
            mask = Mask(each.source.text, known)
            is_clean = mask.text == each.source.text
            shown = each.source if is_clean else SourceFile(each.source.path, mask.text)
            masks[each.source] = mask, shown
        mask, shown = masks[each.source]
        message, hint = mask.words(each.message), each.hint and mask.words(each.hint)
        safe.append(each._replace(source=shown, message=message, hint=hint))
    return safe


class CompileError(Exception):
    """A source that cannot be compiled, with everything found wrong in it."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        ordered = sorted(diagnostics, key=lambda found: (found.source.path, found.start))
        self.diagnostics = concealed(ordered)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(found.render() for found in self.diagnostics)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The nearest known name, if any is near."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, sorted(known), n=1, cutoff=0.7)), None)


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """A hint that gives the nearest known name. `Diagnostic.suggesting` adds a fix too."""
    meant = nearest(name, known)
    return meant and _question(meant)


def _question(meant: str) -> str:
    return f"did you mean `{meant}`?"
