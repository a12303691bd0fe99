"""Run the benchmarks and print their figures as Markdown: python benchmarks/run.py --help"""

import os
import platform
import re
import sys
from importlib import import_module
from pathlib import Path

import click

from measure import HERE, Options

sys.path.append(str(HERE.parent / "tests"))  # For model_server and editor.

# Each is a module here, with a docstring to print and a function `report(options)`.
NAMES = [
    "kernels",
    "library",
    "build",
    "startup",
    "peers",
    "tasks",
    "overlap",
    "conversations",
    "retrieval",
    "scaling",
    "check",
    "lsp",
    "evaluate",
    "serve",
    "batch",
]


def machine() -> str:
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    processor = named[1] if named else platform.machine()
    python = f"{platform.python_implementation()} {platform.python_version()}"
    system = f"{platform.system()}, {python}, load average {os.getloadavg()[0]:.1f} at the start"
    return f"{processor}, {os.cpu_count()} cores, {system}"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--quick", is_flag=True, help="Small sizes, run once: a trial, not a measurement.")
@click.option(
    "--venv",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="An environment that already holds requirements.txt, in place of benchmarks/.venv.",
)
@click.option(
    "--coconut-lines", default=1_000, show_default=True, help="The most lines that Coconut gets."
)
def main(names: tuple[str, ...], quick: bool, venv: Path | None, coconut_lines: int) -> None:
    """Run the benchmarks named, or all of them. Models are scripted, on loopback."""
    print(f"{machine()}{'; a quick run' if quick else ''}\n")
    for name in names or NAMES:
        benchmark = import_module(name)
        print(f"## {name}\n\n{benchmark.__doc__.splitlines()[0]}\n", flush=True)
        benchmark.report(Options(quick, venv, coconut_lines))


if __name__ == "__main__":
    main()
