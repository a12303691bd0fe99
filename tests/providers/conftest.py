import os
import sys

import pytest

from leia_runtime.providers import limits
from leia_runtime.providers.adapting import changes
from model_server import ModelServer


@pytest.fixture(autouse=True)
def direct_and_quick(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(limits, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(changes, "_needed", {})  # A later server may get the same port.


@pytest.fixture
def server():
    with ModelServer() as started:
        yield started


@pytest.fixture(params=["whole", "streamed"])
def pieces(request):
    return [] if request.param == "streamed" else None


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves on PATH only the commands that the test writes, each as a Python program."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def write(name, program):
        path = folder / name
        path.write_text(f"#!{sys.executable} -S\nimport json, os, sys\n{program}\n")
        path.chmod(0o755)

    return write
