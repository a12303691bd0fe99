"""`leiac serve`."""

import os
from contextlib import suppress
from importlib.util import find_spec

import click

from ..extras import missing_extra
from ..project import ProjectError
from ..project.settings import load_settings
from ..serve import Limits

_TOKEN_VARIABLE = "LEIAC_SERVE_TOKEN"
_DEFAULTS = Limits()


@click.command(context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="The address. Any but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=3000, help="0 takes a free port.")
@click.option(
    "--token",
    envvar=_TOKEN_VARIABLE,
    show_envvar=True,
    help="The bearer token that every API request must send.",
)
@click.option(
    "--allow-host",
    "hosts",
    metavar="NAME",
    multiple=True,
    help="A name under which the server is reached, as behind a proxy. Needs a token.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=_DEFAULTS.seconds,
    help="The time limit of one run.",
)
@click.option(
    "--max-runs", type=click.IntRange(1), default=_DEFAULTS.runs, help="How many may run at once."
)
@click.option("--allow-stub", is_flag=True, help="Let the echo stub answer if nothing else can.")
@click.option(
    "--allow-commands",
    is_flag=True,
    help="Let submitted programs use codex and cursor-agent, which can read your files.",
)
@click.option(
    "--project/--no-project",
    default=None,
    help="Offer this project's sources. By default, only when no other machine can connect.",
)
@click.option("--allow-save", is_flag=True, help="Let the playground save the project's sources.")
def command(
    host: str,
    port: int,
    token: str | None,
    hosts: tuple[str, ...],
    timeout: float,
    max_runs: int,
    allow_stub: bool,
    allow_commands: bool,
    project: bool | None,
    allow_save: bool,
) -> None:
    """Serve the playground, and POST /api/lmx/run, which runs lmai or Leia."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise ProjectError(missing_extra("leiac serve", "Starlette and uvicorn", "serve"))
    if os.name != "posix":
        raise ProjectError("leiac serve needs Linux or macOS, to limit the programs that it runs")
    from ..serve.access import ANY_HOST, is_loopback
    from ..serve.app import create_app
    from ..serve.listening import Server, allow_many_connections, listen

    hosts = hosts or (() if is_loopback(host) else (ANY_HOST,))
    if hosts and token is None:
        raise click.UsageError(
            "Other machines could reach this server and spend your keys, so it needs a token:\n"
            f"  export {_TOKEN_VARIABLE}=$(python -c 'import secrets; print(secrets.token_hex())')"
        )
    if project is None:
        project = not hosts and bool(load_settings().file)
    if allow_save and not project:
        raise click.UsageError("--allow-save needs a project to offer: see --project")
    try:
        app = create_app(
            token=token,
            hosts=hosts,
            limits=Limits(seconds=timeout, runs=max_runs),
            allow_stub=allow_stub,
            allow_commands=allow_commands,
            project=os.curdir if project else None,
            allow_save=allow_save,
        )
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    name = f"[{host}]" if ":" in host else host
    try:
        listener = listen(host, port)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ProjectError(f"cannot listen on {name}:{port}: {reason}") from None
    allow_many_connections()
    click.echo(f"The playground is at http://{name}:{listener.getsockname()[1]}/ (Ctrl-C stops it)")
    with suppress(KeyboardInterrupt):
        Server(app).run([listener])
