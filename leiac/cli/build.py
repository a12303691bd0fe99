"""`leiac build`."""

import os
import time
from collections.abc import Callable, Iterable
from typing import NoReturn

import click

from ..project.boilerplate import VENDORED
from ..project.build import Build
from ..project.changes import Change
from ..project.layout import is_module
from ..project.settings import Settings, load_settings
from ..project.sources import relative, require_root
from .arguments import need_sources, paths_argument

_WATCH_SECONDS = 0.25


@click.command()
@paths_argument
@click.option("-o", "--output", type=click.Path(), help="The package's folder [generated].")
@click.option(
    "--vendor/--no-vendor",
    default=None,
    help="Copy the runtime into the package [as it was last built].",
)
@click.option("--check", is_flag=True, help="Write nothing. Show what is stale, and exit 1.")
@click.option("--watch", is_flag=True, help="Build again whenever a source changes.")
def command(
    paths: tuple[str, ...], output: str | None, vendor: bool | None, check: bool, watch: bool
) -> None:
    """Compile the sources at PATHS, or those of [tool.leiac], into a Python package."""

    def read_settings() -> Settings:
        settings = load_settings()
        need_sources(paths, settings)
        return settings._replace(
            output=os.path.normpath(output or settings.output),
            vendor=settings.vendor if vendor is None else vendor,
        )

    settings = read_settings()
    if check and watch:
        raise click.UsageError("--check and --watch cannot be used together.")
    if check:
        _check(Build(paths, settings).run(write=False), settings)
    elif watch:
        _watch(paths, read_settings)
    else:
        _report(Build(paths, settings).run(), settings)


def _is_for_people(change: Change, settings: Settings) -> bool:
    file = relative(change.path, settings.output)
    return not (file.endswith(".map") or file.startswith(f"{VENDORED}/"))


def _report(changes: list[Change], settings: Settings) -> None:
    modules = [change for change in changes if is_module(relative(change.path, settings.output))]
    for change in modules:
        click.echo(f"{'removed' if change.new is None else 'wrote'} {change.path}")
    if not modules:
        click.echo(f"updated {settings.output}" if changes else f"{settings.output} is up to date")


def _check(changes: list[Change], settings: Settings) -> None:
    if not changes:
        click.echo(f"{settings.output} is up to date")
        return
    from .diffs import show_changes

    show_changes(change for change in changes if _is_for_people(change, settings))
    for change in changes:
        if not _is_for_people(change, settings):
            click.echo(f"stale: {change.path}")
    click.echo(f"error: {settings.output} is out of date. Build it without --check.", err=True)
    raise SystemExit(1)


def _watch(paths: tuple[str, ...], read_settings: Callable[[], Settings]) -> NoReturn:
    from .failures import describe_failure

    inputs: set[str] = set()
    built: object = None
    last_failure = ""
    click.echo("Watching for changes. Press Ctrl-C to stop.")
    while True:
        try:
            settings = read_settings()
            files = {*map(os.path.abspath, settings.source_files(paths)), *inputs}
            if (state := (settings, _stamps(files))) != built:
                built, last_failure = state, ""
                build = Build(paths, settings)
                try:
                    _report(build.run(), settings)
                finally:
                    inputs = build.inputs
        except Exception as error:
            # Faulty settings fail on every round until they are mended.
            if (failure := describe_failure(error)) != last_failure:
                click.echo(last_failure := failure, err=True)
        time.sleep(_WATCH_SECONDS)


def _stamps(files: Iterable[str]) -> dict[str, object]:
    stamps: dict[str, object] = {}
    for file in filter(os.path.isfile, files):
        status = os.stat(file)
        stamps[file] = (status.st_mtime_ns, status.st_size, require_root(file))
    return stamps
