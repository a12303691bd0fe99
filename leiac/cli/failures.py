"""How a command that failed ends: with a message and an exit status, never a traceback."""

import os
import sys

import click

from leia_runtime import LeiaError

from ..diagnostics import CompileError
from ..project import ProjectError

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def report(error: BaseException) -> int:
    """Say what went wrong, and give the exit status."""
    if isinstance(error, BrokenPipeError):
        # Whoever was reading has gone. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    if isinstance(error, KeyboardInterrupt):
        click.echo("interrupted", err=True)
        return _INTERRUPTED
    click.echo(describe_failure(error), err=True)
    return 1


def describe_failure(error: BaseException) -> str:
    if isinstance(error, CompileError):
        return str(error)
    if isinstance(error, (ProjectError, LeiaError, click.UsageError)):
        return f"error: {error}"
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"error: {place}{error.strerror or error}"
    if isinstance(error, MemoryError):
        return "error: not enough memory"
    if os.environ.get("LEIAC_DEBUG"):
        raise error
    return (
        f"internal error: {type(error).__name__}: {error}\n"
        "This is a fault in leiac. Run again with LEIAC_DEBUG=1 for details to put in a report."
    )
