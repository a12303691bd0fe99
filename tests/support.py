"""Running Leia source in this process, both compiled and interpreted."""

import io
from contextvars import copy_context

from leia_runtime.program.output import output_stream
from leia_runtime.values.faults import error_text
from leiac.source import SourceFile


def run_compiled(source):
    from leiac.compiler import compile_source

    namespace = {"__name__": "generated_test"}
    exec(compile(compile_source(source).python, "generated_test.py", "exec"), namespace)
    if "main" in namespace:
        namespace["main"]()


def run_interpreted(source):
    from leiac.interpret import interpret

    interpret(source)


ENGINES = {"compiled": run_compiled, "interpreted": run_interpreted}


def printed_by(engine, text):
    """What the program prints. An uncaught error is raised."""
    printed = io.StringIO()

    def capture():
        output_stream.set(printed)
        engine(SourceFile("test.leia", text))

    copy_context().run(capture)
    return printed.getvalue()


def failure_of(engine, text):
    """The message of the program's uncaught error."""
    try:
        printed_by(engine, text)
    except Exception as error:
        return error_text(error)
    raise AssertionError("the program did not fail")
