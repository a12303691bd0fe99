"""Replies that are no answer, what they cost, and why they failed."""

import json
from pathlib import Path

import pytest

from leia_runtime import Host, Result, ScriptedProvider, ToolCall, Usage
from model_server import chunked, events, failure, raw, say
from projects import leiac
from wires import (
    anthropic_block,
    anthropic_reply,
    ask,
    chat_delta,
    chat_reply,
    either,
    every_wire,
    gemini_reply,
    refused,
)

AGENT = """
act := tool {name: "act", fn: func() { print("ran"); return 1, nil }}
result, err := llm.run_agent({user: "hi", tools: [act], stream: %s})
print(err && err.kind || result.status)
"""


@pytest.mark.parametrize(
    "reason",
    ["model_context_window_exceeded", "sensitive", "repetition", "model_length", "a new word"],
)
def test_an_unknown_finish_reason_is_a_stop(server, pieces, reason):
    server.script(say("The answer is", calls=[("act", "")], finish=reason))
    assert ask(server, pieces=pieces)[:4] == ("stop", "The answer is", (), reason)


@pytest.mark.parametrize("reason", ["", None, "eos", "STOP", "end_turn"])
def test_other_words_for_a_whole_reply(server, reason):
    server.script(chat_reply(reason, content="Yes"))
    assert ask(server)[:2] == ("final_answer", "Yes")


@pytest.mark.parametrize("reason", ["abort", "network_error", "error"])
def test_an_aborted_reply_is_retried_and_billed(server, pieces, reason):
    server.script(say(calls=[("act", "")], finish=reason), "Yes")
    result = ask(server, pieces=pieces)
    assert (result[:3], result.usage[:2]) == (("final_answer", "Yes", ()), (20, 10))
    server.respond = lambda body: say(finish=reason)
    assert refused(server, pieces=pieces).usage[:2] == (30, 15)


@pytest.mark.parametrize("stream", ["true", "false"])
@pytest.mark.parametrize(("reason", "outcome"), [("abort", "provider"), ("sensitive", "stopped")])
def test_no_tool_runs_from_an_unfinished_reply(leia, model_server, stream, reason, outcome):
    model_server.respond = lambda body: say(calls=[("act", "")], finish=reason)
    assert leia(AGENT % stream) == f"{outcome}\n"


def test_a_hosts_provider_gives_no_call_with_a_stop(leia):
    with Host(provider=ScriptedProvider(Result("stop", calls=[ToolCall("1", "act", {})]))):
        assert leia('print(#llm.turn({user: "hi"}).calls)') == "0\n"


def test_a_batch_counts_an_agents_refusal_as_failed(in_tmp_path, model_server):
    model_server.script(chat_reply(refusal="I cannot."))
    Path("t.leia").write_text('helper := agent {name: "helper", params: ["q"]}')
    Path("rows.jsonl").write_text('{"q": "hi"}\n')
    leiac(
        "batch",
        "t.leia",
        "--agent",
        "helper",
        "--inputs",
        "rows.jsonl",
        "-o",
        "out.jsonl",
        status=1,
    )
    error = json.loads(Path("out.jsonl").read_text())["error"]
    assert error["kind"] == "stopped" and "refusal" in error["message"]


def test_a_plan_that_was_cut_off_is_not_followed(leia, model_server):
    model_server.script(say("1. Delete", finish="length"))
    source = 'r, err := loop.plan_execute({user: "hi"})\nprint(r.status, r.reason)'
    assert (leia(source).split(), len(model_server.requests)) == (["stopped", "length"], 1)


@every_wire
@pytest.mark.parametrize("shape", ["", " AS size"])
def test_a_batch_counts_a_cut_off_reply_as_failed(
    in_tmp_path, model_server, monkeypatch, wire, shape
):
    monkeypatch.setenv("LEIA_LLM_PROTOCOL", wire.name)
    model_server.respond = lambda body: wire.reply(['{"n": 1}'], cut=True)
    Path("t.lmai").write_text(f'SHAPE size = {{"n": 1}}\nASK "{{{{q}}}}" -> a{shape}\nRETURN a')
    Path("rows.jsonl").write_text('{"q": "hi"}\n')
    leiac("batch", "t.lmai", "--inputs", "rows.jsonl", "-o", "out.jsonl", status=1)
    row = json.loads(Path("out.jsonl").read_text())
    assert "cut off" in row["error"]["message"] and row.get("value") is None


