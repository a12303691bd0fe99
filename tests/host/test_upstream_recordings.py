"""Recordings that hold what upstream Leia sends and leiac leaves out."""

import json

import pytest

from leia_runtime import Host, ReplayError

JSON_MODE = {"type": "json_object"}
ASKED = {"Role": "user", "Text": "Count them"}
SKU = {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]}
STOCK = 'stock := tool {name: "stock", params: ["sku"], result: {n: 1}, fn: func() {}}\n'


def exchange(text="", calls=(), messages=(ASKED,), **request):
    result = {"Status": "tool_calls" if calls else "final_answer", "Text": text, "Calls": calls}
    return {"Request": {"Messages": messages, **request}, "Result": result}


@pytest.fixture
def replay(leia, tmp_path):
    def run(source, *records):
        path = tmp_path / "upstream.json"
        path.write_text(json.dumps(records))
        with Host(replay=path):
            return leia(source)

    return run


def stock_tool(schema=None):
    return [{"Name": "stock", "Params": ["sku"], "Schema": schema}]


def test_the_schema_that_params_imply_is_no_schema(replay):
    source = STOCK + 'print(turn {user: "Count them", tools: [stock]}.text)'
    assert replay(source, exchange("4", Tools=stock_tool(SKU))) == "4\n"


@pytest.mark.parametrize("schema", [None, SKU])
def test_json_mode_beside_tools_stands_for_an_output(replay, schema):
    source = STOCK + """
        clerk := agent {name: "clerk", tools: [stock], output: {n: 1}}
        print(clerk("Count them").value.n)"""
    record = exchange('{"n": 4}', Tools=stock_tool(schema), ResponseFormat=JSON_MODE)
    assert replay(source, record) == "4\n"


def test_json_mode_stands_for_an_output_that_is_a_list(replay):
    source = 'print(agent {name: "clerk", output: [1]}("Count them").value[2])'
    assert replay(source, exchange("[3, 4]", ResponseFormat=JSON_MODE)) == "4\n"


def test_a_trace_node_in_a_delegated_result_is_passed_over(replay):
    source = """
        clerk := agent {name: "clerk", params: ["job"], output: {n: 1}}
        print(llm.run_agent({user: "Count them", tools: [clerk]}).text)"""
    call = {"ID": "c", "Tool": "clerk", "Args": {"job": "Count them"}}
    value = {"n": 4, "trace": {"type": "agent_tool", "children": [{"type": "agent"}]}}
    answered = [{"Role": "assistant", "ToolCall": call}]
    answered += [{"Role": "tool", "ToolUseID": "c", "Value": value}]
    tools = [{"Name": "clerk", "Params": ["job"]}]
    records = (
        exchange(calls=[call], Tools=tools),
        exchange('{"n": 4}', ResponseFormat=JSON_MODE),
        exchange("Four", messages=[ASKED, *answered], Tools=tools),
    )
    assert replay(source, *records) == "Four\n"


@pytest.mark.parametrize(
    "recorded, field",
    [
        ({"Tools": stock_tool(), "ResponseFormat": JSON_MODE}, "ResponseFormat"),
        ({"Tools": stock_tool(SKU | {"title": "Stock"})}, "Schema"),
    ],
)
def test_a_real_change_still_fails(replay, recorded, field):
    with pytest.raises(ReplayError, match=field):
        replay(STOCK + 'turn {user: "Count them", tools: [stock]}', exchange("4", **recorded))
