import asyncio
import importlib
import io
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock, patch

import pytest

import leia_runtime
from asking import ask, echo, record, request
from leia_runtime import (
    Budget,
    Host,
    LeiaError,
    ProviderError,
    RecordingError,
    ReplayError,
    ScriptedProvider,
)
from leia_runtime.boundary import send
from leia_runtime.host import capabilities, environment, paths
from leia_runtime.program.run import RunSettings, Using


def test_threads_and_asyncio_tasks_never_see_each_others_host():
    def on_thread(number):
        with Host(provider=ScriptedProvider(otherwise=str(number), delay=0.002)):
            return ask("a") + ask("b")

    async def in_task(number):
        with Host(provider=ScriptedProvider(otherwise=str(number))):
            await asyncio.sleep(0)
            return ask("a") + await asyncio.to_thread(ask, "b")

    async def in_tasks():
        return await asyncio.gather(*map(in_task, range(50)))

    expected = [str(number) * 2 for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        assert list(pool.map(on_thread, range(50))) == expected
    assert asyncio.run(in_tasks()) == expected


def test_one_host_can_be_entered_from_many_threads(tmp_path):
    def run_all(host, numbers):
        def job(number):
            with host:
                return ask(f"a{number}") + ask(f"b{number}")

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(job, numbers)) == [f"A{n}B{n}" for n in numbers]
        assert host.usage.turns == 80

    run_all(Host(provider=echo(delay=0.002), record=tmp_path / "r.json"), range(40))
    replaying = Host(replay=tmp_path / "r.json")
    run_all(replaying, range(40))
    assert replaying.replay.remaining == 0


def test_an_inner_host_adds_to_the_outer_and_cannot_end_its_replay(tmp_path):
    outer, inner, live = [], [], ScriptedProvider()
    with Host(replay=record(tmp_path / "r.json", "a", "b"), trace=outer.append) as host:
        with Host(trace=inner.append):
            assert ask("a") == "A"
        with Host(provider=live):
            assert ask("b") == "B"
    assert (len(outer), len(inner), host.usage.turns, live.requests) == (6, 3, 2, [])


def test_a_thread_that_misses_the_replay_does_not_go_live(tmp_path):
    def on_purpose():
        with Host():
            return send(request("b"), echo).text

    with Host(replay=record(tmp_path / "r.json")), ThreadPoolExecutor(1) as pool:
        assert "another is replaying" in str(pool.submit(send, request("a"), echo).exception())
        assert pool.submit(on_purpose).result() == "B"
    assert send(request("c"), echo).text == "C"


def test_an_inner_provider_lasts_as_long_as_its_host():
    with Host(provider=ScriptedProvider("outer")):
        with Host(provider=ScriptedProvider("inner")):
            assert ask("a") == "inner"
        assert ask("a") == "outer"


def test_wrong_settings_are_refused_at_once():
    with pytest.raises(ValueError, match="no 'shel'"):
        Host(capabilities={"shel": False})
    with pytest.raises(TypeError, match="list of names"):
        Host(environment="HOME")
    with pytest.raises(TypeError, match="turn"):
        Host(provider="openai")


def test_the_sandbox_denies_all_but_what_is_switched_back_on():
    with Host(sandbox=True, capabilities={"env_read": True}), Host(capabilities={"shell": True}):
        assert list(filter(capabilities.has_capability, capabilities.CAPABILITIES)) == ["env_read"]


def test_the_sandbox_has_no_host_or_ai_modules(leia, leia_error):
    with Host(sandbox=True, provider=echo()):
        assert leia('print(string.upper("a"))') == "A\n"
        assert leia_error("os.exit(3)") == "module os is disabled by the host"
        assert leia_error('os["ex" .. "it"](3)') == "module os is disabled by the host"
        assert leia_error('r := turn {user: "hi"}') == "module llm is disabled by the host"
    assert leia("print(type(os.exit))") == "function\n"


