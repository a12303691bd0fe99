"""`leiac run`."""

import click

from leia_runtime.program.run import RunContext, Settings
from leia_runtime.running.script import end_process, run_program

from ..project.programs import Script, load
from .runflags import RunCommand, run_parameters


@click.command(cls=RunCommand, params=run_parameters())
@click.option("--interpret", is_flag=True, help="Use the reference interpreter.")
def command(options: Settings, interpret: bool) -> None:
    """Run a Leia or lmai file. A Leia script reads its ARGUMENTS from `arg`."""
    script = load(options.script, interpret=interpret)
    run = RunContext(script.new_program())
    end_process(run_program(lambda: _run(script, run), options, run))


def _run(script: Script, run: RunContext) -> None:
    try:
        script.run(run.program)
    except Exception as error:
        from ..diagnostics import CompileError

        if isinstance(error, CompileError):  # The interpreter reads a file only as it runs it.
            raise SystemExit(str(error)) from None
        raise
