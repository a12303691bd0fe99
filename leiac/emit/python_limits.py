"""Python has limits of its own, on nested loops, indents, brackets and the depth of its tree."""

import warnings

from ..diagnostics import CompileError, Diagnostic
from ..source import SourceFile

# What every supported Python compiles on import, with room for the importer's own stack.
MAX_TREE_DEPTH = 2_500
MAX_NESTED_LOOPS = 20


def too_deep(source: SourceFile, line: int, reason: str) -> CompileError:
    start = source.start_of(max(line, 1))
    message = f"this is nested too deeply for Python ({reason})"
    hint = "move a part of it into a function or a variable"
    return CompileError([Diagnostic("too-deep", message, source, start, start, hint)])


def check_python_accepts(python: str, source_lines: list[int], source: SourceFile) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(python, source.path, "exec")
    except (SyntaxError, RecursionError, MemoryError) as error:
        place = min(getattr(error, "lineno", None) or 1, len(source_lines))
        reason = getattr(error, "msg", None) or "too complex"
        raise too_deep(source, source_lines[place - 1], reason) from None
