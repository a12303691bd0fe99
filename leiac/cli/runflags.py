"""Commands that take the flags of a run. The runtime reads them, as for a generated module."""

import os
from collections.abc import Sequence
from contextlib import suppress

import click

from leia_runtime.program.run import Settings
from leia_runtime.running.options import FLAGS, UsageError, parse_options

from ..project import ProjectError
from ..project.sources import is_source


class RunCommand(click.Command):
    """Passes `options` to its callback. Its parameters serve help and shell completion alone."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        own = [flag for each in self.params for flag in each.opts if flag.startswith("--")]
        extra = [flag for flag in own if flag not in FLAGS]
        try:
            options, given = parse_options(args, extra=extra)
        except UsageError as error:
            ctx.fail(str(error))
        if "--help" in given or options.script == "-h":
            click.echo(ctx.get_help())
            ctx.exit()
        if not options.script:
            ctx.fail("Name the file to run.")
        if os.path.isdir(options.script):
            ctx.fail(f"{options.script} is a folder. Name the file to run.")
        if not os.path.isfile(options.script):
            ctx.fail(f"{options.script}: no such file{_namesake(options.script)}")
        if not is_source(options.script):
            ctx.fail(f"{options.script} is not a source: its name must end in .leia or .lmai")
        _refuse_undeclared(ctx, options, own)
        ctx.params = {"options": options} | {flag[2:]: flag in given for flag in extra}
        return []


def _namesake(missing: str) -> str:
    """A suggestion, if the project has a source of this name in another folder."""
    from ..project.settings import load_settings

    def stem(path: str) -> str:
        return os.path.splitext(os.path.basename(path))[0]

    with suppress(ProjectError):
        for file in load_settings().source_files():
            if stem(file) == stem(missing):
                return f"; did you mean {file}?"
    return ""


def _refuse_undeclared(ctx: click.Context, options: Settings, own: list[str]) -> None:
    for flag, value in ("--record", options.record), ("--trace", options.trace):
        if value and flag not in own:
            ctx.fail(f"{flag} is for `leiac run`")


def run_parameters(without: Sequence[str] = ()) -> list[click.Parameter]:
    parameters: list[click.Parameter] = [
        click.Argument(["file"], type=click.Path()),
        click.Argument(["arguments"], nargs=-1),
    ]
    for flag, (value, text) in FLAGS.items():
        if flag == "--help" or flag in without:
            continue
        if value:
            kind = click.Path() if value == "FILE" else None
            parameters.append(click.Option([flag], metavar=value, type=kind, help=text))
        else:
            parameters.append(click.Option([flag], is_flag=True, help=text))
    return parameters
