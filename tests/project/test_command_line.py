import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import leiac as compiler
from leiac.cli import COMMANDS
from projects import contents, leiac, python, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

HEAVY = {"parsimonious", "libcst", "black", "httpx"}
LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from leiac.cli import main
main()
"""


def heavy_modules(*words, **variables):
    return HEAVY.intersection(python("-c", LIST_MODULES, *words, **variables).stderr.split())


def test_help_a_cached_run_and_an_unchanged_build_load_no_heavy_library():
    write({"x.leia": 'print(require("y"))', "y.leia": "return 1"})
    assert not heavy_modules("--help")
    for words in ["run", "x.leia"], ["build", "--vendor", "x.leia"]:
        assert "libcst" in heavy_modules(*words)
        assert not heavy_modules(*words)


def test_a_change_to_the_compiler_is_not_hidden_by_the_cache(tmp_path):
    copy = {f"copy/leiac/{name}": data for name, data in contents(compiler.__path__[0]).items()}
    write(copy | {"x.lmai": 'PRINT "x"'})
    variables = {"PYTHONPATH": str(tmp_path / "copy")}
    assert heavy_modules("run", "x.lmai", **variables)
    assert not heavy_modules("run", "x.lmai", **variables)
    os.utime("copy/leiac/emit/lmai.py", (1e9, 1e9))
    assert heavy_modules("run", "x.lmai", **variables)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:9], lambda data: data.replace(b"one", b"two")]
)
def test_a_damaged_cache_is_a_miss(damage, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write({"x.leia": 'print("one")'})
    leiac("run", "x.leia")
    entries = contents("cache")
    assert entries
    write({f"cache/{name}": damage(data) for name, data in entries.items()})
    assert leiac("run", "x.leia").output == "one\n"


def test_a_cache_that_cannot_be_written_is_done_without(monkeypatch, tmp_path):
    write({"x.leia": 'print("one")', "file": ""})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert leiac("run", "x.leia").output == "one\n"


def test_an_edit_that_keeps_size_and_time_is_seen():
    for word in "one", "two":
        write({"x.leia": f'print("{word}")'})
        os.utime("x.leia", (1e9, 1e9))
        assert leiac("run", "x.leia").output == f"{word}\n"


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
def test_run_passes_arguments_and_shows_errors_at_their_source(flags):
    write({"a/x.leia": '\ufeffprint(arg[0], #arg, arg[2])\r\nerror("no")', "a/y.leia": "\nx := ("})
    result = leiac("run", *flags, "a/x.leia", "one", "--", "--two", status=1)
    assert result.stdout == "a/x.leia\t2\t--two\n"
    assert result.stderr.startswith('a/x.leia:2: error: no\n    2 | error("no")')
    assert leiac("run", *flags, "a/y.leia", status=1).stderr.startswith("a/y.leia:2:")


@pytest.mark.parametrize(
    ("data", "line"), [(b'x := 1\r\nprint("caf\xe9")', 2), ("print(1)".encode("utf-16"), 1)]
)
def test_a_source_that_is_not_utf_8_is_refused_at_its_line(data, line):
    write({"x.leia": data})
    for command in "run", "build":
        error = leiac(command, "x.leia", status=1).stderr
        assert error.startswith(f"x.leia:{line}:") and "not UTF-8" in error


@pytest.mark.parametrize(
    "words",
    [
        "biuld",
        "run",
        "run absent.leia",
        "run notes.txt",
        "run x.leia --replya r",
        "run x.leia --json",
        "verify x.leia --record r",
        "build",
        "build absent",
        "build x.leia --check --watch",
        "golden",
    ],
)
def test_wrong_usage_exits_2(words):
    write({"x.leia": "", "notes.txt": ""})
    assert "error: " in leiac(*words.split(), status=2).stderr.lower()


def test_every_command_has_help_and_the_version_is_shown():
    for name in COMMANDS:
        assert f"Usage: leiac {name}" in leiac(name, "--help").stdout
    assert version("leiac") in leiac("--version").stdout


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted\n"),
        (OSError(28, "No space left on device", "x"), 1, "error: x: No space left on device\n"),
        (KeyError("k"), 1, "internal error: KeyError: 'k'\n"),
    ],
)
def test_no_failure_ends_in_a_traceback(error, status, message, monkeypatch):
    def fail(*_):
        raise error

    monkeypatch.setattr("leiac.compiler.compile_source", fail)
    write({"x.leia": ""})
    assert leiac("build", "x.leia", status=status).stderr.startswith(message)
    assert not Path("generated").exists()


def test_a_closed_pipe_ends_quietly():
    write({"x.leia": "print(1)"})
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "leiac", "build", "--check", "x.leia"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_shell_completes_flags():
    variables = {"_LEIAC_COMPLETE": "bash_complete", "COMP_WORDS": "leiac run --in"}
    completed = python("-m", "leiac", COMP_CWORD="2", **variables).stdout.split()
    assert sorted(completed) == ["plain,--input", "plain,--interpret"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("x", "did you mean src/x.leia?"),
        ("x.leia", "did you mean src/x.leia?"),
        ("y.leia", "y.leia: no such file\n"),
        ("src", "src is a folder"),
    ],
)
def test_a_file_that_is_not_there_leads_to_the_one_meant(given, said):
    write({"pyproject.toml": '[tool.leiac]\nsources = ["src"]', "src/x.leia": "print(1)"})
    assert said in leiac("run", given, status=2).stderr
