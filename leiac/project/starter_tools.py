"""What a new project has for other tools: git, mypy, ruff, pre-commit and GitHub Actions.

leiac is on no package index, so nothing here may install it by its name alone.
"""

import os
import re
from typing import NamedTuple

from .changes import read_text
from .sources import folders_above, relative

WORKFLOW = ".github/workflows/leiac.yml"
_CHECKS = {
    "fmt": "leiac fmt --check",
    "check": "leiac check --strict",
    "build": "leiac build --check",
    "golden": "leiac golden",
}

_MYPY = """\
[tool.mypy]
exclude = ["^golden/"]

# Leia's own functions have no types. Agents and shapes have theirs in the .pyi files.
[[tool.mypy.overrides]]
module = "generated.*"
allow_untyped_calls = true
allow_untyped_defs = true
check_untyped_defs = false
"""

_RUFF = """\
[tool.ruff]
extend-exclude = ["golden"]
format.exclude = ["generated/**"]  # Reformatted, it would fail `leiac build --check`.
"""

_GITIGNORE = """\
# Commit generated/, golden/ and the recordings.
__pycache__/
.venv/
.env
*.partial.json
.*.json.*.tmp
"""

_HOOKS = """\
# These run the leiac that you have installed.
repos:
  - repo: local
    hooks:
""" + "".join(
    f"""\
      - id: leiac-{name}
        name: {command}
        entry: {command}
        language: system
        pass_filenames: false
        always_run: true
""" for name, command in _CHECKS.items()
)

_WORKFLOW = """\
# Replays recordings, so it needs no key.
name: leiac

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # leiac is not on PyPI, and a package of that name there is someone else's. Set the
      # repository variable LEIAC_URL to the version that you build with, as
      # git+https://HOST/leiac@COMMIT or the address of a wheel.
      - name: Install
        env:
          LEIAC_URL: ${{ vars.LEIAC_URL }}
        run: pip install "leiac @ ${LEIAC_URL:?set this repository variable}" pytest
""" + "".join(f"      - run: {command}\n" for command in [*_CHECKS.values(), "pytest"])

_RUN_CHECKS = f"have it run {', '.join(f'`{command}`' for command in _CHECKS.values())}"

# Each file's text, and the advice for one who has that file already.
FILES = {
    ".gitignore": (_GITIGNORE, "add *.partial.json to it"),
    ".pre-commit-config.yaml": (_HOOKS, _RUN_CHECKS),
    WORKFLOW: (_WORKFLOW, _RUN_CHECKS),
}


class Tool(NamedTuple):
    name: str
    # Its tables for pyproject.toml, and the advice for one who has configured it already.
    settings: str
    advice: str
    own_files: tuple[str, ...]

    def configured_in(self) -> str | None:
        """The file, here or above, with settings that ours would repeat or override."""
        section = re.compile(rf"(?m)^[\s\[]*(tool\.)?{self.name}\s*[\].=]")
        for folder in folders_above("pyproject.toml"):
            for name in (*self.own_files, "pyproject.toml", "setup.cfg"):
                path = os.path.join(folder, name)
                if os.path.isfile(path) and (
                    name in self.own_files or section.search(read_text(path))
                ):
                    return relative(path)
        return None


TOOLS = [
    Tool("mypy", _MYPY, "exclude golden/ there", ("mypy.ini", ".mypy.ini")),
    Tool("ruff", _RUFF, "exclude golden/ and generated/ there", ("ruff.toml", ".ruff.toml")),
]
