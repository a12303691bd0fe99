"""Whole programs over each wire."""

import json

from leia_runtime.application.host import Host
from model_server import calls, failure, say
from wires import KEY, every_wire, messages_in, schema_in, system_in

AGENT = """
model {
    default: "m"
    m: {protocol: "%s", base_url: "%s", api_key: "%s", provider_model: "small"}
}
weather := tool {
    name: "weather"
    params: ["city"]
    fn: func(city) {
        print("looked up", city)
        return {degrees: #city}, nil
    }
}
forecaster := agent {
    name: "forecaster"
    params: ["question"]
    tools: [weather]
    output: {warmest: "a city"}
}
result, err := forecaster("Which is warmer?")
print(err && err.message || result.reason != "" && result.reason || result.value.warmest)
"""


def program(server, protocol="openai"):
    return AGENT % (protocol, server.origin, KEY)


@every_wire
def test_an_agent_returns_one_replys_calls_together_and_replays(leia, server, wire, tmp_path):
    both = [("weather", {"city": "Oslo"}), ("weather", {"city": "Lisbon"})]
    server.script(wire.reply(["Checking."], both), wire.reply(['{"warmest": "Lisbon"}']))
    with Host(record=tmp_path / "record.json"):
        printed = leia(program(server, wire.name))
    assert printed == "looked up\tOslo\nlooked up\tLisbon\nLisbon\n"
    sent = messages_in(server.bodies[1])
    if wire.name == "openai_responses":  # Each part of a reply is an item of its own.
        sent = [{"role": "assistant", "items": sent[-5:-2]}]
    [said] = [json.dumps(message) for message in sent if message["role"] in ("assistant", "model")]
    assert all(word in said for word in ("Checking.", "Oslo", "Lisbon"))
    server.close()
    with Host(replay=tmp_path / "record.json"):
        assert leia(program(server, wire.name)) == printed


def test_the_model_hears_of_its_unreadable_arguments(leia, server):
    server.script(calls(("weather", "{city: Oslo}")), '{"warmest": "none"}')
    assert leia(program(server)) == "none\n"
    assert "not valid JSON" in server.bodies[1]["messages"][-1]["content"]


def test_a_call_or_document_cut_by_the_token_limit_is_neither_run_nor_repaired(leia, server):
    server.script(say(calls=[("weather", '{"city": "Os')], finish="length"))
    server.script(say('{"warmest": "Li', finish="length"))
    assert [leia(program(server)), leia(program(server))] == ["length\n", "length\n"]
    assert len(server.requests) == 2


def test_a_script_never_sees_its_key_in_an_error(leia, server):
    server.script(failure(401, f"Incorrect API key: {KEY}"))
    wanted = "openai-compatible llm status 401: Incorrect API key: [redacted]\n"
    assert leia(program(server)) == wanted


@every_wire
def test_an_agent_calls_its_tools_and_its_repair_is_held_to_the_shape(leia, server, wire, tmp_path):
    source = program(server, wire.name).replace("    output:", "    output_retries: 1\n    output:")
    server.script(wire.reply([""], [("weather", {"city": "Oslo"})]), wire.reply(["It is Oslo."]))
    server.script(wire.reply(['{"warmest": "Oslo"}']))
    with Host(record=(path := tmp_path / "record.json")):
        assert leia(source) == "looked up\tOslo\nOslo\n"
    *steps, repair = server.bodies
    beside_tools = wire.name in ("anthropic", "gemini")
    for body in steps:
        told = system_in(body) if wire.name == "gemini" else messages_in(body)[0]["content"]
        assert told.startswith("Which is warmer?") != (wire.name == "gemini")
        assert body["tools"] and told.endswith('{"warmest":"a city"}')
        assert (schema_in(body) is not None) == beside_tools
    assert schema_in(repair)["required"] == ["warmest"]
    forbids_calls = '"none"' in json.dumps(repair).lower()
    assert forbids_calls if wire.name == "gemini" else "tools" not in repair
    recorded = [each["Request"] for each in json.loads(path.read_text())]
    assert all(each["Tools"] and not each["ForceTool"] for each in recorded)
    assert not any(each["ResponseFormat"] for each in recorded)


@every_wire
def test_fields_reach_the_wire_in_their_written_order(leia, server, wire):
    shape = 'llm.schema({why: "string", by: {zone: "string?", area: "int"}, answer: "bool"})'
    source = program(server, wire.name).replace("tools: [weather]", "")
    server.script(wire.reply(['{"why": "", "by": {"area": 1}, "answer": true}']))
    assert leia(source.replace('{warmest: "a city"}', shape)) == "nil\n"
    fields = schema_in(server.bodies[0])["properties"]
    assert [*fields, *fields["by"]["properties"]] == ["why", "by", "answer", "zone", "area"]
