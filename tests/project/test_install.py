"""leiac as people install it. This needs a package index."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def run(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def repository_in(folder):
    """The checkout as it is now, committed or not."""
    for name in "leiac", "runtime", "examples", "docs":
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in "pyproject.toml", "README.md", "LICENSE", ".gitignore":
        shutil.copy(CHECKOUT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "All"]:
        run(*git, *words, cwd=folder)
    return folder


def test_a_wheel_and_a_git_url_each_vendor_a_package_that_needs_only_httpx(tmp_path):
    repository = repository_in(tmp_path / "repository")
    tools, bare = tmp_path / "tools/bin", tmp_path / "bare/bin"
    run(sys.executable, "-m", "venv", tools.parent)
    run(sys.executable, "-m", "venv", "--without-pip", bare.parent)
    run(tools / "pip", "--python", bare / "python", "install", "--no-compile", "httpx")
    run(tools / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)

    origins = {"wheel": next(tmp_path.glob("*.whl")), "git": f"git+{repository.as_uri()}"}
    for name, origin in origins.items():
        project = tmp_path / name
        run(tools / "pip", "install", "--no-compile", origin)
        offered = "from leiac.serve.examples import *; print(*read_examples(bundled_folder()))"
        assert "triage.leia" in run(tools / "python", "-c", offered, cwd=tmp_path)
        run(tools / "leiac", "init", project)
        run(tools / "leiac", "build", "--vendor", cwd=project)
        run(tools / "pip", "uninstall", "--yes", "leiac")
        replay = ["--replay", "prompts/triage.records.json"]
        printed = run(bare / "python", "-m", "generated.triage", *replay, cwd=project)
        assert printed == "billing goes to payments\n"
        test = "import test_triage as t; t.test_a_double_charge_goes_to_payments()"
        run(bare / "python", "-c", test, cwd=project)
