"""Source text in the one style of `leiac fmt`. It does no I/O."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

from ..diagnostics import CompileError, Diagnostic
from ..limits import compiling
from ..source import MAX_SOURCE_CHARACTERS, SourceFile
from .leia import format_leia
from .lmai import format_lmai
from .outlines import leia_outline, lmai_outline


def formatted(source: SourceFile) -> str:
    """The text in the standard style, with LF line ends and no byte order mark.

    Raises CompileError for a syntax error, and if the result would not parse to the same tree.
    """
    if source.is_lmai:
        return _checked(source, format_lmai, lmai_outline)
    return _checked(source, format_leia, leia_outline)


def _checked(
    source: SourceFile,
    lay_out: Callable[[SourceFile], str],
    outline: Callable[[SourceFile], Iterator[object]],
) -> str:
    with compiling(source):
        before = list(outline(source))
        result = SourceFile(source.path, lay_out(source))
        if result.text == source.text:
            return result.text
        if len(result.text) > MAX_SOURCE_CHARACTERS:
            message = f"once formatted, the file has more than {MAX_SOURCE_CHARACTERS:,} characters"
            hint = "split it into modules, or read large data from a file"
            raise CompileError([Diagnostic("source-too-large", message, source, 0, 1, hint)])
        try:
            if all(old == new for old, new in zip_longest(before, outline(result))):
                return result.text
        except CompileError:
            pass  # Its errors are about a text that the user never sees.
    message = "formatting would change the meaning of this file"
    hint = "this is a fault in leiac; please report it with the file"
    raise CompileError([Diagnostic("cannot-format", message, source, 0, 1, hint)])
