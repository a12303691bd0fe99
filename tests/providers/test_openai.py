"""The OpenAI wire, and the ways in which compatible servers are known to differ."""

import pytest

from leia_runtime.host.protocol import Message, Request, Tool, ToolCall, Usage
from leia_runtime.providers.openai import OpenAIProvider
from model_server import call, calls, chunked, events, failure, raw, say
from wires import KEY, QUESTION, WEATHER, after, ask, refused
from wires import chat_delta as delta
from wires import chat_reply as whole


def fragment(arguments, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize(
    ("base", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/api/paas/v4", "/api/paas/v4/chat/completions"),
        ("/v1beta/openai", "/v1beta/openai/chat/completions"),
        ("/own/chat/completions?api-version=1", "/own/chat/completions?api-version=1"),
    ],
)
def test_address(server, base, path):
    server.script("ok")
    ask(server, path=base)
    assert server.requests[0].path == path


def test_a_full_request(server):
    server.script("ok")
    options = {"temperature": 0.5, "top_p": 0.9, "max_tokens": 9, "metadata": {"ticket": "7"}}
    ask(server, model="big", pieces=[], tools=[WEATHER], force_tool="any", stop=["END"], **options)
    parameters = {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
    }
    function = {"name": "weather", "description": WEATHER.description, "parameters": parameters}
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert server.bodies[0] == options | {
        "model": "big",
        "messages": [{"role": "user", "content": QUESTION.text}],
        "tools": [{"type": "function", "function": function}],
        "tool_choice": "required",
        "stop": ["END"],
        "stream": True,
        "stream_options": {"include_usage": True},
    }


def test_no_key_sends_no_header(server):
    server.script("ok")
    ask(server, key="")
    assert "authorization" not in server.requests[0].headers


def test_openai_itself_gets_the_new_name_of_the_token_limit():
    body = OpenAIProvider().body(Request(max_tokens=9), "any")
    assert body["max_completion_tokens"] == 9 and "max_tokens" not in body


def test_the_calls_of_one_reply_go_back_in_one_message(server):
    server.script(say("Looking.", calls=[("a", {"x": 1}), ("b", {}), ("c", {})]), "ok")
    ask(server, messages=after(ask(server), {"n": "<1>"}, "plain", ValueError("no such city")))
    _, assistant, *results = server.bodies[1]["messages"]
    assert assistant["content"] == "Looking."
    assert [entry["id"] for entry in assistant["tool_calls"]] == ["call_1", "call_2", "call_3"]
    assert [(result["tool_call_id"], result["content"]) for result in results] == [
        ("call_1", '{"n":"<1>"}'),
        ("call_2", '"plain"'),
        ("call_3", "no such city"),
    ]


def test_state_from_another_provider_is_ignored(server):
    server.script("ok")
    states = ["not json", '{"anthropic":{"before":[{"type":"thinking"}]}}']
    made = [ToolCall(str(n), "a", {}, state=state) for n, state in enumerate(states)]
    ask(server, messages=[Message("assistant", tool_call=each) for each in made])
    [message] = server.bodies[0]["messages"]
    assert set(message) == {"role", "tool_calls"} and len(message["tool_calls"]) == 2


def test_strict_mode_makes_optional_fields_nullable(server):
    server.script("{}")
    inner = {"type": "object", "properties": {"note": {"type": "string"}}, "required": {}}
    schema = {"type": "object", "properties": {"rows": {"items": inner}}, "required": ["rows"]}
    wanted = {"type": "json_schema", "json_schema": {"name": "r", "strict": True, "schema": schema}}
    ask(server, response_format=wanted)
    sent = server.bodies[0]["response_format"]["json_schema"]["schema"]
    assert sent["properties"]["rows"]["items"] == {
        "type": "object",
        "properties": {"note": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
        "required": ["note"],
        "additionalProperties": False,
    }
    assert inner["required"] == {}


def test_chunks_with_no_choices_give_their_usage(server):
    usage = {"choices": [], "usage": {"prompt_tokens": 4, "completion_tokens": 2}}
    server.script(events({"choices": []}, delta(content="a"), delta("stop"), usage, "[DONE]"))
    assert ask(server, pieces=[])[1::3] == ("a", Usage(4, 2))


@pytest.mark.parametrize("index", [{}, {"index": 0}])
def test_a_new_id_starts_a_call_whatever_the_index(server, index):
    first = [fragment('{"x"', "a", id="one", **index), fragment(":1}", **index)]
    second = [fragment('{"y"', "b", id="two", **index), fragment(":2}", id="", **index)]
    server.script(events(*first, *second, delta("tool_calls")))
    made = ask(server, pieces=[]).calls
    assert [each[:3] for each in made] == [("one", "a", {"x": 1}), ("two", "b", {"y": 2})]


def test_interleaved_fragments_join_by_index(server):
    starts = [fragment('{"x"', "a", id="same", index=0), fragment('{"y"', "b", id="same", index=1)]
    server.script(
        events(*starts, fragment(":1}", index=0), fragment(":2}", index=1), delta("stop"))
    )
    made = ask(server, pieces=[]).calls
    assert [each.args for each in made] == [{"x": 1}, {"y": 2}] and made[0].id != made[1].id


def test_calls_count_even_if_the_finish_reason_is_stop(server, pieces):
    server.script(say(calls=[("a", {})], finish="stop"))
    assert ask(server, pieces=pieces).status == "tool_calls"


def test_empty_arguments_are_an_empty_object_both_ways(server, pieces):
    server.script(calls(("clock", "")), "ok")
    result = ask(server, pieces=pieces)
    assert result.calls[0][2:4] == ({}, "")
    ask(server, messages=after(result, "noon"))
    assert server.bodies[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("text", ['{"a": ', '{"a": NaN}', '{"a": 1e999}', '{"a":' * 300])
def test_arguments_that_are_not_json_are_a_fault(server, text):
    server.script(calls(("a", text)))
    [made] = ask(server).calls
    assert made.args == {} and made.fault.startswith("the arguments are not valid JSON")


def test_arguments_cut_by_the_token_limit_are_never_run(server, pieces):
    server.script(say(calls=[("a", '{"city": "Os')], finish="length"))
    assert ask(server, pieces=pieces)[:4] == ("stop", "", (), "length")


def test_reasoning_is_never_the_answer(server):
    server.script(whole("length", content=None, reasoning_content="Let me think"))
    assert ask(server)[:4] == ("stop", "", (), "length")


def test_a_refusal_is_no_final_answer(server):
    server.script(whole(content=None, refusal="I cannot."))
    assert ask(server)[:4] == ("stop", "I cannot.", (), "refusal")


def test_a_finish_reason_that_means_failure(server):
    server.respond = lambda body: whole("insufficient_system_resource", content="half")
    assert str(refused(server)).endswith("insufficient_system_resource")


@pytest.mark.parametrize(("code", "attempts"), [(400, 1), (502, 3), ("502", 3), (None, 1)])
def test_an_error_under_status_200(server, pieces, code, attempts):
    server.respond = lambda body: raw({"error": {"message": "upstream failed", "code": code}})
    error = refused(server, pieces=pieces)
    assert (error.kind, len(server.requests)) == ("provider", attempts)
    assert str(error).endswith("reported an error: upstream failed")


def test_line_separators_inside_a_streamed_string_are_kept(server):
    event = 'data: {"choices":[{"delta":{"content":"a\u2028b\x85c"},"finish_reason":"stop"}]}\n\n'
    server.script(chunked(event))
    assert ask(server, pieces=[]).text == "a\u2028b\x85c"


def test_a_stream_with_no_ending_is_an_error(server):
    server.script(events(delta(content="The answer is")))
    assert "ended its stream before the reply did" in str(refused(server, pieces=[]))


@pytest.mark.parametrize(
    "event", ['data: {"object":"error","message":"Full"}', 'error: {"message":"Full"}']
)
def test_other_spellings_of_an_error_event(server, event):
    server.script(chunked(f"{event}\n\n", "data: [DONE]\n\n"))
    assert str(refused(server, pieces=[])).endswith("reported an error: Full")


def test_an_end_marker_alone_is_no_answer(server):
    server.respond = lambda body: events("[DONE]")
    assert "ended its stream before the reply did" in str(refused(server, pieces=[]))


def test_a_server_that_ignores_the_stream_flag(server):
    server.script(whole(content="all at once"))
    ask(server, pieces=(pieces := []))
    assert pieces == ["all at once"]


def test_a_spent_quota_fails_at_once(server):
    server.script(failure(429, "Check your plan", code="insufficient_quota"))
    assert (refused(server).kind, len(server.requests)) == ("rate_limit", 1)


def test_a_refused_token_limit_is_renamed_and_a_refused_temperature_dropped(server, capsys):
    server.script(
        failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        failure(400, "Only the default (1) value is supported.", param="temperature"),
        "ok",
    )
    assert ask(server, model="thinker", max_tokens=9, temperature=0.2).text == "ok"
    assert set(server.bodies[2]) == {"model", "messages", "max_completion_tokens"}
    assert capsys.readouterr().err == "warning: thinker refuses temperature, so it is left out\n"


def test_the_limit_is_renamed_only_once(server):
    server.respond = lambda body: failure(400, "no max_tokens or max_completion_tokens here")
    assert (refused(server, max_tokens=9).kind, len(server.requests)) == ("request", 2)


def test_a_value_out_of_range_is_reported_and_not_dropped(server):
    server.script(failure(400, "temperature must be at most 2"))
    assert "at most 2" in str(refused(server, temperature=7))


def test_json_mode_gets_the_word_that_it_demands(server):
    server.script(failure(400, "'messages' must contain the word 'json' in some form"), "{}")
    ask(server, response_format={"type": "json_object"})
    assert "JSON" in server.bodies[1]["messages"][0]["content"]


def test_reasoning_and_signatures_go_back_as_received(server, pieces):
    extra = {"google": {"thought_signature": "c2ln"}}
    entry = {"id": "1", "function": {"name": "a", "arguments": "{}"}, "extra_content": extra}
    thoughts = [delta(reasoning_content=piece) for piece in ("Think", "ing.")]
    streamed = events(*thoughts, delta("tool_calls", tool_calls=[entry]))
    at_once = whole("tool_calls", reasoning_content="Thinking.", tool_calls=[entry])
    server.script(at_once if pieces is None else streamed, "ok")
    ask(server, messages=after(ask(server, pieces=pieces), "done"))
    sent = server.bodies[1]["messages"][1]
    assert sent["reasoning_content"] == "Thinking."
    assert sent["tool_calls"][0]["extra_content"] == extra


def test_tools_that_need_reasoning_off(server, capsys):
    server.script(failure(400, "Use /v1/responses.", param="reasoning_effort"), call("clock"))
    assert ask(server, model="deep", tools=[Tool("clock")]).status == "tool_calls"
    assert server.bodies[1]["reasoning_effort"] == "none"
    assert "reasoning off" in capsys.readouterr().err
