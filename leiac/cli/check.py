"""`leiac check`."""

import click

from ..check.formats import FORMATS
from ..project import ProjectError
from ..project.checking import check_files
from ..project.settings import load_settings
from .arguments import need_sources, paths_argument


@click.command()
@paths_argument
@click.option(
    "--format", "style", type=click.Choice(list(FORMATS)), default="text", help="How to report."
)
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
def command(paths: tuple[str, ...], style: str, strict: bool) -> None:
    """Find mistakes in the sources at PATHS, or those of [tool.leiac], without running them."""
    settings = load_settings()
    need_sources(paths, settings)
    checked = check_files(settings.source_files(paths))
    if not checked:
        places = ", ".join(paths or settings.sources)
        raise ProjectError(f"there is no .leia or .lmai file in {places}")
    found = [each for diagnostics in checked.values() for each in diagnostics]
    errors = sum(each.severity == "error" for each in found)
    click.echo(FORMATS[style](found), nl=False)
    if style != "json":
        counts = f"{_counted(errors, 'error')} and {_counted(len(found) - errors, 'warning')}"
        click.echo(f"{counts if found else 'no problems'} in {_counted(len(checked), 'file')}")
    if errors or (strict and found):
        raise SystemExit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
