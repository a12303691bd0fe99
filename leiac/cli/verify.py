"""`leiac verify`."""

import os
from typing import NoReturn

import click

from leia_runtime.program.run import Settings
from leia_runtime.running.options import UsageError, check_options, command_to_record

from ..project.programs import load
from ..review.runs import recording_for, replayed_run
from ..review.verify import causes_of_variation, first_difference, side_effects, uses_of
from .diffs import show_diff
from .runflags import RunCommand, run_parameters


@click.command(cls=RunCommand, params=run_parameters(without=["--record", "--trace", "--demo"]))
def command(options: Settings) -> None:
    """Run FILE compiled and interpreted, and compare their requests, output and trace.

    The recording is NAME.records.json beside FILE, or that of --replay. No request goes live.
    """
    path = options.script
    uses, scripts = uses_of(path), [load(path), load(path, interpret=True)]
    options = options._replace(demo=options.demo or scripts[0].source.is_lmai)
    if options.replay is None and os.path.exists(recording_for(path)):
        options = options._replace(replay=recording_for(path))
    if effects := side_effects(uses):
        message = f"{path} uses {', '.join(effects)}. It runs twice, and so do its side effects."
        click.echo(f"note: {message}", err=True)
    try:
        check_options(options)
        compiled, interpreted = [replayed_run(script, options) for script in scripts]
    except UsageError as error:
        raise click.UsageError(str(error)) from None

    if difference := first_difference(compiled, interpreted, has_tasks="go" in uses):
        click.echo(f"{path}: the runs first differ in {difference.what}")
        show_diff(difference.compiled, difference.interpreted, "compiled", "interpreted")
        if causes := [*causes_of_variation(uses), *effects]:
            click.echo(f"note: any two runs may differ, as it uses {', '.join(causes)}", err=True)
        raise SystemExit(1)
    if compiled.drift and not options.replay:
        options = options._replace(replay=recording_for(path))
        advice = f"Make one: {command_to_record(options)}"
        _fail(f"error: {path} calls a model, but has no recording. {advice}")
    if compiled.drift:
        _fail(f"error: the recording no longer matches: {compiled.drift}")
    counts = f"requests: {len(compiled.records)}, trace events: {len(compiled.events)}"
    click.echo(f"{path}: the compiled and interpreted runs match ({counts})")
    if compiled.failure:
        _fail(f"{compiled.place or path}: error: both runs failed: {compiled.failure}")


def _fail(message: str) -> NoReturn:
    click.echo(message, err=True)
    raise SystemExit(1)
