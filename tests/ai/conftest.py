import importlib
import sys
from contextlib import ExitStack
from itertools import count

import pytest

from leia_runtime import Host, ScriptedProvider
from leiac.compiler import compile_source
from leiac.source import SourceFile
from projects import leiac, write

_packages = count()


@pytest.fixture
def model():
    """Scripts the replies for the rest of the test. The provider keeps `requests` and `events`."""
    with ExitStack() as hosts:

        def script(*replies, **settings):
            provider = ScriptedProvider(*replies, **settings)
            provider.events = []
            hosts.enter_context(Host(provider=provider, trace=provider.events.append))
            return provider

        yield script


@pytest.fixture
def module():
    """Compiles source, and gives the namespace of its module."""

    def load(text):
        namespace = {"__name__": "generated_test"}
        exec(compile_source(SourceFile("test.leia", text)).python, namespace)
        return namespace

    return load


@pytest.fixture
def built(tmp_path, monkeypatch):
    """Builds sources in the working folder. Gives a function that imports one of the modules."""
    package = f"agents_{next(_packages)}"
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def build(*flags, **sources):
        write({f"{name}.leia": text for name, text in sources.items()})
        leiac("build", ".", "-o", package, *flags)
        importlib.invalidate_caches()
        return lambda name: importlib.import_module(f"{package}.{name}")

    build.package = package
    yield build
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        del sys.modules[name]
