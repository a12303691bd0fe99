"""Whole programs, recorded on one engine and replayed on the other."""

import pytest

from asking import echo
from leia_runtime import Host, ReplayError, ScriptedProvider
from support import ENGINES, printed_by

BLOCKS = """
model {default: "fast", fast: {provider_model: "small-1"}}
stock := tool {name: "stock", params: ["sku"], fn: func(sku) { return {sku: sku, bins: []}, nil }}
clerk := agent {name: "clerk", params: ["q"], tools: [stock], output: {count: 1}}
result, err := clerk("How many?")
reply, err := turn {user: "Thanks", temperature: 0, stream: true}
print(result.value.count, reply.text)
"""
POOL = """
jobs := make(chan, 30)
replies := make(chan, 30)
for i := 1; i <= 30; i++ { jobs <- "job " .. i }
close(jobs)
func work() {
    for job := range jobs {
        first, err := llm.turn({user: job})
        second, err := llm.turn({user: first.text .. " again"})
        replies <- second.text
    }
}
for i := 1; i <= 4; i++ { go work() }
texts := [llm.turn({user: "main"}).text]
for i := 1; i <= 30; i++ { append(texts, <-replies) }
table.sort(texts)
print(table.concat(texts, ","))
"""


def recorded(engine, source, path):
    replies = ScriptedProvider.call("stock", sku=17), {"count": 3}, "You are welcome"
    with Host(provider=ScriptedProvider(*replies), record=path):
        assert printed_by(engine, source) == "3\tYou are welcome\n"
    return path.read_text()


def test_both_engines_and_both_spellings_give_one_recording(tmp_path):
    helpers = BLOCKS.replace(" turn {", " llm.turn({").replace("stream: true}", "stream: true})")
    path = tmp_path / "r.json"
    runs = [(engine, source) for engine in ENGINES.values() for source in (BLOCKS, helpers)]
    assert len({recorded(*run, path) for run in runs}) == 1
    for run in runs:
        with Host(replay=path):
            assert printed_by(*run) == "3\tYou are welcome\n"


@pytest.mark.parametrize(
    "models",
    [
        '{default: "fast", fast: {protocol: "openai", provider_model: os.getenv("LEIA_M")}}',
        '{default: "fast", fast: os.getenv("LEIA_M")}',
        '{default: {provider_model: os.getenv("LEIA_M")}}',
        '{default: os.getenv("LEIA_M")}',
    ],
)
def test_a_replay_needs_no_variable_that_names_the_model(leia, tmp_path, monkeypatch, models):
    source = f'model {models}\nprint(llm.turn({{user: "hi"}}).text)'
    monkeypatch.setenv("LEIA_M", "small-1")
    with Host(provider=echo(), record=tmp_path / "r.json"):
        leia(source)
    monkeypatch.delenv("LEIA_M")
    with Host(replay=tmp_path / "r.json"):
        assert leia(source) == "HI\n"


def test_a_pool_of_workers_replays_whoever_takes_each_job(leia, tmp_path):
    with Host(provider=echo(delay=0.002), record=tmp_path / "r.json"):
        live = leia(POOL)
    assert live.count("AGAIN") == 30
    for _ in range(5):
        with Host(replay=tmp_path / "r.json"):
            assert leia(POOL) == live


def test_a_coroutine_keeps_its_place_among_its_resumers_requests(leia, tmp_path):
    start = """
        ask := coroutine.wrap(func() { for { coroutine.yield(llm.turn({user: "inner"}).text) } })
        func outer() { return llm.turn({user: "outer"}).text }
    """
    with Host(provider=echo(), record=tmp_path / "r.json"):
        leia(start + "print(ask(), outer())")
    assert "Task" not in (tmp_path / "r.json").read_text()
    with Host(replay=tmp_path / "r.json"):
        assert leia(start + "print(ask(), outer())") == "INNER\tOUTER\n"
    with pytest.raises(ReplayError, match="order has changed"), Host(replay=tmp_path / "r.json"):
        leia(start + "pcall(outer)\npcall(ask)")


def test_a_request_made_by_a_streams_callback_replays(leia, tmp_path):
    source = 'llm.turn({user: "a", on_stream: func() { print(llm.turn({user: "b"}).text) }})'
    with Host(provider=echo(), record=tmp_path / "r.json"):
        leia(source)
    with Host(replay=tmp_path / "r.json"):
        assert leia(source) == "B\n"
