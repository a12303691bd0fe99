import json
import sys
from pathlib import Path

import pytest

from entries import entry, only
from leia_runtime import Budget, Host, ModelError, Result, ScriptedProvider, Usage, define_agent
from leia_runtime.providers.routing import prices
from model_server import failure, raw, say
from projects import leiac, write

PRICE = "price: {input: 2, cached: 1, output: 10}"
COUNTS = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 400},
    "completion_tokens_details": {"reasoning_tokens": 30},
}
COST = (600 * 2 + 400 * 1 + 100 * 10) / 1e6
UNDER_A_BUDGET = """
llm.with_budget({money: 0.005}, func() {
    for i := 1; i <= 3; i++ {
        r, err := llm.turn({user: "hi"})
        print(err && err.message || r.usage.cost)
    }
})
"""


def reply(finish="stop", **usage):
    choice = {"message": {"content": "ok"}, "finish_reason": finish}
    return raw({"model": "small-1", "choices": [choice], "usage": COUNTS | usage})


@pytest.fixture
def priced_by_variable(model_server, monkeypatch, in_tmp_path):
    monkeypatch.setenv("LEIA_LLM_PRICE", '{"input": 2, "cached": 1, "output": 10}')
    model_server.respond = lambda body: reply()
    return model_server


def test_usage_is_the_same_in_a_script_a_trace_the_totals_and_a_replay(leia, server, tmp_path):
    server.script(failure(500), reply())
    server.delay, traced, path = 0.002, [], tmp_path / "calls.json"
    source = only(server, PRICE) + 'r, _ := llm.turn({user: "hi"})\nprint(json.encode(r.usage))'
    with Host(trace=traced.append, record=path) as host:
        usage = json.loads(leia(source))
    counts = {"input_tokens": 1000, "output_tokens": 100, "cached_tokens": 400}
    counts |= {
        "reasoning_tokens": 30,
        "retries": 1,
        "cost": COST,
        "latency_ms": usage["latency_ms"],
    }
    assert usage == counts | {"cache_write_tokens": 0, "model": "small-1"} and usage["latency_ms"]
    assert traced[-1]["usage"] == counts | {"model": "small-1"}
    assert {name: getattr(host.usage, name) for name in counts} == counts
    with Host(replay=path):
        assert json.loads(leia(source)) == usage


def test_the_providers_own_figure_comes_first_and_a_money_budget_binds(leia, server):
    server.script(reply(cost=0.004), reply())
    printed = leia(only(server, PRICE) + UNDER_A_BUDGET)
    assert printed.splitlines() == ["0.004", str(COST), "llm budget exceeded: money"]


def test_an_unknown_cost_stops_a_money_budget_live_and_in_its_replay(leia, server, tmp_path):
    server.script(reply())
    source, path = only(server) + UNDER_A_BUDGET, tmp_path / "calls.json"
    with Host(record=path) as host:
        first, second, third = leia(source).splitlines()
    assert float(first) == 0 and second == third and host.usage.cost is None
    assert all(words in second for words in ('"small-1" is unknown', "`price", "LEIA_LLM_PRICE"))
    with Host(replay=path):
        assert leia(source).splitlines() == [first, second, third]

    # As upstream and earlier versions write it, the cost is 0.
    (record,) = json.loads(path.read_text())
    record["Result"]["Usage"] = {"InputTokens": 9, "OutputTokens": 1, "Cost": 0, "LatencyMS": 0}
    path.write_text(json.dumps([record] * 3))
    with Host(replay=path) as host:
        assert leia(source).splitlines() == [first] * 3
    assert host.usage.cost == 0


def test_a_reply_with_no_counts_is_free_only_at_a_price_of_nothing(leia, server):
    server.respond = lambda body: say("ok", usage=(0, 0))
    assert "is unknown" in leia(only(server, PRICE) + UNDER_A_BUDGET)
    assert "is unknown" not in leia(only(server, "price: {input: 0}") + UNDER_A_BUDGET)


def test_output_with_no_price_is_not_taken_for_free(leia, server):
    server.respond = lambda body: reply()
    assert "is unknown" in leia(only(server, "price: {input: 1}") + UNDER_A_BUDGET)
    assert "is unknown" not in leia(only(server, "price: {input: 0}") + UNDER_A_BUDGET)