def test_an_end_marker_needs_a_finish_reason_or_the_final_usage(server):
    half, usage = chat_delta(content="It is"), {"prompt_tokens": 4, "completion_tokens": 2}
    server.script(events(half | {"usage": usage}, "[DONE]"))
    error = refused(server, pieces=[])
    assert (error.kind, error.usage[:2]) == ("network", (4, 2))
    server.script(events(half, {"choices": [], "usage": usage}, "[DONE]"))
    assert ask(server, pieces=[]).status == "final_answer"


def test_a_gateways_own_stop_does_not_hide_the_reason(server):
    server.script(events(chat_delta("length", content="It is"), chat_delta("stop"), "[DONE]"))
    assert ask(server, pieces=[]).status == "stop"


def test_a_call_that_the_server_lost_is_no_answer(server, pieces):
    server.script(say(finish="tool_calls"))
    assert ask(server, pieces=pieces).status == "stop"


def test_anthropic_says_why_it_refused(server, pieces):
    ending = {"stop_reason": "refusal", "stop_details": {"explanation": "Not allowed."}}
    block = {"type": "text", "text": "First"}
    stream = [*anthropic_block(0, block), {"type": "message_delta", "delta": ending}]
    server.script(either(raw({"content": [block], **ending}), events(*stream)))
    assert ask(server, "anthropic", pieces=pieces)[:2] == ("stop", "First\n\nNot allowed.")


def test_an_anthropic_stream_with_no_stop_reason_is_billed_and_fails(server):
    text = list(anthropic_block(0, {"type": "text", "text": "It is"}))
    server.script(anthropic_reply([], text, None))
    error = refused(server, "anthropic", pieces=[])
    assert (error.kind, error.usage[:2]) == ("network", (10, 5))


def test_ollama_replies_that_are_not_done(server):
    half = {"message": {"content": "It is"}, "done": False}
    server.respond = lambda body: either(raw(half), chunked(json.dumps(half) + "\n"))
    assert (refused(server, "ollama").kind, len(server.requests)) == ("provider", 3)
    assert refused(server, "ollama", pieces=[]).kind == "network"
    server.script(raw(half | {"done": True, "done_reason": "unload"}))
    assert ask(server, "ollama").status == "stop"


def candidate(text="", **fields):
    reply = {"candidates": [{"content": {"parts": [{"text": text}]}, **fields}]}
    reply["usageMetadata"] = {"promptTokenCount": 10, "candidatesTokenCount": 5}
    return either(raw(reply), events(reply))


def test_gemini_is_asked_to_continue(server, pieces):
    more = candidate("It is ", finishReason="CONTINUATION", continuationToken="dG9r")
    server.script(more, candidate("cold.", finishReason="STOP"))
    result = ask(server, "gemini", pieces=pieces)
    assert (result[:2], result.usage[:2]) == (("final_answer", "It is cold."), (20, 10))
    assert pieces in (None, ["It is ", "cold."])
    assert server.bodies[1] == server.bodies[0] | {"continuationToken": "dG9r"}
    server.script(candidate("It is", finishReason="CONTINUATION"))
    assert ask(server, "gemini", pieces=pieces)[:2] == ("stop", "It is")
    server.respond = lambda body: more
    assert ask(server, "gemini", pieces=pieces).status == "stop"


@pytest.mark.parametrize(
    ("reason", "attempts"),
    [
        ("SAFETY", 1),
        ("MODEL_ARMOR", 1),
        ("MALFORMED_FUNCTION_CALL", 3),
        ("UNEXPECTED_TOOL_CALL", 3),
    ],
)
def test_a_gemini_failure_keeps_its_cause_and_its_tokens(server, pieces, reason, attempts):
    server.respond = lambda body: candidate(finishReason=reason, finishMessage="Because.")
    error = refused(server, "gemini", pieces=pieces)
    assert str(error).endswith(f"{reason} (Because.)")
    assert error.usage[:2] == (10 * attempts, 5 * attempts)


