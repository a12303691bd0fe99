"""A project in a temporary folder, and the command line run on it."""

import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from leiac.cli import main
from leiac.run.leftovers import limits_restored


def write(files):
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def replace(name, old, new):
    text = Path(name).read_text()
    assert old in text
    write({name: text.replace(old, new)})


def contents(folder="."):
    """The bytes of every file under a folder, but for bytecode."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def leiac(*words, status=0):
    """Run the command in this process."""
    with limits_restored():  # `leiac run` expects its process to end with it.
        result = CliRunner().invoke(main, words, prog_name="leiac", catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def python(*words, status=0, executable=sys.executable, **variables):
    done = subprocess.run(
        [executable, *words], capture_output=True, encoding="utf-8", env=os.environ | variables
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done
