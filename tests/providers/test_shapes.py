"""How each wire asks for a shape, and what it does when a server refuses."""

import json

import pytest

from leia_runtime.host.protocol import Message, ProviderConfig, Request, Tool
from leia_runtime.providers.factory import provider_for
from leia_runtime.providers.shaping import asking
from leia_runtime.providers.shaping.plan import plan_for
from model_server import failure
from wires import (
    QUESTION,
    WEATHER,
    after,
    ask,
    every_wire,
    gemini,
    openai,
    record,
    refused,
    schema_in,
    system_in,
)

JSON_MODE = {"type": "json_object"}
KINDS = {"type": "string", "enum": ["pub", "café"], "description": "What it\n calls itself"}
PLACE = record(["kind", "name"], near="string", kind=KINDS, name="string")
PLACES = {"type": "array", "items": PLACE}


@pytest.fixture(autouse=True)
def nothing_refused_yet():
    asking._refusals.clear()
    yield
    asking._refusals.clear()


def body_for(protocol, url="", **fields):
    """What a service would be sent, with no request made."""
    provider = provider_for(ProviderConfig("m", protocol, url, "key", "any"))
    plan = plan_for(Request(messages=[QUESTION], **fields), provider.server)
    return provider.body(plan.request, "any", plan.line)


@every_wire
def test_a_schema_is_enforced_in_its_written_order_and_told_in_one_line(server, wire):
    server.script(wire.reply(["{}"]))
    messages = [Message("system", "Be brief."), QUESTION]
    ask(server, wire.name, messages=messages, output_shape=PLACE, response_format=JSON_MODE)
    [body] = server.bodies
    schema = schema_in(body)
    assert list(schema["properties"]) == ["near", "kind", "name"]
    assert schema.get("propertyOrdering", schema["required"]) == ["near", "kind", "name"]
    assert schema["properties"]["kind"]["enum"] == ["pub", "café"]
    # The local servers ignore a schema on these protocols, so there the line has to say all.
    start, kind = "Reply in JSON", "string"
    if wire.name in ("anthropic", "openai_responses"):
        start, kind = "Reply in JSON and nothing else,", '"pub" or "café"'
    fields = f"near (string or null), kind ({kind}: What it calls itself), name (string)"
    assert system_in(body) == f"Be brief.\n{start} with these fields: {fields}."


@every_wire
def test_an_example_is_shown_and_its_keys_are_enforced(server, wire):
    server.script(wire.reply(["{}"]))
    ask(server, wire.name, output_shape={"label": "<name>", "a": [1]})
    [body] = server.bodies
    assert system_in(body).endswith('like this example: {"label":"<name>","a":[1]}')
    schema = schema_in(body)
    assert (schema["required"], schema["additionalProperties"]) == (["label", "a"], False)
    assert schema["properties"]["a"] == {"type": "array", "items": {"type": "number"}}


@every_wire
def test_an_example_in_the_prompt_is_not_said_twice_or_taken_for_a_schema(server, wire):
    server.script(wire.reply(["{}"]))
    ask(server, wire.name, output_shape={"type": "array"}, shape_in_prompt=True)
    [body] = server.bodies
    assert system_in(body) == "" and schema_in(body)["properties"] == {"type": {"type": "string"}}


@every_wire
def test_a_list_comes_back_as_a_list_without_the_nulls_that_were_asked_for(server, wire, pieces):
    def answer(body):
        schema, place = schema_in(body), {"kind": "pub", "name": "Mill"}
        items = schema.get("properties", {}).get("items", schema)["items"]
        data = [{"near": None} | place if "near" in items["required"] else place]
        return wire.reply(list(json.dumps({"items": data} if "properties" in schema else data)))

    server.respond = answer
    result = ask(server, wire.name, output_shape=PLACES, pieces=pieces)
    assert json.loads(result.text) == [{"kind": "pub", "name": "Mill"}]
    assert pieces is None or ("".join(pieces) == result.text and len(pieces) > 10)
    is_wrapped = schema_in(server.bodies[0])["type"] == "object"
    assert is_wrapped == (wire.name in ("openai", "openai_responses", "anthropic"))


