"""What a rehearsal gets in place of the clock, chance, the machine and MCP servers."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from functools import partial
from io import StringIO
from typing import Any, NamedTuple

import leia_runtime
from leia_runtime import Table, as_text, from_python
from leia_runtime.tooling import Effect, Value, taking_literals

from ..runs import empty_input

_NOW = 981_173_106 * 10**9
_CLOCK = "The clock reads 2001-02-03 04:05:06 UTC."
_CHANCE = "Random values are fixed."
_MACHINE = "The host's name and the process's number are fixed."


class Fixed(NamedTuple):
    outcome: Any
    # A sentence that tells the reviewer of it.
    note: str


def fixed_outcome(effect: Effect) -> Fixed | None:
    """None for an effect whose outcome would be a guess."""
    match effect:
        case Effect("clock", {"read": "unix nanoseconds"}):
            return Fixed(_NOW, _CLOCK)
        case Effect("clock", {"read": "local time" | "zone"}):
            return Fixed([_NOW, 0, "UTC"], _CLOCK)
        case Effect("clock", {"read": "seconds running"}):
            return Fixed(0, _CLOCK)
        case Effect("seed"):
            return Fixed("00000000-0000-4000-8000-000000000000", _CHANCE)
        case Effect("command", {"ask": "hostname"}):
            return Fixed("${os.hostname()}", _MACHINE)
        case Effect("command", {"ask": "pid"}):
            return Fixed(1, _MACHINE)
    return None


@contextmanager
def no_particular_machine() -> Iterator[None]:
    """Replaces the members of standard modules that would tell of it without an effect."""
    members: dict[str, Callable[..., Any]] = {
        "os.args": lambda *_: Table(),
        "fs.cwd": lambda *_: os.curdir,
        "fs.tempdir": lambda *_: os.curdir,
        "path.abs": lambda path=None, *_: path,
        "llm.mcp": taking_literals(partial(_unlisted_server, leia_runtime.llm["mcp"])),
    }
    with ExitStack() as undo, empty_input(), redirect_stderr(StringIO()):
        for member, stand_in in members.items():
            module, name = member.split(".")
            library = getattr(leia_runtime, module)
            undo.callback(vars(library).update, {name: library[name]})
            vars(library)[name] = stand_in
        yield


def _unlisted_server(declare: Callable[[Value], Table], fields: Value = None, *_: Value) -> Table:
    """One tool in place of all that an MCP server has. Declaring a server starts nothing."""
    server, only = declare(fields), from_python(fields)["only"]
    which = "its tools" if only is None else ", ".join(map(as_text, only))
    return Table(
        name=f"${{MCP server {server['name']}}}",
        description=f"Stands for {which}, which only the running server can describe.",
        requires=server["requires"],
    )
