"""`leiac check`."""

import click

from ..check.formats import FORMATS
from ..project.checking import check_files
from .arguments import paths_argument, source_files


@click.command()
@paths_argument
@click.option(
    "--format", "style", type=click.Choice(list(FORMATS)), default="text", help="How to report."
)
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
def command(paths: tuple[str, ...], style: str, strict: bool) -> None:
    """Find mistakes in the sources at PATHS, or those of [tool.leiac], without running them."""
    checked = check_files(source_files(paths))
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
