"""The PATHS of the commands that work on a project's sources."""

from collections.abc import Sequence

import click

from leia_runtime.tooling import FLAGS, LIVE

from ..project import ProjectError
from ..project.settings import Settings, load_settings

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


def source_files(paths: Sequence[str]) -> list[str]:
    """The sources at `paths`, or else the project's. There must be one at least."""
    settings = load_settings()
    need_sources(paths, settings)
    if files := settings.source_files(paths):
        return files
    raise ProjectError(f"there is no .leia or .lmai file in {', '.join(paths or settings.sources)}")
