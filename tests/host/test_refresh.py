"""Refreshing a recording pays only for the requests that have changed."""

from contextlib import suppress

import pytest

from asking import ask, echo, record
from leia_runtime import Host, LeiaError, ModelError, ProviderError, ScriptedProvider
from leia_runtime.host.effects import Effect, perform


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.records.json"


def refresh(path, texts, provider=None):
    with Host(provider=provider or echo(), refresh=path) as host:
        for text in texts:
            with suppress(ModelError):
                ask(text)
    return host.refresh.kept, host.refresh.sent


def test_only_changed_requests_are_sent(path, capsys):
    assert refresh(path, "abc") == (0, 3)
    assert refresh(path, "cxa", ScriptedProvider("new")) == (2, 1)
    assert "2 request(s) kept, 1 sent" in capsys.readouterr().err
    with Host(replay=path):
        assert [*map(ask, "cxa")] == ["C", "new", "A"]


def test_no_provider_is_needed_if_nothing_has_changed(path):
    before = record(path, "a", "b").read_bytes()
    with Host(refresh=path):
        ask("a"), ask("b")
    assert path.read_bytes() == before


def test_a_failure_midway_loses_nothing(path):
    before = record(path, "a", "b", "c").read_bytes()
    assert refresh(path, "axy", ScriptedProvider("X", ProviderError("network", "down"))) == (1, 2)
    with suppress(KeyError), Host(provider=echo(), refresh=path):
        ask("w")
        raise KeyError
    assert path.read_bytes() == before
    assert refresh(path, "awxyc", ScriptedProvider("Y")) == (4, 1)
    assert list(path.parent.iterdir()) == [path]
    with Host(replay=path):
        assert [*map(ask, "awxyc")] == [*"AWXYC"]


def test_effects_are_kept_and_one_that_gave_a_token_is_repeated_only_if_asked(path):
    def run(number, page="a"):
        now = perform(Effect("clock", {}), lambda: number)
        token = perform(Effect("network", {}), lambda: {"token": f"token-number-{number}"})["token"]
        fetch = Effect("network", {"page": page}, sent=(f"Authorization: {token}",))
        return ask(f"{now} {token}"), token, perform(fetch, lambda: token[-1])

    with Host(provider=ScriptedProvider("old"), record=path):
        run(1)
    with Host(refresh=path):
        assert run(2) == ("old", "REDACTED", "1")
    before = path.read_bytes()
    with Host(refresh=path), pytest.raises(LeiaError, match="needs a credential.*--live network"):
        run(3, "b")
    assert path.read_bytes() == before
    with Host(refresh=path, live=["network"]):
        assert run(4, "b") == ("old", "token-number-4", "4")


def test_a_prompt_with_a_variable_is_sent_again_only_if_that_has_changed(leia, path, monkeypatch):
    source = """
        city := process.exec("printf", os.getenv("CITY"))
        print(llm.turn({model: "m", messages: [llm.user("Is it wet in " .. city)]}).text)
    """
    for city, reply, printed in (
        ("Amsterdam", "a", "a"),
        ("Amsterdam", "b", "a"),
        ("Valencia", "c", "c"),
    ):
        monkeypatch.setenv("CITY", city)
        with Host(provider=ScriptedProvider(reply), refresh=path):
            assert leia(source) == f"{printed}\n"
        assert city not in path.read_text()


def test_a_refresh_cannot_end_a_replay(path, tmp_path):
    inner = Host(provider=echo(), refresh=tmp_path / "other.json")
    with pytest.raises(ModelError, match="mismatch"), Host(replay=record(path, "a")), inner:
        ask("b")
