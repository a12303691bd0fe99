"""What is particular to Anthropic, Ollama and Gemini."""

import pytest

from leia_runtime.host.protocol import Message
from leia_runtime.providers.ollama import ollama_url
from model_server import chunked, events, raw
from wires import (
    KEY,
    QUESTION,
    WEATHER,
    after,
    anthropic,
    anthropic_block,
    anthropic_reply,
    ask,
    gemini,
    gemini_reply,
    ollama,
    refused,
)

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
BY_SCHEMA = {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}}
SETTINGS = {"max_tokens": 9, "temperature": 0.5, "stop": ["END"], "response_format": BY_SCHEMA}
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


@pytest.mark.parametrize("base", ["", "/v1", "/v1/messages/"])
def test_anthropic_request(server, base):
    server.script(anthropic(["{}"]))
    messages = [Message("system", "One."), QUESTION, Message("system", "Two.")]
    fields = SETTINGS | {"metadata": {"user_id": "u", "ticket": "7"}, "force_tool": "weather"}
    ask(server, "anthropic", path=base, messages=messages, tools=[WEATHER], **fields)
    [(_, path, headers, body)] = server.requests
    assert (path, headers["anthropic-version"]) == ("/v1/messages", "2023-06-01")
    assert headers["x-api-key"] == KEY
    [asked] = body["messages"]
    assert (body["system"], asked["role"]) == ("One.\nTwo.", "user")
    assert asked["content"].startswith(QUESTION.text) and "minimum 1" in asked["content"]
    assert body["tools"][0]["input_schema"]["required"] == ["city"]
    assert body["tool_choice"] == {"type": "tool", "name": "weather"}
    assert (body["stop_sequences"], body["metadata"]) == (["END"], {"user_id": "u"})
    assert body["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {"n": {"type": "integer", "description": "(minimum: 1)"}},
        "additionalProperties": False,
    }


def test_anthropic_has_no_json_mode_so_it_is_asked_in_words(server):
    server.script(anthropic(["{}"]))
    ask(server, "anthropic", response_format={"type": "json_object"})
    assert "JSON" in server.bodies[0]["system"] and server.bodies[0]["max_tokens"] == 20_000


def test_anthropic_blocks_go_back_unedited_and_results_together(server, pieces):
    thinking = {"type": "thinking", "thinking": "Two cities.", "signature": "c2ln"}
    hidden = {"type": "redacted_thinking", "data": "eHl6"}
    uses = [{"type": "tool_use", "id": name, "name": "weather", "input": {}} for name in "ab"]
    thoughts = [("thinking_delta", "thinking", piece) for piece in ("Two ", "cities.")]
    start = {"type": "thinking", "thinking": ""}
    stream = [*anthropic_block(0, start, *thoughts, ("signature_delta", "signature", "c2ln"))]
    for index, block in enumerate([uses[0], hidden, uses[1]], 1):
        stream += anthropic_block(index, block)
    blocks = [thinking, uses[0], hidden, uses[1]]
    server.script(anthropic_reply(blocks, stream, "tool_use"), anthropic(["ok"]))
    result = ask(server, "anthropic", pieces=pieces)
    assert result.text == ""
    ask(server, "anthropic", messages=after(result, {"c": 3}, ValueError("unknown")))
    _, assistant, user = server.bodies[1]["messages"]
    assert assistant == {"role": "assistant", "content": blocks}
    assert user["content"] == [
        {"type": "tool_result", "tool_use_id": "a", "content": '{"c":3}'},
        {"type": "tool_result", "tool_use_id": "b", "content": "unknown", "is_error": True},
    ]


def test_an_error_event_is_retried_if_nothing_was_delivered(server):
    server.script(events({"type": "message_start", "message": {}}, OVERLOADED), anthropic(["ok"]))
    ask(server, "anthropic", pieces=(pieces := []))
    assert pieces == ["ok"]


def test_an_error_event_after_delivered_text_fails(server):
    begun = anthropic_block(0, {"type": "text", "text": ""}, ("text_delta", "text", "Once"))
    server.script(events(*begun, OVERLOADED), anthropic(["again"]))
    error = refused(server, "anthropic", pieces=(pieces := []))
    assert (pieces, len(server.requests)) == (["Once"], 1) and str(error).endswith("Overloaded")


