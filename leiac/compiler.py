"""The pipeline: text to tree to analysis to Python. It does no I/O."""

from .compiled import Compiled
from .limits import compiling
from .source import SourceFile


def compile_source(
    source: SourceFile, runtime: str = "leia_runtime", foreign: frozenset[str] = frozenset()
) -> Compiled:
    """Compile either language, or raise CompileError.

    `runtime` is the module that the output imports from, such as "._runtime" when it is vendored.
    `foreign` has the `actors` of the files that it requires, which only affect what an import runs,
    and a `shape_fact` for each of their shapes, which only affects the stub.
    """
    with compiling(source):
        if source.is_lmai:
            from .emit.lmai import emit_lmai
            from .syntax.lmai import parse_lmai

            return emit_lmai(parse_lmai(source), source, runtime)
        from .emit.module import emit_module
        from .syntax.parser import parse

        return emit_module(parse(source), source, runtime, foreign)
