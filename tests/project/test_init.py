import os
import sys
from pathlib import Path

import pytest

from projects import contents, leiac, python, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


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
