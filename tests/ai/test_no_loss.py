"""Nulls reach the model, and a file's name is not passed off as its contents."""

import json
from dataclasses import dataclass
from pathlib import Path

import pydantic
import pytest

from conversations import call
from leia_runtime import ApprovalPending, FileStore, Host, ScriptedProvider, define_agent
from model_server import calls

ORDER = {"status": "shipped", "note": None, "parcels": [{"weight": None}, None]}


def order() -> dict:
    return ORDER


def refund(amounts: list[int | None], reason: str | None = "none given") -> list:
    return [amounts, reason]


@pytest.fixture
def clerk():
    return define_agent(name="clerk").with_options(tools=[order, refund])


def values_sent(provider):
    return [message.value for message in provider.requests[-1].messages if message.tool_use_id]


def test_a_result_keeps_its_nulls_on_the_wire(model_server, clerk):
    model_server.script(calls(("order", {})), "done")
    clerk.invoke("q")
    assert json.loads(model_server.bodies[1]["messages"][-1]["content"]) == ORDER


def test_a_continued_conversation_keeps_them(model, clerk):
    provider = model(call("order"), "done", "again")
    history = clerk.run("q").history
    assert history[-2]["value"] == ORDER
    clerk.with_options(history=history).invoke("more")
    assert values_sent(provider) == [ORDER]


@pytest.mark.parametrize("stored", [False, True])
def test_a_snapshot_keeps_them(model, clerk, tmp_path, stored):
    provider = model(call("order"), call("refund", amounts=[1, None], reason=None), "done")
    careful = clerk.with_options(
        approve_when=lambda call: call["tool"] == "refund",
        store=FileStore(tmp_path) if stored else None,
    )
    with pytest.raises(ApprovalPending) as paused:
        careful.invoke("q")
    pending = paused.value
    careful.resume(pending.token if stored else ApprovalPending.from_json(pending.to_json()), True)
    assert values_sent(provider) == [ORDER, [[1, None], "none given"]]


def test_a_recording_shows_them_and_matches_without(clerk, tmp_path):
    path = tmp_path / "records.json"
    with Host(provider=ScriptedProvider(call("order"), "done"), record=path):
        clerk.invoke("q")
    records = json.loads(path.read_text())
    value = records[-1]["Request"]["Messages"][-1]["Value"]
    assert value == ORDER
    del value["note"]
    path.write_text(json.dumps(records))
    with Host(replay=path):
        assert clerk.invoke("q") == "done"


def test_lists_in_arguments_answers_and_messages(model, leia):
    provider = model(call("echo", xs=[1, None, 3, None]), '{"xs": [null, 2, null]}')
    source = """
        func show(xs) { print(json.encode(xs)); return xs, nil }
        echo := llm.tool("echo", show, {params: ["xs"]})
        r := llm.run_agent({user: json.decode("[1,null]"), tools: [echo], output: {xs: []}})
        print(json.encode(r.value))
    """
    assert leia(source) == '[1,null,3,null]\n{"xs":[null,2,null]}\n'
    assert provider.requests[0].messages[0].text == "[1,null]"
    assert values_sent(provider) == [[1, None, 3, None]]


def test_a_script_may_change_a_result_that_has_nulls(model, module):
    provider = model(call("order"), "done")
    flow = module("""
        func tidy(r) {
            copy := table.copy(r.history[3].value)
            before := json.encode(copy)
            copy.status = nil
            copy.note = nil
            return before, json.encode(copy), table.count(copy)
        }
        return {tidy: tidy}
    """)
    result, _ = define_agent(name="a").with_options(tools=[order])("q")
    before, after, count = flow["tidy"](result)
    assert (json.loads(before), json.loads(after), count) == (
        ORDER,
        {"parcels": ORDER["parcels"]},
        1,
    )
    assert values_sent(provider) == [ORDER]


@pytest.mark.parametrize("given", [ORDER, {"text": "hi", "note": None}])
def test_an_argument_keeps_its_nulls(model, clerk, given):
    provider = model("done")
    clerk.invoke(given)
    assert json.loads(provider.requests[0].messages[0].text) == given


def test_a_none_in_an_example_is_a_field_of_any_type(model_server):
    model_server.script('{"id": 1, "note": "x"}')
    define_agent(name="a").with_options(output={"id": 1, "note": None}).invoke("q")
    assert model_server.bodies[0]["response_format"]["json_schema"]["schema"]["required"] == [
        "id",
        "note",
    ]


@dataclass
class Scan:
    file: object


class Upload(pydantic.BaseModel):
    file: Path | bytes


@pytest.mark.parametrize("file", [Path("a.pdf"), b"%PDF"], ids=["Path", "bytes"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: x,
        lambda x: {"a": [x]},
        lambda x: {x: 1},
        lambda x: {x},
        Scan,
        lambda x: Upload(file=x),
    ],
)
def test_a_file_is_never_sent_as_text(model, clerk, file, wrap):
    provider = model()
    for attempt in (
        lambda: clerk.invoke(wrap(file)),
        lambda: clerk(file),
        lambda: clerk.with_options(instructions=wrap(file)),
        lambda: clerk.with_options(history=[{"role": "user", "text": wrap(file)}]),
    ):
        with pytest.raises(TypeError, match="cannot be sent: pass|takes a str or Mapping"):
            attempt()
    assert not provider.requests


def test_a_tool_may_return_a_path(model, clerk):
    def locate() -> Scan:
        return Scan([Path("a.pdf"), Scan(None)])

    provider = model(call("locate"), "done")
    clerk.with_options(tools=[locate]).invoke("q")
    assert values_sent(provider) == [{"file": ["a.pdf", {"file": None}]}]
