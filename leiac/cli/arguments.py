"""The PATHS of the commands that work on a project's sources."""

from collections.abc import Sequence

import click

from leia_runtime.tooling import FLAGS, LIVE

from ..project.settings import Settings

live_option = click.option(
    "--live", type=click.Choice(list(LIVE)), multiple=True, help=FLAGS["--live"][1]
)
paths_argument = click.argument("paths", nargs=-1, type=click.Path(exists=True))


def need_sources(paths: Sequence[str], settings: Settings) -> None:
    if not paths and not settings.sources:
        raise click.UsageError(
            "Name a source file or folder, or list `sources` under [tool.leiac] in pyproject.toml. "
            "`leiac init` starts a project."
        )
