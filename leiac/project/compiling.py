"""Compiling a source, or finding the result in the cache."""

import os
from typing import Any

from ..compiled import Compiled
from ..source import SourceFile
from .cache import cached


def compile_cached(
    source: SourceFile, runtime: str = "leia_runtime", foreign: frozenset[str] = frozenset()
) -> Compiled:
    def compute() -> tuple[Any, ...]:
        return tuple(compile_by_name(source, runtime, foreign))

    slot = ("module", os.path.abspath(source.path), runtime, *sorted(foreign))
    return Compiled(*cached(slot, source.text, compute))


def compile_to_write(
    source: SourceFile, runtime: str = "leia_runtime", foreign: frozenset[str] = frozenset()
) -> Compiled:
    """For code that goes into the project's files, where no API key may be."""

    def compute() -> tuple[Any, ...]:
        from ..check.keys import refuse_keys

        refuse_keys(source)
        return tuple(compile_cached(source, runtime, foreign))

    slot = ("module to write", os.path.abspath(source.path), runtime, *sorted(foreign))
    return Compiled(*cached(slot, source.text, compute))


def compile_by_name(
    source: SourceFile, runtime: str = "leia_runtime", foreign: frozenset[str] = frozenset()
) -> Compiled:
    """The compiler sees no folder, so that none can reach its output. Errors still show it."""
    from ..compiler import compile_source
    from ..diagnostics import CompileError

    try:
        return compile_source(
            SourceFile(os.path.basename(source.path), source.text), runtime, foreign
        )
    except CompileError as error:
        raise CompileError(each._replace(source=source) for each in error.diagnostics) from None