def test_a_failed_reply_spends_the_budget(leia, model_server, monkeypatch):
    monkeypatch.setenv("LEIA_LLM_PROTOCOL", "gemini")
    model_server.respond = lambda body: gemini_reply([], "SAFETY")
    turn = '_, err := llm.turn({user: "hi"}); print(err.kind)'
    source = f"llm.with_budget({{tokens: 10}}, func() {{ for i := 0; i < 2; i++ {{ {turn} }} }})"
    assert leia(source).split() == ["provider", "budget"]


CHAT_USAGE = {
    "prompt_tokens": 35,
    "completion_tokens": 12,
    "prompt_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 5},
    "completion_tokens_details": {"reasoning_tokens": 7},
    "cost": 0.5,
}
PLAIN = {"prompt_tokens": 35, "completion_tokens": 12}


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        (CHAT_USAGE, Usage(35, 12, 0.5, 0, 20, 5, 7)),
        (PLAIN | {"total_tokens": 109}, Usage(35, 74, reasoning_tokens=62)),
        (PLAIN | {"prompt_cache_hit_tokens": 9}, Usage(35, 12, cached_tokens=9)),
        (PLAIN | {"cost": {"total_cost": 2}}, Usage(35, 12, 2.0)),
        (PLAIN | {"cost": 0}, Usage(35, 12, 0.0)),
        (PLAIN | {"cost": -1, "prompt_tokens_details": "none"}, Usage(35, 12)),
        (
            PLAIN | {"cost": 1, "is_byok": True, "cost_details": {"upstream_inference_cost": 4}},
            Usage(35, 12, 5.0),
        ),
    ],
)
def test_chat_usage(server, pieces, counts, usage):
    choice = {"message": {"content": "a"}, "delta": {"content": "a"}, "finish_reason": "stop"}
    reply = {"model": "small-0125", "choices": [choice], "usage": counts}
    server.script(either(raw(reply), events(reply)))
    assert ask(server, pieces=pieces).usage == usage._replace(model="small-0125")


def test_usage_in_groqs_field_and_beside_an_error(server):
    server.script(events(chat_delta("stop", content="a") | {"x_groq": {"usage": PLAIN}}))
    assert ask(server, pieces=[]).usage[:2] == (35, 12)
    server.script(raw({"error": {"message": "No"}, "usage": PLAIN}))
    assert refused(server).usage[:2] == (35, 12)


def test_the_other_wires_usage(server):
    counts = {"input_tokens": 3, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 2}
    counts |= {"output_tokens": 5, "output_tokens_details": {"thinking_tokens": 4}}
    server.script(raw({"model": "m", "content": [], "stop_reason": "end_turn", "usage": counts}))
    assert ask(server, "anthropic").usage == Usage(12, 5, None, 0, 7, 2, 4, model="m")

    counts = {"promptTokenCount": 10, "toolUsePromptTokenCount": 2, "cachedContentTokenCount": 7}
    counts |= {"candidatesTokenCount": 1, "thoughtsTokenCount": 4}
    reply = {"candidates": [{"finishReason": "STOP"}], "usageMetadata": counts}
    server.script(raw(reply | {"modelVersion": "m"}))
    assert ask(server, "gemini").usage == Usage(12, 5, None, 0, 7, 0, 4, model="m")

    counts = {"prompt_eval_count": 12, "prompt_eval_cached_count": 7, "eval_count": 5}
    server.script(raw({"model": "m", "message": {"content": "a"}, "done": True} | counts))
    assert ask(server, "ollama").usage == Usage(12, 5, cached_tokens=7, model="m")


def test_geminis_bad_key_is_an_auth_error(server):
    server.script(failure(400, "API key not valid.", details=[{"reason": "API_KEY_INVALID"}]))
    assert refused(server, "gemini").kind == "auth"


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize("cause", ["Too long.", '{"error": {"message": "Too long."}}'])
def test_a_gateways_error_keeps_its_cause(server, status, cause):
    server.script(failure(status, "Provider returned error", metadata={"raw": cause}))
    assert str(refused(server)).endswith("Provider returned error: Too long.")


def test_an_error_that_is_only_a_detail(server):
    server.script(raw({"detail": "Invalid API Key"}, 401))
    assert str(refused(server)).endswith("status 401: Invalid API Key")
