"""A `default` table names no model in the request, and its recordings still notice a change."""

import json

import pytest

from asking import echo
from leia_runtime import Host, ReplayError
from model_server import ModelServer

SOURCE = """
model {default: {provider_model: "small-1"}}
helper := agent {name: "helper", flow: func(question) { return llm.turn({user: question}) }}
print(llm.turn({user: "hi"}).text, helper("ho").text)
"""


def test_a_hosts_provider_is_sent_no_model(leia):
    with Host(provider=(provider := echo())):
        leia(SOURCE)
    assert [request.model for request in provider.requests] == ["", ""]


def test_a_recording_that_names_no_model_replays(leia, tmp_path):
    records = [
        {"Request": {"Messages": [{"Role": "user", "Text": text}]}, "Result": {"Text": "yes"}}
        for text in ("hi", "ho")
    ]
    (tmp_path / "r.json").write_text(json.dumps(records))
    with Host(replay=tmp_path / "r.json"):
        assert leia(SOURCE) == "yes\tyes\n"


def test_a_changed_default_model_is_drift(leia, tmp_path):
    path = tmp_path / "r.json"
    with Host(provider=echo(), record=path):
        leia(SOURCE)
    assert json.loads(path.read_text())[0]["Request"]["Model"] == ""
    with Host(replay=path):
        leia(SOURCE)
    change = r'(?s)Model differs.*"small-1".*"large-2"'
    with pytest.raises(ReplayError, match=change), Host(replay=path):
        leia('model {default: {provider_model: "large-2"}}\nllm.turn({user: "hi"})')


@pytest.mark.parametrize(("own", "sent"), [("own-model", "own-model"), ("", "small-1")])
def test_the_default_provider_prefers_its_own_model(leia, monkeypatch, own, sent):
    with ModelServer("a", "b") as server:
        for name, value in (server.environment | {"LEIA_LLM_MODEL": own}).items():
            monkeypatch.setenv(name, value)
        leia(SOURCE)
    assert [request.body["model"] for request in server.requests] == [sent, sent]
