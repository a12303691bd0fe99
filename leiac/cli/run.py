"""`leiac run`."""

import click

from leia_runtime.running.script import RunOptions, end_process, run_program

from ..project.programs import Script, load
from .runflags import RunCommand, run_parameters


@click.command(cls=RunCommand, params=run_parameters())
@click.option("--interpret", is_flag=True, help="Use the reference interpreter.")
def command(options: RunOptions) -> None:
    """Run a Leia or lmai file. A Leia script reads its ARGUMENTS from `arg`."""
    script = load(options.script, interpret="--interpret" in options.extra)
    end_process(run_program(lambda: _run(script), options))


def _run(script: Script) -> None:
    try:
        script.run()
    except Exception as error:
        from ..diagnostics import CompileError

        if isinstance(error, CompileError):  # The interpreter reads a file only as it runs it.
            raise SystemExit(str(error)) from None
        raise
