import pytest

from lmai_support import LOADERS, script
from model_server import API_KEY, ModelServer


@pytest.fixture(params=LOADERS)
def lmai(request):
    """Runs a script on inputs and gives its Result, once for each engine."""
    return lambda text, /, **inputs: LOADERS[request.param](script(text)).call(inputs)


@pytest.fixture
def server(monkeypatch, isolated_environment):
    """The provider of both `MODEL auto` and `MODEL openai`."""
    with ModelServer() as server:
        named = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": API_KEY}
        for name, value in (server.environment | named).items():
            monkeypatch.setenv(name, value)
        yield server
