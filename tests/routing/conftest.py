import pytest

from leia_runtime.providers import limits
from leia_runtime.providers.routing import fallback
from model_server import ModelServer


@pytest.fixture(autouse=True)
def direct_and_quick(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(limits, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(fallback, "_resting", {})
    monkeypatch.setattr(fallback, "_warned", set())


@pytest.fixture
def server():
    with ModelServer() as started:
        yield started


@pytest.fixture
def backup():
    with ModelServer() as started:
        yield started
