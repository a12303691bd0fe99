"""What a recording does with effects, whichever library performs them."""

import json
import time
from contextlib import suppress
from urllib.parse import quote

import pytest

from asking import ask, echo
from leia_runtime import (
    Host,
    LeiaError,
    ModelError,
    Replay,
    ReplayError,
    ScriptedProvider,
    define_agent,
)
from leia_runtime.host.effects import Effect, perform
from leia_runtime.providers.named import resolve


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.records.json"


def never():
    raise AssertionError("the effect was run")


def command(text, act=never, kind="command"):
    return perform(Effect(kind, {"shell": text}), act)


def clock():
    return perform(Effect("clock", {}, is_reading=True), time.monotonic)


@pytest.mark.parametrize(
    "outcome",
    [None, {"z": 2.0, "a": [], "n": None}, "\udcff é <", [float("inf")], 10**30, "\\ud800 NaN"],
)
def test_a_replay_gives_exactly_the_recorded_outcome(path, outcome):
    with Host(record=path):
        command("a", lambda: outcome)
    with Host(replay=path):
        assert repr(command("a")) == repr(outcome)


def test_a_cancelled_effect_is_cancelled_in_the_replay(path):
    def cancelled():
        raise ModelError("deadline", "deadline exceeded")

    for host, act in (lambda: Host(record=path), cancelled), (lambda: Host(replay=path), never):
        with host(), pytest.raises(ModelError, match="deadline exceeded") as caught:
            command("a", act)
        assert caught.value.kind == "deadline"


@pytest.mark.parametrize(
    "steps, message",
    [
        ("x ? b", 'command mismatch: shell differs(?s:.*)- "a"\n  \\+ "x"'),
        ("b ? a", "order has changed"),
        ("? a b", "mismatch at turn 0: before it, the recording has a command"),
        ("a b ?", "command mismatch: before it, the recording has a model request"),
        ("a ? b c", 'no further command effect\n.*"c"'),
        ("a ?", 'unconsumed command effect\n.*"b"'),
    ],
)
def test_a_changed_effect_is_drift(path, steps, message):
    with Host(provider=echo(), record=path):
        command("a", str), ask("?"), command("b", str)
    with pytest.raises(ReplayError, match=message), Host(replay=path):
        for step in steps.split():
            with suppress(LeiaError):
                ask(step) if step == "?" else command(step)


def test_a_recording_of_nothing_covers_effects_and_an_old_one_does_not(path):
    with Host(record=path):
        pass
    with pytest.raises(LeiaError, match="no further command"), Host(replay=path):
        command("a")
    path.write_text("[]")
    with Host(replay=path):
        assert command("a", lambda: "ran") == "ran"


def test_live_kinds_run_again_and_are_not_compared(path):
    with Host(record=path):
        command("a", str), command("get", lambda: "old", "network"), command("b", str)
    with Host(replay=path, live=["commands"]):
        assert command("changed", lambda: "ran") == "ran"
        assert command("get", kind="network") == "old"
    with pytest.raises(ValueError, match="choose from commands, network"):
        Host(live=["clock"])


@pytest.mark.parametrize("replay_tools", [False, True])
def test_a_tool_that_asks_an_agent_and_reads_the_clock(path, replay_tools):
    agent, runs = define_agent(name="a"), []

    def look() -> str:
        """Ask another agent."""
        runs.append(clock())
        return agent.invoke(f"at {runs[-1]}")

    def run():
        return agent.with_options(tools=[look]).invoke("go"), clock()

    with Host(provider=ScriptedProvider(ScriptedProvider.call("look"), "in", "out"), record=path):
        live = run()
    assert [each.get("Depth", 0) for each in json.loads(path.read_text())] == [0, 0, 1, 1, 0, 0]
    with Host(replay=path, replay_tools=replay_tools):
        assert run() == live
    assert runs == runs[:1] * (1 if replay_tools else 2)


def test_polling_the_clock_gives_a_small_file(path):
    def poll():
        readings = [clock()]
        while readings[-1] < readings[0] + 0.2:
            readings.append(clock())
        return readings

    with Host(record=path):
        live = poll()
    assert path.stat().st_size < 40_000
    with Host(replay=path):
        assert poll() == live


TOKEN = "s3cr3t/+value=="


