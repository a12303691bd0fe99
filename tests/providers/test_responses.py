"""OpenAI's Responses protocol."""

import pytest

from leia_runtime.host.protocol import Message, Tool, ToolCall
from model_server import events, failure, raw
from wires import (
    QUESTION,
    WEATHER,
    after,
    ask,
    openai,
    openai_responses,
    record,
    refused,
    responses_call,
    responses_message,
    responses_reply,
)

WIRE = "openai_responses"
THOUGHT = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "I need the weather."}],
    "encrypted_content": "gAAAA",
}
PROGRESS = responses_message("Looking it up.", "msg_0", phase="commentary")
CALLS = [responses_call("weather", {"city": city}, n) for n, city in enumerate(["Oslo", "Rome"], 1)]


def sent_call(number, city, **fields):
    named = {"type": "function_call", "call_id": f"call_{number}", "name": "weather"}
    return named | {"arguments": f'{{"city":"{city}"}}'} | fields


def follow_up(server, history):
    server.script(openai_responses(["ok"]))
    ask(server, WIRE, messages=history)
    return server.bodies[-1]["input"][1:]


def test_a_request_stores_nothing_and_its_tools_are_not_strict(server):
    server.script(openai_responses(["ok"]))
    messages = [Message("system", "Be brief."), QUESTION]
    settings = {"force_tool": "weather", "max_tokens": 99, "reasoning": "low"}
    ask(server, WIRE, messages=messages, tools=[WEATHER], **settings)
    assert server.requests[0].path == "/v1/responses"
    declared = {"type": "function", "name": "weather", "description": WEATHER.description}
    assert server.bodies[0] == {
        "model": "small",
        "input": [{"type": "message", "role": m.role, "content": m.text} for m in messages],
        "store": False,
        "tools": [declared | {"parameters": record(city="string"), "strict": False}],
        "tool_choice": {"type": "function", "name": "weather"},
        "include": ["reasoning.encrypted_content"],
        "reasoning": {"effort": "low"},
        "max_output_tokens": 99,
    }


def test_the_text_is_cut_at_a_stop_sequence_which_the_server_never_sees(server, pieces):
    server.script(openai_responses(["Cold. E", "ND And wet."]))
    assert ask(server, WIRE, pieces=pieces, stop=["END"]).text == "Cold. "
    assert "END" not in str(server.bodies) and (pieces is None or "".join(pieces) == "Cold. ")


def test_reasoning_and_commentary_go_back_in_order_but_are_no_part_of_the_text(server, pieces):
    items = [THOUGHT, PROGRESS, CALLS[0], {"type": "new_kind"}, CALLS[1], THOUGHT | {"id": "rs_2"}]
    server.script(responses_reply(items, [("msg_0", "Looking it up.")]))
    result = ask(server, WIRE, pieces=pieces)
    assert result.text == "" and not pieces
    assert follow_up(server, after(result, "cold", ValueError("no such city"))) == [
        *(THOUGHT, PROGRESS, sent_call(1, "Oslo", id="fc_1"), sent_call(2, "Rome", id="fc_2")),
        {"type": "function_call_output", "call_id": "call_1", "output": '"cold"'},
        {"type": "function_call_output", "call_id": "call_2", "output": "no such city"},
    ]


def test_no_id_goes_back_without_the_reasoning_that_it_is_tied_to(server):
    unsealed = THOUGHT | {"encrypted_content": None}
    server.script(responses_reply([unsealed, PROGRESS, CALLS[0]]))
    said = {"type": "message", "role": "assistant", "content": "Looking it up."}
    sent = follow_up(server, after(ask(server, WIRE), "cold"))
    assert sent[:2] == [said | {"phase": "commentary"}, sent_call(1, "Oslo")]

    server.script(responses_reply([THOUGHT, *CALLS]))
    without_the_first = after(ask(server, WIRE), "cold", "warm")[3:]
    assert follow_up(server, [QUESTION, *without_the_first])[0] == sent_call(2, "Rome")


def test_a_call_is_sent_as_the_history_has_it(server):
    server.script(responses_reply([THOUGHT, CALLS[0]]))
    result = ask(server, WIRE)
    edited = result._replace(calls=[result.calls[0]._replace(args={"city": "Bern"})])
    assert follow_up(server, after(edited, "mild"))[1] == sent_call(1, "Bern", id="fc_1")
    by_hand = Message("assistant", "Checking.", ToolCall("call_1", "weather", {"city": "Oslo"}))
    said, call = follow_up(server, [QUESTION, by_hand])
    assert (said["content"], call) == ("Checking.", sent_call(1, "Oslo"))


def test_reasoning_does_not_go_to_the_chat_protocol(server):
    server.script(responses_reply([THOUGHT, CALLS[0]]), openai(["ok"]))
    ask(server, messages=after(ask(server, WIRE), "cold"))
    assert "gAAAA" not in str(server.bodies[1])


