import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from leiac.project.build import Build
from leiac.project.settings import Settings
from projects import contents, leiac, python, replace, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SETTINGS = '[tool.leiac]\nsources = ["prompts"]\n'
PROJECT = {
    "pyproject.toml": SETTINGS,
    "prompts/hello.leia": 'print("hello", require("lib.name"))\n',
    "prompts/lib/name.leia": 'return "world"\n',
    "prompts/sub/greet.lmai": 'PRINT "hi {{who}}"\n',
}


def modules(folder="generated"):
    return sorted(name for name in contents(folder) if name.endswith(".py") and "__" not in name)


def test_a_project_builds_from_any_of_its_folders(monkeypatch):
    write(PROJECT)
    with monkeypatch.context() as patch:
        patch.chdir("prompts/sub")
        leiac("build")
    assert modules() == ["hello.py", "lib/name.py", "sub/greet.py"]
    assert "*.map linguist-generated" in Path("generated/.gitattributes").read_text()
    assert leiac("build").stdout == "generated is up to date\n"
    assert python("-m", "generated.sub.greet", "--input", "who=you").stdout == "hi you\n"


def test_output_is_the_same_in_any_folder_and_with_any_hash_seed(monkeypatch, tmp_path):
    built = []
    for seed, folder in ("1", "one"), ("2", "two/déep er"):
        write({f"{folder}/{name}": text for name, text in PROJECT.items()})
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            cache = str(tmp_path / seed)
            python("-m", "leiac", "build", "--vendor", PYTHONHASHSEED=seed, XDG_CACHE_HOME=cache)
            built.append(contents("generated"))
    assert built[0] == built[1]
    assert not any(os.fsencode(tmp_path) in data for data in built[0].values())


def test_check_writes_nothing_and_shows_the_diff():
    write(PROJECT)
    leiac("build", "--check", status=1)
    assert not Path("generated").exists()
    leiac("build")
    leiac("build", "--check")
    replace("prompts/lib/name.leia", "world", "there")
    before = contents()
    shown = leiac("build", "--check", status=1).stdout
    assert '-    return "world"\n+    return "there"\n' in shown
    assert "stale: generated/lib/name.map" in shown
    assert contents() == before


def test_a_checkout_with_crlf_is_up_to_date():
    write(PROJECT)
    leiac("build")
    write({name: data.replace(b"\n", b"\r\n") for name, data in contents().items()})
    leiac("build", "--check")


def test_the_output_of_a_deleted_source_goes_and_other_files_stay():
    write(PROJECT)
    leiac("build")
    own = {
        "generated/notes.py": "x = 1\n",
        "generated/own/a.map": "",
        "generated/.gitattributes": "",
    }
    write(own)
    os.remove("prompts/sub/greet.lmai")
    assert leiac("build").stdout == "removed generated/sub/greet.py\n"
    assert not Path("generated/sub").exists()
    assert {name: Path(name).read_text() for name in own} == own


def test_building_one_file_keeps_the_modules_whose_sources_exist():
    write({"a/x.leia": "print(1)", "a/sub/y.leia": "print(2)", "b/z.leia": "print(3)"})
    leiac("build", "a")
    leiac("build", "b/z.leia")
    leiac("build", "a/sub/y.leia")
    assert modules() == ["sub/y.py", "x.py", "z.py"]
    os.remove("a/x.leia")
    leiac("build", "b/z.leia")
    assert modules() == ["sub/y.py", "z.py"]
    assert not Path("generated/x.map").exists()


def test_a_lost_or_spoilt_map_is_written_again():
    write({"x.leia": "print(1)", "y.leia": "print(2)"})
    leiac("build", ".")
    before = contents()
    os.remove("generated/x.map")
    write({"generated/y.map": "<<<<<<< HEAD\n"})
    leiac("build", "y.leia")
    assert modules() == ["x.py", "y.py"]
    leiac("build", ".")
    assert contents() == before


