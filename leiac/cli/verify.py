"""`leiac verify`."""

import os
from typing import NoReturn

import click

from leia_runtime.tooling import RunSettings, UsageError, check_flags, read_records

from ..project.programs import load
from ..review.runs import recording_for, replayed_run
from ..review.verify import causes_of_variation, first_difference, side_effects, uses_of
from .diffs import show_diff
from .runflags import RunCommand, run_parameters


@click.command(
    cls=RunCommand, params=run_parameters(without=["--record", "--refresh", "--trace", "--demo"])
)
def command(settings: RunSettings) -> None:
    """Run FILE compiled and interpreted, and compare their requests, output and trace.

    The recording is NAME.records.json beside FILE, or that of --replay. No request goes live.
    """
    path = settings.script
    uses, scripts = uses_of(path), [load(path), load(path, interpret=True)]
    settings = settings._replace(demo=settings.demo or scripts[0].source.is_lmai)
    if settings.replay is None and os.path.exists(recording_for(path)):
        settings = settings._replace(replay=recording_for(path))
    are_replayed = bool(settings.replay and read_records(settings.replay).covers_effects)
    if effects := side_effects(uses, are_replayed and not settings.live):
        message = f"{path} uses {', '.join(effects)}. It runs twice, and so do its side effects."
        click.echo(f"note: {message}", err=True)
    try:
        check_flags(settings)
        compiled, interpreted = [replayed_run(script, settings) for script in scripts]
    except UsageError as error:
        raise click.UsageError(str(error)) from None

    if difference := first_difference(compiled, interpreted, has_tasks="go" in uses):
        click.echo(f"{path}: the runs first differ in {difference.what}")
        show_diff(difference.compiled, difference.interpreted, "compiled", "interpreted")
        if causes := [*causes_of_variation(uses, are_replayed), *effects]:
            click.echo(f"note: any two runs may differ, as it uses {', '.join(causes)}", err=True)
        raise SystemExit(1)
    if compiled.drift and not settings.replay:
        settings = settings._replace(replay=recording_for(path))
        advice = f"Make one: {settings.command_to_record()}"
        _fail(f"error: {path} calls a model, but has no recording. {advice}")
    if compiled.drift:
        _fail(f"error: the recording no longer matches: {compiled.drift}")
    counts = f"requests: {len(compiled.records)}, trace events: {len(compiled.events)}"
    click.echo(f"{path}: the compiled and interpreted runs match ({counts})")
    if compiled.failure:
        _fail(
            f"{compiled.place or path}: error: both runs failed: {compiled.failure}{compiled.hint}"
        )


def _fail(message: str) -> NoReturn:
    click.echo(message, err=True)
    raise SystemExit(1)