def test_ollama_request(server):
    server.script(ollama([], [("weather", {"city": "Oslo"}), ("clock", {})]), ollama(["ok"]))
    ask(server, "ollama", messages=after(ask(server, "ollama"), "cold", 12), **SETTINGS)
    _, path, _, body = server.requests[1]
    assert (path, body["stream"], body["truncate"]) == ("/api/chat", False, False)
    assert body["options"] == {"temperature": 0.5, "num_predict": 9, "stop": ["END"]}
    assert body["format"] == SCHEMA | {"additionalProperties": False}
    _, assistant, *results = body["messages"]
    arguments = [entry["function"]["arguments"] for entry in assistant["tool_calls"]]
    assert arguments == [{"city": "Oslo"}, {}]
    assert [(m["tool_name"], m["content"]) for m in results] == [
        ("weather", "cold"),
        ("clock", "12"),
    ]


def test_ollama_errors_are_plain_strings(server):
    server.script(raw({"error": "no such model"}, 404), chunked('{"error": "out of memory"}\n'))
    assert str(refused(server, "ollama")) == "ollama llm status 404: no such model"
    assert str(refused(server, "ollama", pieces=[])).endswith("error: out of memory")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("box", "http://box:11434"),
        ("box:80/llm", "http://box:80/llm"),
        (":9", "http://127.0.0.1:9"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box", "https://box"),
    ],
)
def test_ollama_host(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert ollama_url() == url


def test_gemini_request(server):
    server.script(gemini(["{}"]))
    ask(server, "gemini", pieces=[], tools=[WEATHER], force_tool="weather", **SETTINGS)
    [(_, path, headers, body)] = server.requests
    assert path == "/v1beta/models/small:streamGenerateContent?alt=sse"
    assert headers["x-goog-api-key"] == KEY and "authorization" not in headers
    assert body["contents"] == [{"role": "user", "parts": [{"text": QUESTION.text}]}]
    assert body["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"]["type"] == "object"
    assert body["toolConfig"]["functionCallingConfig"]["allowedFunctionNames"] == ["weather"]
    assert body["generationConfig"] == {
        "temperature": 0.5,
        "maxOutputTokens": 9,
        "stopSequences": ["END"],
        "responseMimeType": "application/json",
        "responseJsonSchema": SCHEMA | {"additionalProperties": False},
    }


def test_a_model_name_cannot_change_the_path(server):
    server.script(gemini(["ok"]))
    ask(server, "gemini", model="../a b?x#\r\né")
    name = "..%2Fa%20b%3Fx%23%0D%0A%C3%A9"
    assert server.requests[0].path == f"/v1beta/models/{name}:generateContent"


def test_gemini_parts_go_back_unchanged(server, pieces):
    parts = [
        {"text": "Hmm.", "thought": True},
        {"functionCall": {"id": "g1", "name": "weather", "args": {}}, "thoughtSignature": "c2ln"},
        {"functionCall": {"name": "clock", "args": {}}},
    ]
    server.script(gemini_reply(parts), gemini(["ok"]))
    result = ask(server, "gemini", pieces=pieces)
    assert result.text == ""
    ask(server, "gemini", messages=after(result, {"c": 3}, ValueError("broken")))
    _, model, user = server.bodies[1]["contents"]
    assert model == {"role": "model", "parts": parts}
    assert [part["functionResponse"] for part in user["parts"]] == [
        {"id": "g1", "name": "weather", "response": {"output": {"c": 3}}},
        {"name": "clock", "response": {"error": "broken"}},
    ]


def test_a_call_that_gemini_did_not_make_takes_the_stand_in_signature(server):
    server.script(anthropic([], [("clock", {})]), gemini(["ok"]))
    ask(server, "gemini", messages=after(ask(server, "anthropic"), 12))
    [part] = server.bodies[1]["contents"][1]["parts"]
    assert part["thoughtSignature"] == "skip_thought_signature_validator"


def test_gemini_failures(server):
    limited = {"error": {"message": "Slow down", "details": [{"retryDelay": "300.2s"}]}}
    blocked = {"promptFeedback": {"blockReason": "SAFETY"}}
    server.script(gemini_reply([], "RECITATION"), raw(blocked), raw(limited, 429))
    assert str(refused(server, "gemini")).endswith("could not finish its reply: RECITATION")
    assert str(refused(server, "gemini")).endswith("blocked the prompt: SAFETY")
    assert "asks for a wait of 300 s" in str(refused(server, "gemini"))