def test_a_package_inside_the_output_folder_is_left_alone():
    write({"x.leia": "print(1)", "y.leia": "print(2)"})
    leiac("build", "y.leia", "-o", "generated/inner")
    leiac("build", "x.leia")
    os.remove("y.leia")
    leiac("build", ".")
    assert modules() == ["inner/y.py", "x.py"]


@pytest.mark.parametrize(
    "name", ["hello.py", "hello.map", "__init__.py", "sub", "hello/__init__.py", "hello.py/x"]
)
def test_a_file_in_the_way_is_an_error(name):
    write(PROJECT | {f"generated/{name}": "mine\n"})
    before = contents()
    assert "is in the way" in leiac("build", status=1).stderr
    assert contents() == before


def test_a_failed_build_reports_every_file_and_changes_nothing():
    write(PROJECT)
    leiac("build")
    write({"prompts/hello.leia": "print(2)", "prompts/a.leia": "x := (", "prompts/b.lmai": "\nNO"})
    before = contents()
    error = leiac("build", status=1).stderr
    assert "prompts/a.leia:1:" in error and "prompts/b.lmai:2:" in error
    leiac("build", "-o", "new/folder", status=1)
    assert contents() == before and not Path("new").exists()


def test_a_write_that_fails_changes_nothing():
    write(PROJECT)
    leiac("build")
    write({"prompts/a/b.leia": "print(2)", "prompts/z.leia": f'print("{"z" * 9000}")'})
    replace("prompts/hello.leia", "hello", "bye")
    leiac("build", "--check", status=1)
    before = contents()
    code = """
import resource
from leiac.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
main(["build"])
"""
    assert python("-c", code, status=1).stderr == "error: generated/z.py: File too large\n"
    assert contents() == before and not Path("generated/a").exists()


KILLED_BUILD = """
import itertools, os, sys
from leiac.cli import main
calls, replace = itertools.count(), os.replace
def last_breath(old, new):
    if new.startswith("generated") and next(calls) == int(sys.argv[1]):
        os._exit(9)
    replace(old, new)
os.replace = last_breath
main(["build", "."])
"""


@pytest.mark.parametrize(("replaced", "runs"), [(0, True), (1, False), (3, False)])
def test_a_killed_build_never_leaves_a_mixed_package_to_run(replaced, runs):
    write({"a.leia": 'print("old", require("b"))', "b.leia": 'return "old"'})
    leiac("build", ".")
    names = contents("generated").keys()
    write({"a.leia": 'print("new", require("b"))', "b.leia": 'return "new"'})
    python("-c", KILLED_BUILD, str(replaced), status=9)
    ran = python("-m", "generated.a", status=0 if runs else 1)
    assert ran.stdout == "old\told\n" if runs else "Run `leiac build`" in ran.stderr
    assert Path("generated/.leiac-staging/.gitignore").read_text() == "*\n"
    leiac("build", ".", "--check", status=1)
    leiac("build", ".")
    assert contents("generated").keys() == names
    assert python("-m", "generated.a").stdout == "new\tnew\n"


@pytest.mark.parametrize("other", ["a_b.lmai", "a-b.leia", "A_B.leia", "a_b/c.leia"])
def test_two_sources_cannot_make_one_module(other):
    write({"a_b.leia": "", other: "" if other.endswith("leia") else 'PRINT "x"'})
    assert "would both be the module" in leiac("build", ".", status=1).stderr


def test_a_source_cannot_take_the_module_of_an_earlier_build():
    write({"a/x.leia": "", "b/x.leia": ""})
    leiac("build", "a/x.leia")
    assert "would both be the module `x`" in leiac("build", "b/x.leia", status=1).stderr


