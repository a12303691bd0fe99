"""What can be said of a source without running it. Nothing here does I/O."""

from ..diagnostics import CompileError, Diagnostic
from ..source import SourceFile


def check_source(source: SourceFile) -> list[Diagnostic]:
    """Every error and warning for a file of either language, in order."""
    from ..compiler import compile_source

    try:
        compile_source(source)
    except CompileError as error:
        return error.diagnostics
    return []
