"""Commands that take the flags of a run. The runtime reads them, as for a generated module."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

import click

from leia_runtime.tooling import FLAGS, RunSettings, parse_flags

from ..project import ProjectError
from ..project.sources import is_source


class RunCommand(click.Command):
    """Passes `settings` to its callback. Its parameters serve help and shell completion alone."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        if args[:1] == ["-h"] or "--help" in takewhile("--".__ne__, args):
            click.echo(ctx.get_help())
            ctx.exit()
        own = [flag for each in self.params for flag in each.opts if flag.startswith("--")]
        flags = parse_flags(args, f"{ctx.command_path} FILE", dict.fromkeys(own, ("", "")) | FLAGS)
        script, *arguments = flags.pop("arguments") or [""]
        if not script:
            ctx.fail("Name the file to run.")
        if os.path.isdir(script):
            ctx.fail(f"{script} is a folder. Name the file to run.")
        if not os.path.isfile(script):
            ctx.fail(f"{script}: no such file{_namesake(script)}")
        if not is_source(script):
            ctx.fail(f"{script} is not a source: its name must end in .leia or .lmai")
        for name in "record", "refresh", "trace":
            if flags.get(name) and f"--{name}" not in own:
                ctx.fail(f"--{name} is for `leiac run`")
        ctx.params = {name: flags.pop(name) for name in flags.keys() - RunSettings._fields}
        ctx.params["settings"] = RunSettings(script, arguments=arguments, **flags)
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


def run_parameters(without: Sequence[str] = ()) -> list[click.Parameter]:
    parameters: list[click.Parameter] = [
        click.Argument(["script"], metavar="FILE", type=click.Path()),
        click.Argument(["arguments"], nargs=-1),
    ]
    for flag, (value, text) in FLAGS.items():
        if flag in without:
            continue
        if value:
            kind = click.Path() if value == "FILE" else None
            parameters.append(click.Option([flag], metavar=value, type=kind, help=text))
        else:
            parameters.append(click.Option([flag], is_flag=True, help=text))
    return parameters
