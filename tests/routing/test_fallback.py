import json

import pytest

from entries import entry
from leia_runtime import Host, ProviderError, ScriptedProvider, define_agent
from leia_runtime.providers.routing import fallback
from leiac.check import check_source
from leiac.source import SourceFile
from model_server import call, events, failure, hang, raw, reset, say

ASK = """
r, err := llm.turn({user: "hi"})
if err { print(err.kind, err.message) } else { print(r.text, r.usage.model, r.usage.retries) }
"""
LOOK = """
runs := 0
look := tool {name: "look", params: [], fn: func() { runs += 1; return "seen", nil }}
r, err := llm.run_agent({user: "hi", tools: [look]})
print(r.text, runs)
"""


@pytest.fixture
def models(server, backup):
    def block(more="retries: 0"):
        entries = f'main: {entry(server, more)}, backup: {entry(backup, more, model="spare")}'
        return f'model {{default: ["main", "backup"], {entries}}}\n'

    return block


@pytest.mark.parametrize(
    ("fault", "rests"),
    [
        *((failure(status), True) for status in (401, 402, 404, 429, 500)),
        (reset, True),
        (failure(400, "the prompt is too long"), False),
        (raw("not JSON"), False),
    ],
)
def test_a_failure_moves_on_and_only_a_dead_model_is_skipped(
    leia, models, server, backup, fault, rests
):
    server.script(fault, "main again")
    backup.script("one", "two")
    second = "two\tspare\t0" if rests else "main again\tsmall\t0"
    assert leia(models() + ASK + ASK).splitlines() == ["one\tspare\t1", second]


def test_a_models_own_retries_and_timeout_come_first(leia, models, server, backup, capsys):
    server.script(failure(500), hang)
    backup.script("ok")
    assert leia(models("retries: 1, timeout: 0.5") + ASK) == "ok\tspare\t2\n"
    assert 'model "main" failed (network), so "backup" is asked' in capsys.readouterr().err


def test_a_dead_model_is_asked_again_after_its_rest(leia, models, server, backup, monkeypatch):
    monkeypatch.setattr(fallback, "REST_SECONDS", 0)
    server.script(failure(500), "back")
    backup.script("one")
    assert leia(models() + ASK + ASK).splitlines()[1] == "back\tsmall\t0"


def test_with_every_model_dead_each_is_still_tried(leia, models, server, backup):
    server.script(failure(500, "first"), failure(500))
    backup.script(failure(429, "second"), "back")
    failed, answered = leia(models() + ASK + ASK).splitlines()
    assert failed.startswith('rate_limit\tmodel "main": ')
    assert 'first; then model "backup": ' in failed and failed.endswith("second")
    assert answered == "back\tspare\t1"


def test_streamed_text_is_never_followed_by_another_models(leia, models, server, backup):
    server.script(failure(400), events({"choices": [{"delta": {"content": "Half"}}]}))
    backup.script(say(chunks=["a", "b"]))
    ask = ASK.replace('"hi"', '"hi", on_stream: func(e) { print(e.token) }')
    lines = leia(models() + ask + ask).splitlines()
    assert lines[:4] == ["a", "b", "ab\tspare\t1", "Half"] and lines[4].startswith("network")
    assert len(backup.requests) == 1


def test_a_spent_time_budget_or_a_cut_off_reply_does_not_move_on(leia, models, server, backup):
    server.script(say("Half", finish="length"), hang)
    printed = leia(models() + ASK + ASK.replace('"hi"', '"hi", budget: {time: 0.2}'))
    assert [line.split("\t")[0] for line in printed.splitlines()] == ["Half", "deadline"]
    assert not backup.requests and not fallback._resting


def test_no_tool_runs_twice_and_state_goes_only_to_its_maker(leia, models, server, backup):
    calls = [{"id": name, "function": {"name": "look", "arguments": "{}"}} for name in "ab"]
    message = {"reasoning_content": "PRIVATE", "tool_calls": calls}
    server.script(raw({"choices": [{"message": message}]}), failure(400), "done")
    backup.script(call("look"))
    assert leia(models() + LOOK) == "done\t3\n"
    assert "PRIVATE" not in str(backup.bodies) and "PRIVATE" in str(server.bodies[2])
    assert len(backup.bodies[0]["messages"][1]["tool_calls"]) == 2


def test_a_recording_replays_whichever_model_answered(leia, models, server, backup, tmp_path):
    server.script(failure(500))
    backup.script("one", "two")
    source, path, traced = models() + ASK + ASK, tmp_path / "calls.json", []
    with Host(record=path, trace=traced.append) as live:
        printed = leia(source)
    with Host(replay=path) as replayed:
        assert leia(source) == printed
    assert vars(live.usage) == vars(replayed.usage) and live.usage.models == ("spare",)
    assert len(json.loads(path.read_text())) == len(backup.requests) == 2
    assert [event["type"] for event in traced[:3]] == ["turn_start", "turn_fallback", "turn_end"]
    assert (traced[1]["model"], traced[1]["next_model"]) == ("small", "spare")


def test_lists_nest_in_a_request_and_name_each_model_once(leia):
    provider = ScriptedProvider(otherwise=ProviderError("request", "no"))
    source = 'model {cheap: ["b", os.getenv("LEIA_UNSET"), "again"], again: "a"}'
    with Host(provider=provider):
        leia(source + ASK.replace('"hi"', '"hi", model: ["a", "cheap", "c"]'))
    assert [request.model for request in provider.requests] == ["a", "b", "c"]


def test_with_options_takes_a_list(model_server):
    model_server.script(failure(404), "ok")
    agent = define_agent(name="a", instructions="Answer.")
    run = agent.with_options(model=["gone", "there"], reasoning="low").run("hi")
    assert (run.value, run.usage.models, run.usage.retries) == ("ok", ("there",), 1)
    assert [body["reasoning_effort"] for body in model_server.bodies] == ["low", "low"]
    for bad in ([], ["a", 1]):
        with pytest.raises(TypeError, match="list of names"):
            agent.with_options(model=bad)


def test_an_entry_that_cannot_be_used_is_named_before_it_is_needed(leia, server, capsys):
    server.script("ok")
    entries = f'a: {entry(server)}, b: {{protocol: "openai_compatible"}}'
    assert leia(f'model {{default: ["a", "b"], {entries}}}' + ASK) == "ok\tsmall\t0\n"
    assert 'model "b" is left out of its list' in capsys.readouterr().err


def test_bad_lists_are_refused(leia, leia_error):
    cycle = 'model {a: ["x", "b"], b: ["y", "a"]}'
    assert leia_error(cycle) == "llm model alias cycle: a -> b -> a"
    assert [each.code for each in check_source(SourceFile("a.leia", cycle))] == ["alias-cycle"]
    assert "holds names" in leia_error('model {a: [{protocol: "openai"}]}')
    assert leia(ASK.replace('"hi"', '"hi", model: ["a", 2]')).startswith("validation")


def test_a_route_leads_to_the_first_of_a_list(leia):
    source = 'print(llm.config.route({default: ["a", "b"], a: {provider_model: "x"}}).model)'
    assert leia(source) == "x\n"
