"""mypy's defaults find nothing in the modules of the examples and the kernels."""

import os
import subprocess
import sys
from pathlib import Path

from leiac.compiler import compile_source
from leiac.source import SourceFile

ROOT = Path(__file__).parents[2]
SOURCES = [
    *(ROOT / "examples").rglob("*.leia"),
    *(ROOT / "examples").glob("*.lmai"),
    *(ROOT / "benchmarks/kernels").rglob("*.leia"),
]


def test_mypy_finds_nothing(tmp_path):
    for number, path in enumerate(SOURCES):
        python = compile_source(SourceFile(path.name, path.read_text("utf-8"))).python
        (tmp_path / f"{path.stem}_{number}.py").write_text(python, "utf-8")
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", "."],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(ROOT / "runtime")},
        capture_output=True,
        text=True,
    )
    assert checked.returncode == 0, checked.stdout
