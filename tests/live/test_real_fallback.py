"""A fallback from a server that has stopped to the real model of LEIA_LLM_*."""

import os

import pytest

from leia_runtime import Host
from model_server import ModelServer

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(
        os.environ.get("LEIA_LLM_INTEGRATION") != "1" or not os.environ.get("LEIA_LLM_BASE_URL"),
        reason="needs LEIA_LLM_INTEGRATION=1 and LEIA_LLM_BASE_URL",
    ),
]

SOURCE = """
model {
    default: ["main", "backup"]
    main: {protocol: "openai", base_url: os.getenv("LIVE_MAIN"), model: "first", retries: 1}
    backup: {provider_model: os.getenv("LEIA_LLM_MODEL"), price: {input: 1, output: 2}}
}
r, err := llm.turn({user: "What is the capital of France?", temperature: 0, max_tokens: 20})
print(err && err.message || r.text)
"""


def test_a_stopped_server_gives_way_to_a_real_one(leia, monkeypatch, tmp_path):
    def three_runs(stop):
        printed = [leia(SOURCE)]
        stop()
        return [*printed, leia(SOURCE), leia(SOURCE)]

    path, seen = tmp_path / "calls.json", []
    with ModelServer("Still here.") as main, Host(record=path, observe=seen.append) as live:
        monkeypatch.setenv("LIVE_MAIN", main.url)
        printed = three_runs(main.close)
    assert printed[0] == "Still here.\n" and "Paris" in printed[1] and "Paris" in printed[2]
    _, moved, skipped = (exchange.result.usage for exchange in seen)
    assert (moved.retries, skipped.retries) == (2, 0)
    assert moved.model == skipped.model != "first" and moved.cost > 0

    monkeypatch.delenv("LEIA_LLM_BASE_URL")
    with Host(replay=path) as replayed:
        assert three_runs(lambda: None) == printed
    assert vars(replayed.usage) == vars(live.usage)
