"""The Python that the compiler writes for a source, as text and as a module."""

from types import ModuleType

from leiac.compiler import compile_source
from leiac.source import SourceFile


def python_of(text):
    return compile_source(SourceFile("test.leia", text)).python


def imported(text):
    module = ModuleType("generated_test")
    exec(compile(python_of(text), "generated_test.py", "exec"), vars(module))
    return module
