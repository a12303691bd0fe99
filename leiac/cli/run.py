"""`leiac run`. The runtime reads its flags, so they are those of a generated module."""

import os

import click

from leia_runtime.host.options import FLAGS, UsageError, parse_options
from leia_runtime.script import end_process, run_program

from ..project.programs import Script, load
from ..project.sources import is_source

_INTERPRET = "--interpret"


class _Run(click.Command):
    """Its options are declared for help and shell completion alone."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        ctx.params["words"] = args
        return []


def _parameters() -> list[click.Parameter]:
    parameters: list[click.Parameter] = [
        click.Argument(["file"], type=click.Path()),
        click.Argument(["arguments"], nargs=-1),
        click.Option([_INTERPRET], is_flag=True, help="Use the reference interpreter."),
    ]
    for flag, (value, text) in FLAGS.items():
        if not value:
            parameters += (
                [] if flag == "--help" else [click.Option([flag], is_flag=True, help=text)]
            )
        else:
            kind = click.Path() if value == "FILE" else None
            parameters.append(click.Option([flag], metavar=value, type=kind, help=text))
    return parameters


@click.command(cls=_Run, params=_parameters())
@click.pass_context
def command(ctx: click.Context, words: list[str]) -> None:
    """Run a Leia or lmai file. A Leia script reads its ARGUMENTS from `arg`."""
    try:
        options = parse_options(words, extra=[_INTERPRET])
    except UsageError as error:
        ctx.fail(str(error))
    if options.help or options.script == "-h":
        click.echo(ctx.get_help())
        return
    if not options.script:
        ctx.fail("Name the file to run.")
    if not os.path.isfile(options.script):
        ctx.fail(f"{options.script}: no such file")
    if not is_source(options.script):
        ctx.fail(f"{options.script} is not a source: its name must end in .leia or .lmai")
    script = load(options.script, interpret=_INTERPRET in options.extra)
    end_process(run_program(lambda: _run(script), options))


def _run(script: Script) -> None:
    try:
        script.run()
    except Exception as error:
        from ..diagnostics import CompileError

        if isinstance(error, CompileError):
            raise SystemExit(str(error)) from None
        raise