def test_the_allowlist_hides_other_variables(monkeypatch):
    for name in "ABC":
        monkeypatch.setenv(name, name.lower())
    with Host(environment=["A", "B"]), Host(environment=["B", "C"]):
        assert [environment.read_environment(name) for name in "ABC"] == [None, "b", None]
        assert environment.visible_environment() == {"B": "b"}
        with pytest.raises(LeiaError, match="environment variable not allowed: C"):
            environment.require_variable("C")


@pytest.mark.parametrize("path", ["..", "../root2/x", "a/../../x", "link", "link/x", "link/../x"])
def test_no_path_leaves_the_root(tmp_path, path):
    root = tmp_path / "root"
    root.mkdir()
    (root / "link").symlink_to(tmp_path / "root2")
    with Host(root=root):
        assert paths.resolve_path("a/../b") == os.path.realpath(root / "b")
        for outside in (path, str(tmp_path)):
            with pytest.raises(LeiaError, match="path escapes root"):
                paths.resolve_path(outside)


@pytest.fixture(scope="module")
def vendored(tmp_path_factory):
    """A second copy of the runtime, under another package's name."""
    folder = tmp_path_factory.mktemp("application")
    shutil.copytree(Path(leia_runtime.__file__).parent, folder / "some_app" / "_runtime")
    sys.path.insert(0, str(folder))
    copy = importlib.import_module("some_app._runtime")
    boundary = importlib.import_module("some_app._runtime.boundary")
    copy.ask = lambda text: boundary.send(copy.Request("m", [copy.Message("user", text)]))
    yield copy
    sys.path.remove(str(folder))


def test_a_replay_covers_a_vendored_copy_either_way_round(vendored, tmp_path):
    with Host(provider=echo(), record=tmp_path / "r.json"):
        assert type(vendored.ask("a")) is vendored.Result
    with vendored.Host(replay=tmp_path / "r.json"):
        assert ask("a") == "A"
    with (
        pytest.raises(ReplayError),
        Host(replay=tmp_path / "r.json"),
        pytest.raises(vendored.ProviderError, match="mismatch at turn 0"),
    ):
        vendored.ask("b")


def test_errors_cross_between_copies_with_their_kind(vendored):
    with Host(provider=ScriptedProvider(ProviderError("auth", "no", status=401))):
        with pytest.raises(vendored.ProviderError) as caught:
            vendored.ask("a")
        assert isinstance(caught.value, ProviderError)
        seen = vendored.pcall(Mock(side_effect=caught.value))[1]
        assert (type(seen), seen.kind, seen.status) == (vendored.Table, "auth", 401)
        with Budget(turns=0), pytest.raises(vendored.ModelError, match="budget exceeded"):
            vendored.ask("a")


def test_output_and_the_sandbox_reach_a_vendored_copy(vendored):
    printed = io.StringIO()
    with Using(RunSettings(output=printed)):
        vendored.show("hello")
    assert printed.getvalue() == "hello\n"
    library = vendored.fs
    with Host(sandbox=True), pytest.raises(vendored.LeiaError, match="fs is disabled"):
        library["exists"]


def test_a_replay_is_refused_beside_a_runtime_that_would_not_heed_it(tmp_path, monkeypatch):
    path, copy = record(tmp_path / "r.json"), tmp_path / "older_runtime"
    shutil.copytree(Path(leia_runtime.__file__).parent, copy)
    interface = copy / "interface.py"
    interface.write_text(interface.read_text() + "INTERFACE = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    cure = "interface 1 is loaded too.*leiac build --vendor"
    with patch.dict(sys.modules):
        with pytest.raises(RecordingError, match=cure), Host(replay=path):
            importlib.import_module("older_runtime.boundary")
        with pytest.raises(RecordingError, match=cure), Host(replay=path):
            pytest.fail("the block ran")
        with Host(provider=echo()):
            assert ask("a") == "A"