def test_awkward_file_names_become_importable_modules():
    names = {
        "my script": "my_script",
        "2fa": "_2fa",
        "class": "class_",
        "json": "json",
        "typing": "typing",
        "leia_runtime": "leia_runtime",
        "cafe\u0301": "café",
        "Host": "Host_",
        "__init__": "__init___",
        'it\'s "so"': "it_s__so_",
        "if/v1.2": "if_.v1_2",
    }
    write({f"{name}.leia": f"func f() {{ return {n} }}" for n, name in enumerate(names)})
    write({"uses.leia": 'print(require("my script"), require("if/v1.2"))'})
    leiac("build", ".")
    code = "".join(f"from generated.{name} import f; print(f())\n" for name in names.values())
    code += "from generated import Host, uses; uses.main(); print(Host.__name__)"
    assert python("-c", code).stdout.split() == [*map(str, range(11)), "true", "true", "Host"]
    for name in names:
        leiac("run", f"{name}.leia")


@pytest.mark.parametrize("prefix", ["", "elsewhere"])
def test_a_quick_edit_of_the_same_size_is_not_hidden_by_bytecode(monkeypatch, prefix):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", prefix)
    seconds = set()
    for word in "one", "two", "six":
        write({"x.leia": f'print("{word}")'})
        leiac("build", "x.leia")
        assert (second := int(os.stat("generated/x.py").st_mtime)) not in seconds
        seconds.add(second)
        assert python("-m", "generated.x").stdout == f"{word}\n"


def test_builds_at_once_lose_nothing():
    names = [f"m{number}" for number in range(6)]
    write({f"{name}.leia": 'require("m0")' for name in names})
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: Build([f"{name}.leia"], Settings()).run(), names))
    together = contents("generated")
    shutil.rmtree("generated")
    leiac("build", ".")
    assert together == contents("generated")


def test_default_black_and_ruff_have_nothing_to_say():
    write(PROJECT)
    leiac("build", "-o", "plain")
    leiac("build", "--vendor")
    os.remove("pyproject.toml")
    python("-m", "ruff", "check", "--no-cache", ".")
    runtime_sample = "generated/_runtime/running/script.py"
    python("-m", "black", "--check", "-W1", "plain", "generated/__init__.py", runtime_sample)


def test_watch_builds_again_and_outlives_an_error():
    write({"src/x.leia": 'print("one")'})
    command = [sys.executable, "-m", "leiac", "build", "src", "--watch"]
    with subprocess.Popen(command, stdout=-1, stderr=subprocess.STDOUT, text=True) as process:

        def wait_for(text):
            assert any(text in line for line in process.stdout)

        try:
            wait_for("wrote generated/x.py")
            write({"src/x.leia": "print("})
            wait_for("src/x.leia:1:")
            write({"src/x.leia": 'print("three")', "src/y.leia": ""})
            wait_for("wrote generated/y.py")
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert "three" in Path("generated/x.py").read_text()


def test_settings_exclude_sources_and_choose_the_output():
    settings = f'\ufeff{SETTINGS}exclude = ["prompts/sub/"]\noutput = "app/ai"\n'
    write(PROJECT | {"pyproject.toml": settings, "prompts/.hidden/x.leia": "("})
    leiac("build")
    assert modules("app/ai") == ["hello.py", "lib/name.py"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('source = ["a"]', "did you mean `sources`?"),
        ('sources = "a"', "must be a list of strings"),
        ("vendor = 1", "must be true or false"),
        ("sources = [", "pyproject.toml: "),
        ('sources = ["absent"]', "absent: no such file or folder"),
        ("", "there is no .leia or .lmai file in ."),
    ],
)
def test_wrong_settings_are_explained(line, message):
    write({"pyproject.toml": f"[tool.leiac]\n{line}\n"})
    assert message in leiac("build", status=1).stderr


def test_a_vendored_package_stays_so_until_told_otherwise():
    write({"pyproject.toml": '[tool.leiac]\nsources = ["src"]\n', "src/x.leia": "print(1)"})
    leiac("build", "--vendor")
    leiac("build", "--check")
    write({"src/x.leia": "print(2)"})
    leiac("build")
    assert python("-S", "-m", "generated.x").stdout == "2\n"
    replace("pyproject.toml", "sources", "vendor = false\nsources")
    leiac("build")
    assert not os.path.exists("generated/_runtime")
