import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from projects import contents, leiac, python, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WORKFLOW = ".github/workflows/leiac.yml"


def test_the_starter_passes_its_test_and_every_check_offline(model_server):
    assert "scripted" in leiac("init", "new/project").stdout
    os.chdir("new/project")
    python("-m", "pytest", "-q", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    leiac("build", "--check")
    leiac("golden", "--strict")
    leiac("verify", "prompts/triage.leia")
    ran = leiac("run", "prompts/triage.leia", "--replay", "prompts/triage.records.json")
    assert ran.stdout == "billing goes to payments\n"
    assert not model_server.requests


def test_the_starter_passes_mypy_and_ruff_and_still_does_with_a_shared_file():
    leiac("init")
    write(
        {
            "prompts/style.leia": 'return {tone: func(who) { return "Be kind to ${who}." }}',
            "prompts/team/greet.leia": 'import "style"\nprint(style.tone("all"))',
        }
    )
    assert leiac("run", "prompts/team/greet.leia").stdout == "Be kind to all.\n"
    leiac("build")
    leiac("golden", "--update")
    python("-m", "mypy", "--strict", ".")
    python("-m", "ruff", "check")
    python("-m", "ruff", "format", "--check")


def test_the_hooks_and_the_workflow_pass_and_take_leiac_from_no_index():
    leiac("init")
    [repository] = yaml.safe_load(Path(".pre-commit-config.yaml").read_text())["repos"]
    hooks = repository["hooks"]
    assert repository["repo"] == "local" and {hook["language"] for hook in hooks} == {"system"}
    published = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    commands = [hook["entry"] for hook in hooks]
    assert commands == [hook["entry"] for hook in published]
    for command in commands:
        leiac(*command.split()[1:])

    steps = yaml.safe_load(Path(WORKFLOW).read_text())["jobs"]["check"]["steps"]
    install, *checks = [step["run"] for step in steps if "run" in step]
    assert checks == [*commands, "pytest"]
    script = ["sh", "-ec", f'pip() {{ echo "$@"; }}\n{install}']
    unset = subprocess.run(script, env={"LEIAC_URL": ""}, capture_output=True, text=True)
    assert unset.returncode and not unset.stdout and "LEIAC_URL" in unset.stderr
    given = subprocess.check_output(script, env={"LEIAC_URL": "file:///leiac"}, text=True)
    assert given == "install leiac @ file:///leiac pytest\n"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_workflow():
    leiac("init")
    subprocess.run(["actionlint", WORKFLOW], check=True)


@pytest.mark.parametrize("source", ["leia.mod", "prompts/team/a.leia"])
def test_an_existing_project_keeps_its_files_and_settings(source):
    mine = dict.fromkeys([".gitignore", ".pre-commit-config.yaml", WORKFLOW], b"# Mine\n")
    mine |= {"setup.cfg": b"[mypy]\n", source: b""}
    write(mine | {"pyproject.toml": "[tool.ruff.lint]\n"})
    shown = leiac("init").stdout
    assert mine.items() <= contents().items() and not Path("prompts/leia.mod").exists()
    assert Path("pyproject.toml").read_text().count("[tool.") == 2
    assert shown.count("is unchanged") == 3
    assert "setup.cfg configures mypy" in shown and "pyproject.toml configures ruff" in shown


def test_a_pyproject_is_added_to():
    mine = b'[project]\r\nname = "mine"  # Kept.'
    write({"pyproject.toml": mine})
    leiac("init")
    assert Path("pyproject.toml").read_bytes().startswith(mine + b"\r\n\r\n[tool.leiac]\r\n")
    leiac("build", "--check")


@pytest.mark.parametrize(
    "files",
    [
        {"prompts/triage.leia": "mine"},
        {"test_triage.py": "mine"},
        {"pyproject.toml": "[tool.leiac]"},
        {"pyproject.toml": "tool = 1"},
    ],
)
def test_no_file_is_replaced(files):
    write(files)
    before = contents()
    assert next(iter(files)) in leiac("init", status=1).stderr
    assert contents() == before


def test_the_next_steps_work_from_where_the_user_is(monkeypatch):
    assert "    cd 'my agents'\n    leiac run " in leiac("init", "my agents").stdout
    monkeypatch.setitem(sys.modules, "pytest", None)
    shown = leiac("init").stdout
    assert "cd " not in shown and "    pip install pytest\n" in shown
