"""Each source in diagnostics/ has its messages beside it. UPDATE_SNAPSHOTS=1 rewrites them."""

import os
from pathlib import Path

import pytest

from leiac.diagnostics import CompileError
from leiac.source import SourceFile
from leiac.syntax.parser import parse

SOURCES = sorted((Path(__file__).parent / "diagnostics").glob("*.leia"))


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_messages(path):
    with pytest.raises(CompileError) as raised:
        parse(SourceFile(path.name, path.read_text("utf-8")))
    snapshot = path.with_suffix(".txt")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(f"{raised.value}\n", "utf-8")
    assert f"{raised.value}\n" == snapshot.read_text("utf-8")
