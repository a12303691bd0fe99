"""What we send, against the request types of the vendors' own SDKs."""

import copy

import pytest

from leia_runtime.host.protocol import Message, Tool, ToolCall
from leia_runtime.values.file import File
from model_server import raw
from vendor_types import faults, request_type
from wires import (
    QUESTION,
    WEATHER,
    after,
    anthropic_reply,
    ask,
    every_wire,
    gemini_reply,
    record,
    responses_call,
    responses_message,
    responses_reply,
)

IMAGE, PDF = File(b"\x89PNG\r\n\x1a\n and so on"), File(b"%PDF-1.4 and so on")
CALLS = [("weather", {"city": "Oslo"}), ("forecast", {"days": 2})]
TOOLS = [WEATHER, Tool("forecast", schema=record(days={"type": "integer", "description": "Ahead"}))]
SHAPE = record(["sky"], sky={"type": "string", "enum": ["clear", "grey"]}, wind="number")
# The values under these keys are the program's own data or JSON Schema, so any key is right.
FREE_FORM = {"args", "arguments", "response", "metadata", "properties", "input_schema"}
FREE_FORM |= {"schema", "parameters", "parametersJsonSchema", "responseJsonSchema"}


def send_text(server, wire):
    messages = [Message("system", "Be brief."), QUESTION, Message("assistant", "Cold."), QUESTION]
    settings = {"temperature": 0.2, "top_p": 0.9, "max_tokens": 50, "metadata": {"user_id": "u1"}}
    for pieces in None, []:
        ask(server, wire.name, pieces=pieces, messages=messages, stop=["END"], **settings)
    ask(server, wire.name, messages=messages, cache=True)


def send_tools(server, wire):
    server.script(wire.reply(["Checking."], CALLS))
    history = after(ask(server, wire.name, tools=TOOLS), {"degrees": 3}, ValueError("too far"))
    for forced in "", "auto", "any", "none", "weather":
        ask(server, wire.name, messages=history, tools=TOOLS, force_tool=forced)


def send_files(server, wire):
    files = [IMAGE] if wire.name == "ollama" else [IMAGE, PDF]
    call = Message("assistant", "Scanning.", ToolCall("call_1", "scan", {}))
    result = Message("tool", tool_use_id="call_1", parts=["Scanned.", *files])
    ask(server, wire.name, messages=[Message("user", parts=["Read.", *files]), call, result])
    assert "iVBORw0KGg" in str(server.bodies)


def send_schemas(server, wire):
    given = {"type": "json_schema", "json_schema": {"name": "sky", "schema": SHAPE, "strict": True}}
    for wanted in given, {"type": "json_object"}:
        ask(server, wire.name, response_format=wanted)
    for shape in SHAPE, {"type": "array", "items": SHAPE}, {"sky": "a word"}:
        ask(server, wire.name, output_shape=shape, reasoning="low")
    ask(server, wire.name, output_shape=SHAPE, tools=TOOLS, must_answer=True)


def thoughtful_call(protocol):
    """A reply that reasons and then calls a tool. OpenAI's chat protocol shows no reasoning."""
    name, arguments = CALLS[0]
    if protocol == "openai_responses":
        thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"}
        said = responses_message("Checking.", phase="commentary")
        return responses_reply([thought, said, responses_call(name, arguments)])
    if protocol == "anthropic":
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
        use = {"type": "tool_use", "id": "toolu_1", "name": name, "input": arguments}
        return anthropic_reply([thought, use], [], "tool_use")
    if protocol == "gemini":
        use = {"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "c2ln"}
        return gemini_reply([{"text": "Hm.", "thought": True}, use])
    calls = [{"function": {"name": name, "arguments": arguments}}]
    return raw({"message": {"thinking": "c2ln", "tool_calls": calls}, "done": True})


def send_reasoning(server, wire):
    ask(server, wire.name)
    for effort in "none", "low", "high":
        ask(server, wire.name, reasoning=effort)
    assert server.bodies[0] != server.bodies[2] != server.bodies[3]
    if wire.name != "openai":
        server.script(thoughtful_call(wire.name))
        history = after(ask(server, wire.name, tools=TOOLS, reasoning="low"), "cold")
        ask(server, wire.name, messages=history, tools=TOOLS, reasoning="low")
        assert "c2ln" in str(server.bodies[-1])


@pytest.fixture(params=[send_text, send_tools, send_files, send_schemas, send_reasoning])
def bodies(request, server, wire):
    server.respond = lambda body: wire.reply(["{}"])
    request.param(server, wire)
    return server.bodies


def faults_in(protocol, body):
    return faults(request_type(protocol, bool(body.get("stream"))), body)


@every_wire
def test_our_requests_are_of_the_sdks_type(wire, bodies):
    assert bodies and [fault for body in bodies for fault in faults_in(wire.name, body)] == []


def key_paths(data, path=()):
    members = data.items() if type(data) is dict else enumerate(data) if type(data) is list else ()
    for key, value in members:
        if type(key) is str:
            yield *path, key
        # Anthropic's `input` is a call's arguments, and Ollama's `format` is a schema.
        is_free = key in FREE_FORM or (key, bool(path)) in [("input", True), ("format", False)]
        if not is_free:
            yield from key_paths(value, (*path, key))


@every_wire
def test_the_check_fails_if_any_one_key_is_misspelt(wire, bodies):
    places = {path: each for each in bodies for path in key_paths(each)}
    for path, body in places.items():
        holder = spoiled = copy.deepcopy(body)
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1] + "x"] = holder.pop(path[-1])
        assert faults_in(wire.name, spoiled), path


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"reasoning": {"effort": "lo"}}, "body.reasoning.effort cannot be 'lo'"),
        ({"max_output_tokens": "9"}, "body.max_output_tokens cannot be '9'"),
        ({"max_tokens": 9}, "body.max_tokens is unknown"),
        ({"text": {"format": {"type": "json_schema", "schema": {}}}}, ".format.name is missing"),
    ],
)
def test_the_check_names_a_wrong_value_and_an_unknown_or_missing_key(change, fault):
    [found] = faults_in("openai_responses", {"model": "m", "input": "hi"} | change)
    assert found.endswith(fault)
