"""What can be said of a source without running it. Nothing here does I/O."""

from ..diagnostics import Diagnostic
from ..source import SourceFile


def check_source(source: SourceFile) -> list[Diagnostic]:
    """Every error and warning for a file of either language, in order, with its keys starred out.

    It sees no other file, so it takes those that this one requires to exist.
    """
    from .examine import examine

    return examine(source).alone()