def test_usage_has_its_details(server, pieces):
    usage = {"input_tokens": 10, "output_tokens": 5}
    usage["input_tokens_details"] = {"cached_tokens": 6, "cache_write_tokens": 2}
    usage["output_tokens_details"] = {"reasoning_tokens": 4}
    server.script(responses_reply([responses_message("ok")], usage=usage))
    result = ask(server, WIRE, pieces=pieces)
    used = result.usage
    assert (used.cached_tokens, used.cache_write_tokens, used.reasoning_tokens) == (6, 2, 4)
    assert result.text == "ok" and pieces in (None, ["ok"])


START = [responses_message("It is"), CALLS[0]]
REFUSAL = responses_message("", content=[{"type": "refusal", "refusal": "I cannot."}])


@pytest.mark.parametrize(
    ("reply", "limit", "reason"),
    [
        *(
            (responses_reply(START, status="incomplete", incomplete_details={"reason": r}), 0, r)
            for r in ("content_filter", "steered", "one_not_yet_known")
        ),
        (responses_reply(START, status="incomplete"), 0, "incomplete"),
        (responses_reply([CALLS[0] | {"status": "incomplete"}]), 0, "incomplete"),
        (responses_reply(START), 5, "max_output_tokens"),
        (responses_reply(START, max_output_tokens=5), 0, "max_output_tokens"),
        (responses_reply([REFUSAL]), 0, "refusal"),
        (responses_reply([THOUGHT, PROGRESS]), 0, "commentary"),
    ],
)
def test_no_unfinished_reply_is_a_success(server, pieces, reply, limit, reason):
    server.script(reply)
    result = ask(server, WIRE, pieces=pieces, max_tokens=limit)
    assert (result.status, result.reason, list(result.calls)) == ("stop", reason, [])


def test_a_reply_under_its_limit_is_finished(server):
    server.script(responses_reply([responses_message("ok")]))
    assert ask(server, WIRE, max_tokens=6).status == "final_answer"


@pytest.mark.parametrize("status", ["cancelled", "queued", "in_progress", "failed"])
def test_a_response_that_did_not_run_to_its_end_is_an_error(server, status):
    server.script(raw({"status": status, "output": START}))
    assert str(refused(server, WIRE)).endswith(f"could not finish its reply: {status}")


def test_a_passing_failure_is_retried_and_another_is_reported(server, pieces):
    def failed(code):
        return responses_reply([], status="failed", error={"code": code, "message": "It broke."})

    server.script(failed("server_error"), failed("invalid_prompt"))
    assert str(refused(server, WIRE, pieces=pieces)).endswith("reported an error: It broke.")
    assert len(server.requests) == 2


def test_a_stream_that_reports_an_error_or_just_ends(server):
    text = {"type": "response.output_text.delta", "item_id": "msg_1", "delta": "It is"}
    server.script(events(text, {"type": "error", "code": "x", "message": "It broke."}))
    assert str(refused(server, WIRE, pieces=[])).endswith("It broke.")
    for ending in [], ["[DONE]"]:
        server.script(events(text, *ending))
        assert "before the reply did" in str(refused(server, WIRE, pieces=[]))


def test_a_stream_whose_last_event_lists_no_items(server):
    done = {"type": "response.output_item.done", "item": CALLS[0]}
    server.script(events(done, {"type": "response.completed", "response": {"output": []}}))
    assert [call.tool for call in ask(server, WIRE, pieces=[]).calls] == ["weather"]


def test_a_model_that_does_not_reason_is_asked_again_without_include(server):
    server.script(failure(400, "Encrypted content is not supported.", param="include"))
    server.script(openai_responses(["ok"]))
    assert ask(server, WIRE, tools=[Tool("clock")]).text == "ok"
    assert ["include" in body for body in server.bodies] == [True, False]


def test_the_error_from_a_model_that_needs_this_protocol_says_so(server, capsys):
    advice = '. Use protocol "openai_responses"'
    no_tools = "Function tools with reasoning_effort are not supported. Use /v1/responses."
    always_thinks = "Unsupported value: 'reasoning_effort' does not support 'none'."
    server.script(failure(400, no_tools), failure(400, always_thinks, param="reasoning_effort"))
    message = str(refused(server, model="newest", tools=[WEATHER]))
    assert message.endswith(advice) and "reasoning_effort" not in message
    assert not capsys.readouterr().err

    server.script(failure(400, no_tools))
    assert str(refused(server, model="newest", tools=[WEATHER], reasoning="low")).endswith(advice)
    server.script(failure(404, "This model is only supported in v1/responses."))
    assert str(refused(server)).endswith(f"only supported in v1/responses{advice}")
    server.script(failure(400, no_tools), failure(400, "No such tool"))
    assert advice not in str(refused(server, model="newest", tools=[WEATHER]))
