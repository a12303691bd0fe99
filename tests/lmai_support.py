"""Running lmai source in this process, both compiled and interpreted."""

from leia_runtime.lmai import Main
from leia_runtime.report.sourcemap import MAP_GLOBAL, SourceMap
from leiac.compiler import compile_source
from leiac.interpret.lmai import load_lmai
from leiac.source import SourceFile


def module_of(source):
    compiled = compile_source(source)
    source_map = SourceMap(source.path, compiled.source_lines, source.text)
    namespace = {"__name__": "generated_test", MAP_GLOBAL: source_map}
    exec(compile(compiled.python, "generated_test.py", "exec"), namespace)
    return namespace


def load_compiled(source):
    return next(value for value in module_of(source).values() if isinstance(value, Main))


LOADERS = {"compiled": load_compiled, "interpreted": load_lmai}


def script(text, name="test.lmai"):
    return SourceFile(name, text)