@pytest.mark.parametrize(
    "outcome, token_in",
    [
        ({"access_token": TOKEN}, lambda got: got["access_token"]),
        (
            {"body": json.dumps({"a": {"apiKey": TOKEN}})},
            lambda got: json.loads(got["body"])["a"]["apiKey"],
        ),
        (
            {"headers": {"Authorization": f"Bearer {TOKEN}"}},
            lambda got: got["headers"]["Authorization"][7:],
        ),
        (
            {"headers": {"set-cookie": f"id={TOKEN}; Path=/"}},
            lambda got: got["headers"]["set-cookie"][3:-8],
        ),
        ({"out": f"HTTP/1.1 200\r\nX-Auth-Token: {TOKEN}\r\n"}, lambda got: got["out"].split()[-1]),
        ({"out": f"DB_PASSWORD={TOKEN}\n"}, lambda got: got["out"][12:-1]),
        ({"jwt": TOKEN}, lambda got: got["jwt"]),
        ({"session_key": TOKEN}, lambda got: got["session_key"]),
        (
            {"body": json.dumps({"tokens": {"access": TOKEN}})},
            lambda got: json.loads(got["body"])["tokens"]["access"],
        ),
    ],
)
def test_a_token_is_not_stored_and_can_be_passed_on(path, outcome, token_in):
    def run(act):
        token = token_in(command("login", act))
        command(f"fetch /{quote(token, '')}/ {token}", act)
        ask(f"Use {token} now")
        return token

    with Host(provider=echo(), record=path):
        assert run(lambda: outcome) == TOKEN
    assert "s3cr3t" not in path.read_text()
    with Host(replay=path):
        assert run(never) == "REDACTED"


def test_ordinary_data_is_kept_whatever_its_name(path):
    data = {
        "next_page_token": "2",
        "nextPageToken": "CAESBwoF0123456789",
        "tokens": [{"token": "important"}, {"token": " the"}],
        "eos_token": "</s>",
        "token_type": "bearer",
        "key": "PROJ-1234",
        "object_key": "reports/2026/summary.pdf",
        "password_changed_at": "2026-01-31",
        "signature": "Yours, Ann",
    }
    outcome = data | {"body": json.dumps(data), "headers": {"Set-Cookie": "lang=en; Path=/account"}}
    with Host(provider=echo(), record=path):
        command("list", lambda: outcome), ask("Give 2 important ideas, en bloc")
    assert "REDACTED" not in path.read_text()


@pytest.mark.parametrize("hook", ["keys", "tokens"])
def test_a_hosts_own_key_is_not_stored(path, model_server, monkeypatch, hook):
    key = "from-the-vault-0123"
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    model_server.script("Fine.")
    given = {"keys": lambda _: key} if hook == "keys" else {hook: {model_server.url: lambda: key}}
    with Host(record=path, **given):
        command("before", lambda: f"with {key}")
        with Host(provider=resolve("openai")[1] if hook == "keys" else None):
            define_agent(name="a").invoke(f"Use {key}")
        command("after", lambda: f"with {key}")
    assert model_server.requests[0].headers["authorization"] == f"Bearer {key}"
    assert key not in path.read_text()


def test_a_credential_may_differ_in_a_replay_but_nothing_else_may(path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "key-0123456789abcdef")
    with Host(provider=ScriptedProvider("ok"), record=path):
        assert (
            command("env", lambda: {"max_tokens": "many", "out": f"x{key}x"})["out"] == f"x{key}x"
        )
        ask(f"Use {key}")
    assert key not in path.read_text()
    with Host(replay=path):
        assert command("env") == {"max_tokens": "many", "out": "xREDACTEDx"}
        ask("Use another-key")
    with pytest.raises(ModelError, match="mismatch"), Host(replay=path):
        command("env"), ask("Use another-key with care")


@pytest.mark.parametrize("masked_then", [True, False])
def test_masked_text_is_neither_stored_nor_compared(path, masked_then):
    mask = [r"\d{4}-\d\d-\d\d"]
    with Host(provider=echo(), record=path, mask=mask * masked_then):
        assert ask("On 2026-01-31.", stream=True) == "ON 2026-01-31."
        command("log 2026-01-31", str)
    assert ("2026" not in path.read_text()) == masked_then
    with Host(replay=path), Host(mask=mask):
        ask("On 2027-02-01.", stream=True), command("log 2027-02-01")
    with Host(replay=(replay := Replay(path)), mask=mask), suppress(ModelError):
        ask("By 2027-02-01.", stream=True)
    assert '- "On [masked]."\n  + "By [masked]."' in replay.faults[0].message
    with pytest.raises(TypeError, match="list of patterns"):
        Host(mask=mask[0])
