"""`leiac fmt`."""

import os
import sys
from stat import S_IMODE

import click

from leia_runtime.tooling import write_atomically

from ..diagnostics import CompileError
from ..formatting import formatted
from ..project.sources import MOST_BYTES, decode_source
from .arguments import source_files
from .failures import describe_failure

_STDIN = "-"


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, allow_dash=True))
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file would change.")
@click.option(
    "--stdin-filename",
    metavar="NAME",
    default="<stdin>",
    help="The name of the source that - reads. It is Leia unless this ends in .lmai.",
)
def command(paths: tuple[str, ...], check: bool, stdin_filename: str) -> None:
    """Format the sources at PATHS, or those of [tool.leiac], in place.

    With - for PATHS, format standard input to standard output.
    """
    if _STDIN not in paths:
        failed = _format_files(paths, check)
    elif len(paths) == 1:
        failed = _format_input(stdin_filename, check)
    else:
        raise click.UsageError("- cannot be combined with other paths.")
    if failed:
        raise SystemExit(1)


def _format_input(name: str, check: bool) -> bool:
    old = sys.stdin.buffer.read(MOST_BYTES + 1)
    new = _formatted_bytes(name, old)
    if not check:
        sys.stdout.buffer.write(new)
    elif new != old:
        click.echo(f"would format {name}")
    return check and new != old


def _format_files(paths: tuple[str, ...], check: bool) -> bool:
    failed = False
    for path in source_files(paths):
        try:
            changed = _format_file(path, check)
        except (CompileError, OSError) as error:
            click.echo(describe_failure(error), err=True)
            failed = True
            continue
        if changed:
            click.echo(f"{'would format' if check else 'formatted'} {path}")
            failed |= check
    return failed


def _format_file(path: str, check: bool) -> bool:
    """Whether its text was not in the style."""
    with open(path, "rb") as file:
        old, mode = file.read(MOST_BYTES + 1), S_IMODE(os.fstat(file.fileno()).st_mode)
    new = _formatted_bytes(path, old)
    if new != old and not check:
        write_atomically(path, new, mode, durable=True)
        os.chmod(path, mode)  # The umask may have narrowed it.
    return new != old


def _formatted_bytes(path: str, data: bytes) -> bytes:
    """A byte order mark stays, and every line ends as the first does, in CRLF or LF."""
    text = formatted(decode_source(path, data))
    mark = "\ufeff" if data.startswith("\ufeff".encode()) else ""
    is_crlf = data[: data.find(b"\n") + 1].endswith(b"\r\n")
    return (mark + (text.replace("\n", "\r\n") if is_crlf else text)).encode()
