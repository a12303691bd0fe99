"""Running Leia source in this process, both compiled and interpreted."""

import io
from contextvars import copy_context

from leia_runtime.program.program import Program
from leia_runtime.program.run import RunContext, RunSettings, Using, current_run
from leia_runtime.values.faults import error_text
from leiac.source import SourceFile


def _program():
    return run.program if (run := current_run()) else Program()


def run_compiled(source):
    from leiac.compiler import compile_source

    return run_python(compile_source(source).python)


def run_python(python):
    """Run a generated module, and give what its file returns."""
    namespace = {"__name__": "generated_test", "__program__": _program()}
    exec(compile(python, "generated_test.py", "exec"), namespace)
    return namespace["main"]() if "main" in namespace else ()


def run_interpreted(source):
    from leiac.interpret import interpret

    return interpret(source, _program())


ENGINES = {"compiled": run_compiled, "interpreted": run_interpreted}


def run_printing(engine, text, output):
    """Run the program as a run of its own, on this thread. An uncaught error is raised."""

    def run():
        with Using(RunSettings(output=output), context := RunContext(Program())):
            engine(SourceFile("test.leia", text))
            for finish in context.finishers:
                finish()

    copy_context().run(run)


def printed_by(engine, text):
    printed = io.StringIO()
    run_printing(engine, text, printed)
    return printed.getvalue()


def failure_of(engine, text):
    """The message of the program's uncaught error."""
    try:
        printed_by(engine, text)
    except Exception as error:
        return error_text(error)
    raise AssertionError("the program did not fail")
