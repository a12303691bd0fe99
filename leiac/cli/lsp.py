"""`leiac lsp`."""

import gc
import sys
from importlib.util import find_spec

import click

from ..extras import missing_extra
from ..project import ProjectError
from .collecting import seldom_collecting


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors pass it.
def command() -> None:
    """Serve an editor by the Language Server Protocol, on standard input and output."""
    if not find_spec("pygls"):
        raise ProjectError(missing_extra("leiac lsp", "pygls", "lsp"))
    from ..lsp.requests import create_server

    server = create_server()
    gc.freeze()  # The protocol's classes are many, and no collection need visit them.
    # pygls closes the stream that it is given, and the command line flushes its own at the end.
    with seldom_collecting(), open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)
