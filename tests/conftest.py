import os
from functools import partial

import pytest

from model_server import ModelServer
from support import ENGINES, failure_of, printed_by

# Sources here are inputs of tests, not suites for the plugin to collect.
collect_ignore_glob = ["*.leia"]

PROVIDER_VARIABLES = ("LEIA_", "LEUMAS_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OLLAMA_")


def pytest_runtest_setup(item):
    if item.get_closest_marker("live") and os.environ.get("LEIA_LLM_INTEGRATION") != "1":
        pytest.skip("needs LEIA_LLM_INTEGRATION=1")


@pytest.fixture(autouse=True)
def isolated_environment(request, monkeypatch, tmp_path_factory):
    """No test sees the developer's keys or cache, unless it is marked `live`."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    if not request.node.get_closest_marker("live"):
        for name in [name for name in os.environ if name.startswith(PROVIDER_VARIABLES)]:
            monkeypatch.delenv(name)


@pytest.fixture(params=ENGINES)
def engine(request):
    return ENGINES[request.param]


@pytest.fixture
def leia(engine):
    """Runs source and gives what it printed. A test that uses it runs once for each engine."""
    return partial(printed_by, engine)


@pytest.fixture
def leia_error(engine):
    """Runs source that must fail, and gives the error's message."""
    return partial(failure_of, engine)


@pytest.fixture
def model_server(monkeypatch):
    """A scripted server that is the default provider. Give it replies with `.script(...)`."""
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    """The test works in an empty folder."""
    monkeypatch.chdir(tmp_path)
