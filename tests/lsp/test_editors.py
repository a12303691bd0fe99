"""The set-up that the manual gives for each editor."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from manual import ROOT, blocks_of

HERE = Path(__file__).parent
SETUPS = {block.language: block.code for block in blocks_of(ROOT / "docs" / "editor.md")}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program} on PATH")


@needs("nvim")
def test_neovim(tmp_path):
    files = {
        "init.lua": SETUPS["lua"],
        "pyproject.toml": "",
        "texts.leia": 'return {system: "Be brief.", tone: "warm"}\n',
        "main.leia": 'import "texts"\nprint( "é😀",string.uper(texts.system) )\n',
        "ask.lmai": "ASK nothing -> r\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    homes = {f"XDG_{kind}_HOME": str(tmp_path / ".home") for kind in ("CONFIG", "DATA", "STATE")}
    command = ["nvim", "--headless", "-n", "-u", "init.lua", "-S", HERE / "neovim.lua"]
    environment = os.environ | homes | {"PATH": path}
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr.decode()
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen == {"fault": "uper", "completions": ["system", "tone"], "lmai": "unknown-prompt"}
    main = (tmp_path / "main.leia").read_text(encoding="utf-8")
    assert main == 'import "texts"\nprint("é😀", string.upper(texts.rules))\n'
    assert (tmp_path / "texts.leia").read_text() == files["texts.leia"].replace("system", "rules")


def test_helix_names_the_server_for_both_languages():
    settings = tomllib.loads(SETUPS["toml"])
    assert settings["language-server"] == {"leiac": {"command": "leiac", "args": ["lsp"]}}
    served = {each["name"]: each["language-servers"] for each in settings["language"]}
    assert served == {"leia": ["leiac"], "lmai": ["leiac"]}


@needs("node")
@pytest.mark.parametrize(
    ("has_venv", "setting", "trusted", "wanted"),
    [
        (False, "", True, "leiac"),
        (True, "", True, "{}/.venv/bin/leiac"),
        (True, "tools/leiac", True, "{}/tools/leiac"),
        (True, "", False, "{}/.venv/bin/leiac"),
    ],
)
def test_vs_code_starts_the_projects_server_once_trusted(
    tmp_path, has_venv, setting, trusted, wanted
):
    if has_venv:
        (tmp_path / ".venv" / "bin").mkdir(parents=True)
        (tmp_path / ".venv" / "bin" / "leiac").touch()
    workspace = json.dumps({"folder": str(tmp_path), "setting": setting, "trusted": trusted})
    assert json.loads(subprocess.check_output(["node", HERE / "vscode.js", workspace])) == {
        "before": int(trusted),
        "started": [[wanted.format(tmp_path), "lsp"]],
        "python": ["leiac.python", "file:///a.leia"],
    }