@pytest.mark.parametrize(
    ("reply", "restored"),
    [
        ('[{"name": "a"}]', None),
        ("No places.", None),
        ("[{name: 'a, \"near\": null}'}]", None),
        ('[{"name": "{\\"near\\": null}", "kind": null, "other": null}]', None),
        ('[{"near": nullable}]', None),
        ('{"items": [{"name": "a", "near": null}]}', '[{"name": "a"}]'),
        ('{"items": [{"near": null}, {"n": 1.10}]}', '[{}, {"n": 1.10}]'),
        ('<think>{"items": [</think>{"items": []}', "[]"),
        ('```json\n{"items":[]}\n```', "```json\n[]\n```"),
        ('{"items": [{"name": "a", "near": nu', '[{"name": "a", "near": nu'),
        ('{"ite', None),
    ],
)
def test_only_what_the_rewriting_added_is_taken_out(server, pieces, reply, restored):
    server.script(openai(list(reply)))
    result = ask(server, output_shape=PLACES, pieces=pieces)
    assert result.text == (restored or reply)
    assert pieces is None or "".join(pieces) == result.text


def test_a_union_is_wrapped_under_a_key_that_no_branch_has(server):
    server.script('{"value": 1}', '{"value_": {"value": 1}}')
    shape = {"oneOf": [record(value="number"), record(error="string")]}
    assert [ask(server, output_shape=shape).text for _ in "ab"] == ['{"value": 1}'] * 2
    assert schema_in(server.bodies[0])["required"] == ["value_"]


def test_a_null_that_the_shape_allows_is_kept(server):
    server.script(reply := '{"a": null}')
    shape = record([], a={"type": ["string", "null"]}, b="string")
    assert ask(server, output_shape=shape).text == reply


def test_a_free_form_object_is_not_sent_as_one_that_must_be_empty():
    shape = record(meta={"type": "object", "properties": {}, "additionalProperties": False})
    sent = body_for("openai", output_shape=shape)["response_format"]["json_schema"]
    assert sent["strict"] is False
    assert sent["schema"]["properties"]["meta"]["additionalProperties"] is True
    body = body_for("anthropic", output_shape=shape)
    assert "output_config" not in body and "meta ({any keys (any value)})" in body["system"]


@pytest.mark.parametrize(
    ("protocol", "url", "both", "lists_values"),
    [
        ("openai", "", True, False),
        ("openai", "https://ours.openai.azure.com/openai/v1", True, False),
        ("anthropic", "", True, False),
        ("gemini", "", True, False),
        ("openai", "https://models.example.com/v1", False, True),
        ("openai", "http://gpu-box:8000/v1", False, False),
        ("openai", "http://192.168.1.9:8000/v1", False, False),
    ],
)
def test_what_each_service_is_trusted_with(protocol, url, both, lists_values):
    assert ('"pub"' in system_in(body_for(protocol, url, output_shape=PLACE))) == lists_values
    body = body_for(protocol, url, output_shape=PLACE, tools=[WEATHER])
    assert body["tools"] and (schema_in(body) is not None) == both
    assert bool(system_in(body)) == both
    assert both or '"pub"' in body["messages"][0]["content"]


def test_a_programs_own_format_is_kept(server):
    server.script("{}", "{}")
    ask(server, output_shape=PLACE, response_format={"type": "text"})
    named = {"name": "my ticket.v2", "strict": True, "schema": PLACE}
    ask(server, tools=[WEATHER], response_format={"type": "json_schema", "json_schema": named})
    unenforced, enforced = server.bodies
    assert unenforced["response_format"] == {"type": "text"} and '"pub"' in system_in(unenforced)
    assert enforced["response_format"]["json_schema"]["name"] == "my_ticket_v2"
    assert system_in(enforced) == ""


@every_wire
def test_a_model_that_refuses_schemas_is_shown_the_shape_in_full_from_then_on(server, wire, capsys):
    refusal = failure(400, "This response_format type is unavailable now")
    server.respond = lambda body: refusal if schema_in(body) else wire.reply(["{}"])
    for shape in PLACE, record(n="number"):
        assert ask(server, wire.name, output_shape=shape).text == "{}"
    ask(server, wire.name, model="other", output_shape=PLACE)
    assert [bool(schema_in(body)) for body in server.bodies] == [True, False, False, True, False]
    assert json.loads(system_in(server.bodies[1]).partition("JSON Schema: ")[2]) == PLACE
    assert capsys.readouterr().err.count("warning: small refuses schemas") == 1


