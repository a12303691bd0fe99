"""A matrix of two prompts, evaluated on the real model of LEIA_LLM_* and then replayed."""

import os

import pytest

from evaluating import report, report_on

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(
        os.environ.get("LEIA_LLM_INTEGRATION") != "1" or not os.environ.get("LEIA_LLM_BASE_URL"),
        reason="needs LEIA_LLM_INTEGRATION=1 and LEIA_LLM_BASE_URL",
    ),
]

SOURCE = """
model { real: {provider_model: os.getenv("LEIA_LLM_MODEL"), price: {input: 1, output: 2}} }
prompts := {
    short: "Name the capital."
    long: "You are a geography teacher. Name the capital of the country, in one word."
}
capital := agent {
    name: "capital", params: ["country"], instructions: prompts[eval.param("prompt")]
    temperature: 0, max_tokens: 40
}
evaluate "capitals" {
    rows := [{id: "France", city: "Paris"}, {id: "Japan", city: "Tokyo"}]
    for _, row := range ipairs(rows) {
        eval.case(row.id, func() {
            result, err := capital("What is the capital of ${row.id}?")
            assert(err == nil, err)
            eval.metric("correct", string.contains(result.text, row.city))
        })
    }
}"""
FLAGS = ["--matrix=model=real", "--matrix=prompt=short,long", "--min=correct=0.5", "--parallel=2"]


def test_a_matrix_has_real_tokens_and_times(in_tmp_path, monkeypatch):
    live = report_on(SOURCE, *FLAGS, "--record", "t.json")
    short, long = live["matrix"]["runs"]
    assert long["llm"]["input_tokens"] > short["llm"]["input_tokens"] > 0
    for run in (short, long):
        assert run["rows"]["total"] == 2 and run["llm"]["cost"] > 0
        assert run["wall_ms"] >= run["row_latency_ms"] > 0
    for row in (row for case in live["cases"] for row in case["subcases"]):
        [turn] = row["steps"]
        assert turn["agent"] == "capital" and turn["reply"]["text"]
        assert turn["duration_ms"] > 0 and turn["usage"]["output_tokens"] > 0

    monkeypatch.delenv("LEIA_LLM_BASE_URL")
    replayed = report(*FLAGS, "--replay", "t.json")
    assert replayed["matrix"]["rows"] == live["matrix"]["rows"]