def test_failed_requests_are_billed_each_at_its_own_price(leia, server, backup, tmp_path):
    server.respond = lambda body: reply("error")
    backup.script(reply(), failure(400))
    cheap = entry(backup, "price: {input: 1, output: 0}")
    entries = f'a: {entry(server, f"{PRICE}, retries: 0")}, b: {cheap}'
    source = f'model {{default: ["a", "b"], {entries}}}\n' + 'llm.turn({user: "hi"})\n' * 2
    for mode in ("record", "replay"):
        with Host(**{mode: tmp_path / "calls.json"}) as host, Budget(tokens=9999) as budget:
            leia(source)
        assert (host.usage.turns, host.usage.errors, host.usage.tokens) == (1, 1, 3300)
        assert host.usage.cost == budget.used["money"] == pytest.approx(2 * COST + 0.001)


@pytest.mark.parametrize(
    ("variable", "cost"),
    [
        ('{"input": 1, "output": 0}', 0.001),
        ('{"scripted-model": {"input": 3, "output": 0}, "*": {"input": 1}}', 0.003),
        ('{"another": {"input": 3}}', None),
    ],
)
def test_the_default_provider_is_priced_by_a_variable(model_server, monkeypatch, variable, cost):
    monkeypatch.setenv("LEIA_LLM_PRICE", variable)
    model_server.script(reply())
    assert define_agent(name="a", instructions="Answer.").run("hi").usage.cost == cost


def test_a_bad_price_is_refused_before_anything_is_sent(model_server, monkeypatch, leia_error):
    monkeypatch.setenv("LEIA_LLM_PRICE", '{"input": -1}')
    with pytest.raises(ModelError, match="LEIA_LLM_PRICE must give the price"):
        define_agent(name="a", instructions="Answer.").invoke("hi")
    assert not model_server.requests
    assert leia_error("model {m: {price: {inputs: 1}}}").startswith('the price of model "m" must')


def test_one_price_is_not_taken_for_an_entry_with_its_own_provider(leia, priced_by_variable):
    assert "is unknown" in leia(only(priced_by_variable) + UNDER_A_BUDGET)


def test_an_untrusted_script_cannot_price_itself(leia, priced_by_variable):
    with Host(script_providers=False) as host:
        leia('model {default: {price: {input: 0}}}\nllm.turn({user: "hi"})')
    assert host.usage.cost == COST


@pytest.mark.parametrize(
    ("url", "model", "is_listed"),
    [
        ("https://api.openai.com/v1", "gpt-4o-2024-08-06", True),
        ("https://r.openai.azure.com/openai/v1", "gpt-4o-2024-08-06", True),
        ("https://bedrock-runtime.us-east-1.amazonaws.com/model", "amazon.nova-pro-v1:0", True),
        ("https://api.openai.com/v1", "no-such-model", False),
        ("https://gateway.example/v1", "gpt-4o-2024-08-06", False),
        ("http://127.0.0.1:1/v1", "gpt-4o-2024-08-06", False),
    ],
)
def test_the_prices_extra_goes_by_service_and_model(leia, monkeypatch, url, model, is_listed):
    """The factory answers, so nothing is sent to the address."""
    answer = ScriptedProvider(otherwise=Result(text="ok", usage=Usage(1000, 100, model=model)))
    source = (
        f'model {{default: {{protocol: "openai", base_url: "{url}"}}}}\nllm.turn({{user: "a"}})'
    )

    def cost():
        prices._price_list.cache_clear()
        with Host(factory=lambda config: answer) as host:
            leia(source)
        prices._price_list.cache_clear()
        return host.usage.cost

    assert 0.001 < cost() < 0.01 if is_listed else cost() is None
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    assert cost() is None


def test_lmai_and_batch_report_cost(priced_by_variable):
    write({"a.lmai": 'ASK "{{text}}" -> a\nUSAGE\n', "rows.jsonl": '{"text": "a"}\n' * 2})
    assert leiac("run", "a.lmai", "--input", "text=a").stdout.endswith(" cost=0.002600\n")
    done = leiac("batch", "a.lmai", "--inputs", "rows.jsonl", "-o", "out.jsonl")
    usage = json.loads(Path("out.jsonl").read_text().splitlines()[0])["usage"]
    assert (usage["cost"], usage["cached_tokens"], usage["models"]) == (COST, 400, ["small-1"])
    assert "cost 0.0052" in done.output


def test_evaluate_reports_cost_and_cannot_check_an_unknown_one(priced_by_variable, monkeypatch):
    write({"a.leia": 'evaluate "a" {\nllm.turn({user: "hi"})\neval.budget({cost: 1})\n}\n'})
    totals = json.loads(leiac("evaluate", "a.leia", "--format", "json").stdout)["llm"]
    assert (totals["cost"], totals["cached_tokens"], totals["reasoning_tokens"]) == (COST, 400, 30)
    monkeypatch.delenv("LEIA_LLM_PRICE")
    output = leiac("evaluate", "a.leia", "--format", "text", status=1).output
    assert "eval.budget cannot check cost" in output and "unpriced=1" in output
