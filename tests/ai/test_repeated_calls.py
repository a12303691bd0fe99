"""What is kept from one call to the next never hides a change."""

import json

from leia_runtime import Host, Result, ScriptedProvider, define_agent
from leia_runtime.providers.shaping.tools import parameters
from leia_runtime.values.convert import from_python


def test_an_output_that_is_changed_in_place(leia, model):
    provider = model({"n": 1}, {"n": 1}, {"n": "one"})
    leia("""
        wanted := llm.schema({n: "int"})
        a := llm.agent("a", func(q) { return {user: q, output: wanted} })
        _, err := a("q")
        assert(err == nil)
        wanted.properties.n.type = "string"
        _, err = a("q")
        assert(err.kind == "validation")
        _, err = a("q")
        assert(err == nil)
    """)
    kinds = [each.output_shape["properties"]["n"]["type"] for each in provider.requests]
    assert kinds == ["integer", "string", "string"]


def test_a_tools_schema_that_is_changed_between_two_of_its_calls(leia, model):
    count = ScriptedProvider.call("count", n=5)
    provider = model(count, count, "Done.")
    leia("""
        schema := {type: "object", properties: {n: {type: "integer", maximum: 9}}}
        lower := func(n) {
            schema.properties.n.maximum = 3
            return n, nil
        }
        count := llm.tool("count", lower, {params: ["n"], schema: schema})
        a := agent { name: "a", tools: [count] }
        a("q")
    """)
    first, second = [each for each in provider.requests[-1].messages if each.role == "tool"]
    assert first.value == 5
    assert "bad arguments for count" in second.error


def test_a_provider_that_edits_its_request_spoils_no_later_one():
    seen = []

    class Editing:
        def turn(self, request, on_text):
            seen.append(json.dumps(request.output_shape))
            request.output_shape["tags"].clear()
            return Result(text='{"tags": []}')

    agent = define_agent(name="a", output=from_python({"tags": ["red"]}))
    with Host(provider=Editing()):
        agent.invoke("q"), agent.invoke("q")
    assert seen == ['{"tags": ["red"]}'] * 2


def test_schemas_that_python_holds_equal_are_sent_as_written():
    class Name(str):
        pass

    for fields in {"a": 1, "b": 0}, {"b": 0, "a": 1}, {"a": True, "b": 0.0}, {"a": Name("x")}:
        properties = {name: {"const": value} for name, value in fields.items()}
        schema = {"type": "object", "properties": properties}
        assert json.dumps(parameters(schema)) == json.dumps(schema)
