"""`leiac init`."""

import os
import shlex
from contextlib import chdir
from importlib.util import find_spec

import click

from ..project.build import Build
from ..project.changes import apply_changes
from ..project.settings import load_settings
from ..project.starter import RECORDING, SOURCE, starter
from ..project.starter_tools import WORKFLOW
from ..review.golden import compare_golden

_NEXT_STEPS = f"""
The recording is scripted: its replies came from no model. Try, with no key:

{{commands}}

Then edit {SOURCE}, run `leiac build`, and see what changed with `leiac golden`."""


@click.command()
@click.argument("folder", default=os.curdir, type=click.Path(file_okay=False))
def command(folder: str) -> None:
    """Start a project in FOLDER, or here, with an agent, a recording, a test, hooks and CI.

    No file of yours is replaced. A pyproject.toml gains the tables that it lacks.
    """
    os.makedirs(folder, exist_ok=True)
    with chdir(folder):
        changes, notes = starter()
        apply_changes(changes, os.curdir)
        for path, old, _ in changes:
            shown = os.path.normpath(os.path.join(folder, os.path.relpath(path)))
            click.echo(f"{'wrote' if old is None else 'added settings to'} {shown}")
        settings = load_settings()
        Build([], settings).run()
        # Any golden files that are there already belong to something else.
        apply_changes(compare_golden([SOURCE], settings).changes, settings.golden)
    for made in settings.output, settings.golden:
        click.echo(f"wrote {os.path.normpath(os.path.join(folder, made))}{os.sep}")
    if any(change.path == WORKFLOW for change in changes):
        notes.append("for CI, set the repository variable LEIAC_URL, as the workflow describes")
    for note in notes:
        click.echo(f"note: {note}")
    commands = [] if os.path.samefile(folder, os.curdir) else [f"cd {shlex.quote(folder)}"]
    commands.append(f"leiac run {SOURCE} --replay {RECORDING}")
    commands += ["pytest"] if find_spec("pytest") else ["pip install pytest", "python -m pytest"]
    click.echo(_NEXT_STEPS.format(commands="\n".join(f"    {each}" for each in commands)))