def test_json_mode_stands_in_for_a_schema_unless_it_is_refused_too(server):
    refusal = failure(422, "response_format: extra fields not permitted")
    server.respond = lambda body: refusal if "response_format" in body else "{}"
    for _ in range(2):
        ask(server, output_shape=PLACE)
    formats = [body.get("response_format", {}).get("type") for body in server.bodies]
    assert formats == ["json_schema", "json_object", None, None]


def test_one_refused_schema_does_not_stop_others_being_enforced(server):
    server.script(failure(400, "The compiled grammar is too large"), "{}", "{}", "{}")
    for shape in PLACE, PLACE, record(n="number"):
        ask(server, output_shape=shape)
    assert [bool(schema_in(body)) for body in server.bodies] == [True, False, False, True]


def test_a_schema_that_is_refused_beside_tools_is_still_sent_with_the_repair(server):
    message = "Function calling with a response mime type: 'application/json' is unsupported"
    server.script(failure(400, message), *[gemini(["{}"])] * 3)
    for must_answer in False, False, True:
        ask(server, "gemini", output_shape=PLACE, tools=[WEATHER], must_answer=must_answer)
    sent = [("generationConfig" in body, "tools" in body) for body in server.bodies]
    assert sent == [(True, True), (False, True), (False, True), (True, False)]


def test_another_failure_is_not_taken_for_a_refusal(server):
    server.script(failure(400, "No such model"), failure(400, "Bad schema"), failure(401), "{}")
    assert "No such model" in str(refused(server, output_shape=PLACE))
    assert refused(server, output_shape=PLACE).kind == "auth"
    ask(server, output_shape=PLACE)
    assert len(server.bodies) == 4 and schema_in(server.bodies[3])


@every_wire
def test_a_tool_whose_name_vendors_refuse_is_renamed_on_the_wire_alone(server, wire):
    tools = [Tool("docs.search v2"), Tool("docs_search_v2"), Tool("2" * 70)]
    server.script(wire.reply([""], [("docs_search_v2_2", {})]), wire.reply(["ok"]))
    result = ask(server, wire.name, tools=tools, force_tool="docs.search v2")
    assert [call.tool for call in result.calls] == ["docs.search v2"]
    ask(server, wire.name, tools=tools, messages=after(result, "found"))
    assert "docs.search" not in json.dumps(server.bodies)
    assert f'"_{"2" * 63}"' in json.dumps(server.bodies[1])


def test_a_tools_schema_changes_only_where_it_would_be_refused():
    def sent(schema):
        [tool] = body_for("openai", tools=[Tool("t", schema=schema)])["tools"]
        return tool["function"]["parameters"]

    usual = record(["a"], a={"type": "integer", "default": 1}, pattern={"type": ["string", "null"]})
    assert sent(usual) == usual
    code = {"type": "string", "pattern": "(?=x)", "maxLength": 5000}
    free = {"type": "object", "additionalProperties": False}
    fields = sent(record(tags="array", code=code, meta=free))["properties"]
    assert "items" in fields["tags"] and fields["meta"] == {"type": "object"}
    assert fields["code"] == {"type": "string", "description": "(pattern: (?=x), maxLength: 5000)"}
    either = {"oneOf": [record(id="string", a="number"), record(id="string", b="number")]}
    assert sent(either) == record(["id"], id="string", a="number", b="number")


def test_a_repair_tells_the_values_that_a_gateway_did_not_enforce(leia, model_server):
    model_server.script("It is urgent.", '{"level": "P1"}')
    source = 'print(llm.run_agent({user: "q", output: shape {level: llm.enum("P1", "P2")}}).text)'
    assert leia(source) == '{"level": "P1"}\n'
    assert ['"P1" or "P2"' in system_in(body) for body in model_server.bodies] == [False, True]


def test_a_tools_decimal_has_its_bounds_in_words(leia, model_server):
    model_server.script("done")
    leia("""
        pay := tool { name: "pay", params: {sum: {type: "decimal", minimum: 0}}, fn: print }
        llm.run_agent({user: "q", tools: [pay]})
    """)
    [tool] = model_server.bodies[0]["tools"]
    assert tool["function"]["parameters"]["properties"] == {
        "sum": {"type": "string", "description": "(format: decimal, minimum: 0)"}
    }
