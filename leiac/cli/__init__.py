"""The `leiac` command. Each subcommand is `command` in the module of its name, loaded when used."""

import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

COMMANDS = {
    "init": "Start a project with an agent, a recording and a test.",
    "run": "Run a Leia or lmai file.",
    "build": "Compile sources into a Python package.",
    "check": "Find mistakes in sources without running them.",
    "fmt": "Format sources in the standard style.",
    "golden": "Compare generated code and prompts with the reviewed copies.",
    "verify": "Run a file compiled and interpreted, and compare the runs.",
    "evaluate": "Run `evaluate` blocks, and report on them.",
    "batch": "Run a script or an agent once for each row of a file.",
    "lsp": "Serve an editor as a language server.",
    "serve": "Serve the playground and the HTTP API.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        command.name, command.short_help = cmd_name, COMMANDS[cmd_name]
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from ..diagnostics import did_you_mean

            is_file = args[0].lower().endswith((".leia", ".lmai"))
            hint = f"try `leiac run {args[0]}`" if is_file else did_you_mean(args[0], COMMANDS)
            ctx.fail("; ".join(filter(None, [f"no such command: {args[0]}", hint])))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):  # Prompts may hold what the locale cannot.
                stream.reconfigure(encoding="utf-8", errors="surrogateescape")
        with _failure_reported(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _failure_reported(ctx):
            result = super().invoke(ctx)
            sys.stdout.flush()
        return result


@contextmanager
def _failure_reported(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.Abort, click.exceptions.Exit, SystemExit):
        raise
    except BaseException as error:
        from .failures import report

        ctx.exit(report(error))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="leiac", prog_name="leiac")
def main() -> None:
    """Compile the Leia and lmai prompt languages to readable Python."""
    gc.freeze()  # What is imported so far lives until exit, so the collector need not visit it.
