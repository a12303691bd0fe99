"""`leiac golden`."""

import os

import click

from ..project.changes import apply_changes, locked
from ..project.settings import load_settings
from ..review.golden import compare_golden
from .arguments import live_option, need_sources, paths_argument
from .diffs import show_changes


@click.command()
@paths_argument
@click.option("-o", "--output", type=click.Path(), help="The folder of golden files [golden].")
@click.option("--update", is_flag=True, help="Accept the changes.")
@click.option(
    "--strict/--lenient",
    default=True,
    help="Fail (the default), or only warn, if a run fails or its recording is stale or missing.",
)
@live_option
def command(
    paths: tuple[str, ...], output: str | None, update: bool, strict: bool, live: tuple[str, ...]
) -> None:
    """Compare each program's Python, and what its replayed run sends and prints, with golden/.

    A program's recording is NAME.records.json, beside its source. No request goes live.
    """
    settings = load_settings()
    need_sources(paths, settings)
    folder = os.path.normpath(output or settings.golden)
    with locked(folder, create=update):
        programs, changes, faults = compare_golden(paths, settings._replace(golden=folder), live)
        if update:
            apply_changes(changes, folder)
    if update:
        for change in changes:
            click.echo(f"{'removed' if change.new is None else 'wrote'} {change.path}")
    else:
        show_changes(changes)
    for fault in faults:
        click.echo(f"{'error' if strict else 'warning'}: {fault}", err=True)
    if not changes and not (faults and strict):
        click.echo(f"{folder} is up to date ({programs} checked)")
    elif changes and not update:
        click.echo(f"error: {folder} differs. To accept the changes, add --update.", err=True)
    if (changes and not update) or (faults and strict):
        raise SystemExit(1)
