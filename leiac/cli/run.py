"""`leiac run`."""

import click

from leia_runtime.tooling import Process, RunSettings, complain

from ..project.programs import Runnable, load
from .runflags import RunCommand, run_parameters


@click.command(cls=RunCommand, params=run_parameters())
@click.option("--interpret", is_flag=True, help="Use the reference interpreter.")
def command(settings: RunSettings, interpret: bool = False) -> None:
    """Run a Leia or lmai file. A Leia script reads its ARGUMENTS from `arg`."""
    script = load(settings.script, interpret=interpret).runnable()
    process = Process(script.program, settings)
    process.start()
    process.finish(lambda: _run(script))


def _run(script: Runnable) -> None:
    try:
        script.main()
    except Exception as error:
        from ..diagnostics import CompileError

        if isinstance(error, CompileError):  # The interpreter reads a file only as it runs it.
            complain(str(error))
            raise SystemExit(1) from None
        raise
